// The lane of a thread, or of a group of them.
import { charges, exactSegments, isLockWait, overlap, scene, segments } from "#page/recording.js";
import { segmentStart, segmentsIn, threadName, timeByState, toSlots } from "#page/recording.js";
import { LOCK, RUNNING, samples, samplesIn, waitEnd, waits, waitsIn } from "#page/recording.js";
import { highlighted, matches } from "#page/search/matches.js";
import { codeOf, isRecorded } from "#page/stacks.js";
import { state } from "#page/state.js";
import { moment } from "#page/time_of_day.js";
import { mix, stateEntry } from "#page/timeline/colors.js";
import { Coverage } from "#page/timeline/coverage.js";
import { CAPTION_PX } from "#page/timeline/frame.js";
import { duration, percent } from "#page/units.js";
import { meaningOf, sharesOf, subjectOf, waitTitle } from "#page/wording.js";

/** @import { Range } from "#page/recording.js" */
/** @import { Raster } from "#page/timeline/coverage.js" */
/** @import { Box, Frame, Probe, Spot, Track } from "#page/timeline/frame.js" */

/** How far everything fades behind highlighted waits. */
const FADE = 0.75;
/** A band on each lane shows its lock waits whole: spinning and queueing for a core too. */
const CAP_PX = 4;
const hasLockWaits = charges.rows > 0;
const LAYER_OF_STATE = Uint8Array.from(scene.states, (_, i) => scene.stateOrder.indexOf(i));

/**
 * @param {number[]} threads
 * @param {Frame} frame
 */
function coverStates(threads, frame) {
    const coverage = new Coverage(frame.columns, scene.states.length);
    const { state: states, length } = segments;
    for (const thread of threads) {
        const [first, stop] = segmentsIn(thread, frame.columns);
        for (let i = first; i < stop; i++)
            coverage.add(LAYER_OF_STATE[states[i]], segmentStart[i], length[i]);
    }
    return coverage.finish();
}

/**
 * Lock waits are the first layer, and other waits the second.
 * @param {number[]} threads
 * @param {Frame} frame
 * @param {(wait: number) => boolean} wanted
 */
function coverWaits(threads, frame, wanted) {
    const coverage = new Coverage(frame.columns, 2);
    for (const thread of threads) {
        const [first, stop] = waitsIn(thread, frame.columns);
        for (let i = first; i < stop; i++)
            if (wanted(i)) coverage.add(isLockWait(i) ? 0 : 1, waits.start[i], waits.length[i]);
    }
    return coverage.finish();
}

/**
 * The columns with a sample in code that the search found.
 * @param {number[]} threads
 * @param {Frame} frame
 */
function coverFoundSamples(threads, { columns }) {
    const coverage = new Coverage(columns, 1);
    const { stacks } = matches();
    for (const thread of threads) {
        const [first, stop] = samplesIn(thread, columns);
        for (let i = first; i < stop; i++)
            if (stacks[samples.stack[i]]) coverage.add(0, samples.time[i], columns.stepNs);
    }
    return coverage.finish();
}

/** @type {(box: Box) => Box} */
const belowCap = (box) =>
    hasLockWaits ? { top: box.top + CAP_PX + 1, height: box.height - CAP_PX - 1 } : box;

/** @param {Frame} frame */
const waitPaints = ({ colors }) => [colors.states[LOCK], { color: colors.accent }];

/**
 * @param {number[]} threads
 * @param {Frame} frame
 * @param {Raster} raster
 * @param {Box} box
 */
function paint(threads, frame, raster, box) {
    const { states, paper, lockWait } = frame.colors;
    const marked = highlighted();
    const fade = marked ? FADE : 0;
    const paints = scene.stateOrder.map((i) => ({
        ...states[i],
        color: mix(states[i].color, paper, fade),
    }));
    raster.stack(coverStates(threads, frame), paints, belowCap(box), 0);
    if (!marked && !hasLockWaits) return;
    if (!marked) {
        const cap = coverWaits(threads, frame, isLockWait);
        return raster.stack(
            cap,
            [{ color: lockWait }],
            { top: box.top, height: CAP_PX },
            Math.max(cap.peak(), 1),
            2,
        );
    }
    const coverage = coverWaits(threads, frame, (wait) => marked[wait] > 0);
    raster.stack(coverage, waitPaints(frame), box, threads.length, 4);
    if (state.family < 0)
        raster.stack(
            coverFoundSamples(threads, frame),
            [{ color: frame.colors.ink }],
            { top: box.top, height: 5 },
            0,
        );
}

/**
 * Writes on each wide wait what it was for.
 * @param {number} thread
 * @param {Frame} frame
 * @param {Box} box
 */
