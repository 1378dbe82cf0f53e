// A lane for each core, coloured by thread, and how many cores were in use.
import { exactSegments, others, overlap, scene, segments, segmentStart } from "#page/recording.js";
import { segmentsIn, selectedThreads, threadName, timeByState, toSlots } from "#page/recording.js";
import { PAUSED, PREEMPTED, READY, RUNNING, runs, segmentEnd, whole } from "#page/recording.js";
import { Coverage } from "#page/timeline/coverage.js";
import { CAPTION_PX } from "#page/timeline/frame.js";
import { levelTrack } from "#page/timeline/level_tracks.js";
import { segmentLines } from "#page/timeline/thread_tracks.js";
import { percent } from "#page/units.js";

/** @import { Range } from "#page/recording.js" */
/** @import { Columns } from "#page/timeline/coverage.js" */
/** @import { Frame, Probe, Track } from "#page/timeline/frame.js" */

const OTHER_THREADS = scene.categoryColors.length;
const MOST_NAMED = 6;

/** The threads that ran longest have colours of their own on the cores and as holders. The rest share one. */
export const rankOfThread = new Uint8Array(scene.threads.length).fill(OTHER_THREADS);
for (const { threads } of runs)
    threads
        .map(({ id }) => ({ id, ns: timeByState(id, whole)[RUNNING] }))
        .sort((a, b) => b.ns - a.ns)
        .slice(0, OTHER_THREADS)
        .forEach(({ id }, rank) => (rankOfThread[id] = rank));

const used = new Uint8Array(4096);
for (let i = 0; i < segments.rows; i++)
    if (segments.state[i] === RUNNING && segments.cpu[i] >= 0) used[segments.cpu[i]] = 1;
const cpus = [...used.keys()].filter((cpu) => used[cpu]);

/** @param {Columns} columns */
function takeCensus(columns) {
    const { state, length, cpu } = segments;
    /** @type {Coverage[]} */
    const cores = [];
    const [use, queue] = [new Coverage(columns, 3), new Coverage(columns, 1)];
    const wide = [];
    for (const number of cpus) cores[number] = new Coverage(columns, OTHER_THREADS + 1);
    for (const { id } of selectedThreads) {
        const [first, stop] = segmentsIn(id, columns);
        for (let i = first; i < stop; i++) {
            if (state[i] === PREEMPTED || state[i] === READY)
                queue.add(0, segmentStart[i], length[i]);
            if (state[i] !== RUNNING) continue;
            use.add(0, segmentStart[i], length[i]);
            if (cpu[i] >= 0) cores[cpu[i]].add(rankOfThread[id], segmentStart[i], length[i]);
            if (exactSegments && length[i] >= CAPTION_PX * columns.stepNs) wide.push(i);
        }
    }
    const binNs = (whole.to - whole.from) / others.rows;
    others.millicores.forEach((level, bin) =>
        use.add(1, whole.from + bin * binNs, binNs, level / 1000),
    );
    for (const { from, to } of scene.pauses) use.add(2, from, to - from, scene.cpus);
    cores.forEach((core) => core.finish());
    return { cores, use: use.finish(), queue: queue.finish(), wide };
}

/** @type {WeakMap<Columns, ReturnType<typeof takeCensus>>} */
const censuses = new WeakMap();

/**
 * One walk over the segments serves all these tracks.
 * @param {Frame} frame
 */
function censusOf({ columns }) {
    const census = censuses.get(columns) ?? takeCensus(columns);
    censuses.set(columns, census);
    return census;
}

/** @param {Frame} frame */
const threadPaints = ({ colors }) =>
    [...colors.categories, colors.neutral].map((color) => ({ color }));

/**
 * @param {number} cpu
 * @param {Range} pixel
 * @returns {Probe}
 */
function probeCore(cpu, pixel) {
    const range = exactSegments ? pixel : toSlots(pixel);
    const stays = selectedThreads.flatMap(({ id }) => {
        const [first, stop] = segmentsIn(id, range);
        const stay = { id, ns: 0, segment: -1, count: 0 };
        for (let i = first; i < stop; i++) {
            if (segments.state[i] !== RUNNING || segments.cpu[i] !== cpu) continue;
            stay.ns += overlap(segmentStart[i], segments.length[i], range);
            stay.segment = i;
            stay.count++;
        }
        return stay.count ? [stay] : [];
    });
    if (!stays.length) return { lines: [`Core ${cpu}`, "None of these threads ran on it."] };
    const [{ id, segment, count }] = stays.sort((a, b) => b.ns - a.ns);
    if (exactSegments && stays.length === 1 && count === 1)
        return {
            lines: [threadName(id), ...segmentLines(segment)],
            pick: { kind: "segment", row: segment },
        };
    const shares = stays
        .slice(0, MOST_NAMED)
        .map((stay) => `${threadName(stay.id)}: ${percent(stay.ns / (range.to - range.from))}`);
    const more = stays.length > MOST_NAMED ? `and ${stays.length - MOST_NAMED} more` : null;
    return { lines: [`Core ${cpu}`, ...shares, more] };
}

/** @returns {Track[]} */
export const coreTracks = () =>
    cpus.map((cpu) => ({
        name: `core ${cpu}`,
        height: 22,
        paint: (frame, raster, box) =>
            raster.stack(censusOf(frame).cores[cpu], threadPaints(frame), box, 1),
        annotate(frame, box) {
            for (const i of censusOf(frame).wide.filter((stay) => segments.cpu[stay] === cpu)) {
                const thread = segments.thread[i];
                const { color } = threadPaints(frame)[rankOfThread[thread]];
                frame.caption(
                    threadName(thread),
                    { from: segmentStart[i], to: segmentEnd(i) },
                    box,
                    color,
                );
            }
        },
        probe: ({ pixel }) => probeCore(cpu, pixel),
    }));

export const utilizationTracks = () => [
    levelTrack({
        name: "cores in use",
        layerNames: others.rows ? ["These threads", "Other work, estimated"] : ["These threads"],
        cover: (frame) => censusOf(frame).use,
        paints: ({ colors }) => [
            colors.states[RUNNING],
            { color: colors.neutral },
            colors.states[PAUSED],
        ],
        fullLevel: Math.max(scene.cpus, cpus.length),
    }),
    levelTrack({
        name: "waiting for a core",
        layerNames: ["Threads"],
        cover: (frame) => censusOf(frame).queue,
        paints: ({ colors }) => [colors.states[PREEMPTED]],
    }),
];
