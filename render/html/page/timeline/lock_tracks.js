// For each of the top locks: who held it while others waited, and how many those were.
import { blamedWaiters } from "#page/blame.js";
import { groupBy, sum, waitsOf } from "#page/range/tally.js";
import { blame, brief, HANDOFF, overlap, scene, threadName } from "#page/recording.js";
import { LOCK, UNATTRIBUTED, waits } from "#page/recording.js";
import { codeOf, isRecorded } from "#page/stacks.js";
import { rankOfThread } from "#page/timeline/core_tracks.js";
import { Coverage } from "#page/timeline/coverage.js";
import { CAPTION_PX } from "#page/timeline/frame.js";
import { levelTrack } from "#page/timeline/level_tracks.js";
import { count, percent } from "#page/units.js";

/** @import { Range, Run } from "#page/recording.js" */
/** @import { Columns } from "#page/timeline/coverage.js" */
/** @import { Box, Frame, Probe, Track } from "#page/timeline/frame.js" */
/** @typedef {(holder: number, stack: number, start: number, length: number, waiters: number) => void} Visitor */

const MOST_NAMED = 5;
/** The layers of the holders: the threads' colours, that of all other threads, and these two. */
const [HANDOFF_LAYER, UNATTRIBUTED_LAYER] = [1, 2].map((i) => scene.categoryColors.length + i);

/** @param {number} holder */
const layerOf = (holder) =>
    holder >= 0 ? rankOfThread[holder] : holder === HANDOFF ? HANDOFF_LAYER : UNATTRIBUTED_LAYER;

/** @param {Frame} frame */
const holderPaints = ({ colors }) => [
    ...[...colors.categories, colors.neutral].map((color) => ({ color })),
    { color: colors.rule, hatched: true },
    { color: colors.muted, hatched: true },
];

/**
 * @param {number} holder
 * @param {number} stack
 */
function partyName(holder, stack) {
    if (holder < 0)
        return holder === UNATTRIBUTED ? "no holder was recorded" : "free, being handed over";
    return threadName(holder) + (stack >= 0 && isRecorded(stack) ? ` in ${codeOf(stack)}` : "");
}

class LockLane {
    /** @type {WeakMap<Columns, {holders: Coverage, waiters: Coverage, wide: Parameters<Visitor>[]}>} */
    #covers = new WeakMap();

    /**
     * @param {Run} run
     * @param {number} family
     */
    constructor({ objects: [first, stop] }, family) {
        this.family = family;
        this.owns = scene.objects.map(
            (object, i) => object.family === family && i >= first && i < stop,
        );
    }

    /**
     * Visits each party's part in each stretch that overlaps a range.
     * @param {Range} range
     * @param {Visitor} visit
     */
    walk({ from, to }, visit) {
        const { start, length, object } = blame;
        for (let i = 0; i < blame.rows; i++)
            if (start[i] < to && start[i] + length[i] > from && this.owns[object[i]])
                visit(blame.holder[i], blame.stack[i], start[i], length[i], blamedWaiters(i));
        for (let i = 0; i < brief.rows; i++)
            if (
                overlap(brief.start[i], brief.length[i], { from, to }) &&
                this.owns[brief.object[i]]
            )
                visit(
                    brief.holder[i],
                    -1,
                    brief.start[i],
                    brief.length[i],
                    brief.waited[i] / brief.length[i],
                );
    }

    /** @param {Frame} frame */
    cover({ columns }) {
        const known = this.#covers.get(columns);
        if (known) return known;
        const [holders, waiters] = [UNATTRIBUTED_LAYER + 1, 1].map(
            (layers) => new Coverage(columns, layers),
        );
        /** @type {Parameters<Visitor>[]} */
        const wide = [];
        this.walk(columns, (holder, stack, start, length, level) => {
            holders.add(layerOf(holder), start, length, level);
            waiters.add(0, start, length, level);
            if (length >= CAPTION_PX * columns.stepNs && stack >= 0)
                wide.push([holder, stack, start, length, level]);
        });
        const covers = {
            holders: holders.finish(),
            waiters: waiters.finish(),
            wide: wide.sort((a, b) => a[2] - b[2] || b[4] - a[4]),
        };
        this.#covers.set(columns, covers);
        return covers;
    }

    /**
     * Readers, and the holders of several instances, overlap. The first of them gets the caption.
     * @param {Frame} frame
     * @param {Box} box
     */
    caption(frame, box) {
        let end = -Infinity;
        for (const [holder, stack, from, length] of this.cover(frame).wide) {
            if (from < end) continue;
            end = from + length;
            frame.caption(
                partyName(holder, stack),
                { from, to: end },
                box,
                holderPaints(frame)[layerOf(holder)].color,
            );
        }
    }

    /**
     * A click selects the longest of the waits there.
     * @param {Range} pixel
     * @returns {Probe | null}
     */
    probe(pixel) {
        /** @type {{name: string, ns: number}[]} */
        const parts = [];
        this.walk(pixel, (holder, stack, start, length, level) =>
            parts.push({
                name: partyName(holder, stack),
                ns: level * overlap(start, length, pixel),
            }),
        );
        const totalNs = sum(parts.map(({ ns }) => ns));
        if (!totalNs) return null;
        const parties = [...groupBy(parts, ({ name }) => name)].map(([name, own]) => ({
            name,
            ns: sum(own.map(({ ns }) => ns)),
        }));
        const lines = parties
            .sort((a, b) => b.ns - a.ns)
            .slice(0, MOST_NAMED)
            .map(({ name, ns }) => `${percent(ns / totalNs)} ${name}`);
        const [row] = waitsOf(pixel, (wait) => this.owns[waits.object[wait]]).sort(
            (a, b) => waits.length[b] - waits.length[a],
        );
        const waiting = `Threads waiting: ${count(totalNs / (pixel.to - pixel.from))}. Meanwhile:`;
        return {
            lines: [scene.families[this.family].name, waiting, ...lines],
            pick: row === undefined ? undefined : { kind: "wait", row },
        };
    }
}

/**
 * @param {Run} run
 * @param {number} family
 * @returns {Track[]}
 */
export function lockTracks(run, family) {
    const lane = new LockLane(run, family);
    /** @type {Track["probe"]} */
    const probe = ({ pixel }) => lane.probe(pixel);
    const waiters = levelTrack({
        name: "threads waiting",
        layerNames: [],
        cover: (frame) => lane.cover(frame).waiters,
        paints: ({ colors }) => [colors.states[LOCK]],
    });
    return [
        {
            name: "held by",
            height: 16,
            paint: (frame, raster, box) =>
                raster.stack(lane.cover(frame).holders, holderPaints(frame), box, 0),
            annotate: (frame, box) => lane.caption(frame, box),
            probe,
        },
        { ...waiters, height: 24, probe },
    ];
}