function captionWaits(thread, frame, box) {
    const [first, stop] = waitsIn(thread, frame.view);
    const marked = highlighted();
    for (let wait = first; wait < stop; wait++) {
        if (waits.length[wait] < CAPTION_PX * frame.nsPerPx) continue;
        const range = { from: waits.start[wait], to: waitEnd(wait) };
        if (marked) {
            const { color } = waitPaints(frame)[isLockWait(wait) ? 0 : 1];
            if (marked[wait]) frame.caption(subjectOf(wait), range, box, color);
            continue;
        }
        const segment = longestSegment(thread, range);
        if (segment < 0 || segments.state[segment] === RUNNING) continue;
        const from = Math.max(range.from, segmentStart[segment]);
        const to = Math.min(range.to, segmentStart[segment] + segments.length[segment]);
        const { color } = frame.colors.states[segments.state[segment]];
        frame.caption(
            isLockWait(wait) ? subjectOf(wait) : waitTitle(wait),
            { from, to },
            box,
            color,
        );
    }
}

/**
 * The one with the most time in a range, or -1.
 * @param {number} thread
 * @param {Range} range
 */
function longestSegment(thread, range) {
    const [first, stop] = segmentsIn(thread, range);
    return longestOf(first, stop, (i) => overlap(segmentStart[i], segments.length[i], range));
}

/**
 * @param {number} first
 * @param {number} stop
 * @param {(row: number) => number} lengthOf
 */
function longestOf(first, stop, lengthOf) {
    let longest = -1;
    for (let i = first; i < stop; i++)
        if (longest < 0 || lengthOf(i) > lengthOf(longest)) longest = i;
    return longest;
}

/** @param {number} wait */
function waitLines(wait) {
    const stack = waits.stack[wait];
    const verb = isLockWait(wait) ? "Released" : "Woken";
    return [
        `Waited ${duration(waits.length[wait])}: ${waitTitle(wait)}`,
        isRecorded(stack) ? `in ${codeOf(stack)}` : null,
        waits.waker[wait] >= 0 ? `${verb} by ${threadName(waits.waker[wait])}` : null,
    ];
}

/** @param {number} segment */
export function segmentLines(segment) {
    const [which, cpu] = [segments.state[segment], segments.cpu[segment]];
    const meaning = which === RUNNING && cpu >= 0 ? `on core ${cpu}` : meaningOf(which);
    const moved = segments.migrations[segment] ? ", coming from another" : "";
    return [
        stateEntry(which, meaning + moved),
        `${duration(segments.length[segment])} from ${moment(segmentStart[segment])}`,
    ];
}

/**
 * @param {number[]} threads
 * @param {Range} pixel
 */
function shareLines(threads, pixel) {
    const range = exactSegments ? pixel : toSlots(pixel);
    const stateNs = scene.states.map(() => 0);
    for (const thread of threads) timeByState(thread, range, stateNs);
    const entries = sharesOf(stateNs).map((part) => stateEntry(part.state, percent(part.share)));
    const heading = `In ${duration(Math.ceil(range.to - range.from))} from ${moment(range.from)}:`;
    return entries.length ? [heading, ...entries] : [];
}

/**
 * @param {number} thread
 * @param {Spot} spot
 * @returns {Probe | null}
 */
function probeThread(thread, { pixel }) {
    const [first, stop] = segmentsIn(thread, pixel);
    if (first === stop) return null;
    const single = exactSegments && stop - first === 1;
    const [firstWait, stopWait] = waitsIn(thread, pixel);
    const weight = (/** @type {number} */ i) =>
        waits.length[i] + (highlighted()?.[i] ? scene.duration : 0);
    const wait = longestOf(firstWait, stopWait, weight);
    const lines = [
        threadName(thread),
        ...(single ? segmentLines(first) : shareLines([thread], pixel)),
    ];
    if (wait >= 0)
        return { lines: [...lines, ...waitLines(wait)], pick: { kind: "wait", row: wait } };
    if (!exactSegments) return { lines };
    return { lines, pick: { kind: "segment", row: longestSegment(thread, pixel) } };
}

/**
 * @param {number} thread
 * @returns {Track}
 */
export const threadTrack = (thread) => ({
    name: scene.threads[thread].label,
    detail: String(scene.threads[thread].tid),
    height: hasLockWaits ? 26 : 22,
    threads: [thread],
    paint: (frame, raster, box) => paint([thread], frame, raster, box),
    annotate: (frame, box) => captionWaits(thread, frame, belowCap(box)),
    probe: (spot) => probeThread(thread, spot),
});

/**
 * @param {string} name
 * @param {number[]} threads
 * @returns {Track}
 */
export const groupTrack = (name, threads) => ({
    name,
    height: 34,
    threads,
    paint: (frame, raster, box) => paint(threads, frame, raster, box),
    probe({ pixel }) {
        const lines = shareLines(threads, pixel);
        return lines.length ? { lines: [name, ...lines] } : null;
    },
});
