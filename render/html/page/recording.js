// The recording as render/html/scene.h describes it. Times are nanoseconds since its start.
import { readRuns } from "#page/runs.js";
import { firstWhere, offsetsOf } from "#page/sheets.js";

/**
 * @typedef {{from: number, to: number}} Range
 * @typedef {{id: number, name: string, kind: string, class: "lock" | "signal" | "file"}} Family
 * @typedef {{name: string, section: string, threads: number[]}} Lane
 *
 * @typedef {object} Thread
 * @property {number} id its place in `threads`
 * @property {number} tid
 * @property {string} name
 * @property {string} label what the page calls it
 * @property {string} role
 * @property {number} start
 * @property {number} end
 * @property {boolean} selected else the page has only its name
 *
 * @typedef {object} Run its part of the scene and of the sheets
 * @property {string} name empty where it is the only one
 * @property {Thread[]} threads the selected ones
 * @property {number[]} steps its first row of `path`, and the one after its last
 * @property {number[]} objects likewise
 * @property {number[]} locks the families that get a lane
 *
 * @typedef {object} Scene
 * @property {string} name
 * @property {number[]} locks
 * @property {(Range & {thread: number})[]} stuck the waits of a deadlock or a hang
 * @property {{caption: string, places: (Range & {thread: number})[]} | null} spot of the first finding
 * @property {number} sampleStride each row of `samples` stands for this many
 * @property {number} from
 * @property {number} to
 * @property {number} duration of the whole run
 * @property {string | null} startedAt as in RFC 3339
 * @property {Range[]} pauses when none of the selected threads was collected
 * @property {number} slotNs above 1, segments are summed within slots of this length
 * @property {string} scheduler
 * @property {boolean} hasTransfers of asynchronous I/O
 * @property {number} cpus
 * @property {number} capacity
 * @property {{name: string, color: number, hatched: boolean, measured: boolean}[]} states
 * @property {number[]} stateOrder
 * @property {number[]} categoryColors
 * @property {{name: string, state: number}[]} waitKinds
 * @property {string[]} outcomes
 * @property {Thread[]} threads
 * @property {Lane[]} lanes
 * @property {Family[]} families those that somebody waited for
 * @property {{name: string, family: number}[]} objects
 * @property {string[]} texts
 * @property {{name: string, color: number}[]} spanSources
 * @property {{name: string, unit: string, cumulative: boolean}[]} counters
 * @property {Record<string, import("#page/sheets.js").StoredSheet>} sheets
 */

const loaded = await readRuns();
export const { scene, runs } = loaded;
export const { segments, waits, blame, brief, charges, path, spans, samples, readings, others } =
    loaded.sheets;

/** In place of a holder. */
export const [HANDOFF, UNATTRIBUTED] = [-1, -2];

export const PAUSED = scene.states.findIndex(({ name }) => name === "paused");
export const [RUNNING, PREEMPTED, READY, LOCK] = ["running", "preempted", "ready", "lock"].map(
    (name) => scene.states.findIndex((state) => state.name === name),
);

export const scheduled = scene.scheduler !== "none";
/** Whether each switch was recorded, with its core. */
export const switched = ["switches", "tracepoints"].includes(scene.scheduler);
/** Whether each row of `segments` is one real segment, in its real place. */
export const exactSegments = scene.slotNs === 1;
export const selectedThreads = scene.threads.filter((thread) => thread.selected);
/** @type {Range} */
export const whole = { from: scene.from, to: scene.to };

const segmentOffsets = offsetsOf(segments.thread, scene.threads.length);
const sampleOffsets = offsetsOf(samples.thread, scene.threads.length);
const waitOffsets = offsetsOf(waits.thread, scene.threads.length);

export const segmentStart = new Float64Array(segments.rows);
for (const { id, start } of selectedThreads)
    for (let i = segmentOffsets[id], time = start; i < segmentOffsets[id + 1]; i++) {
        segmentStart[i] = time;
        time += segments.length[i];
    }

/** @param {number} segment */
export const segmentEnd = (segment) => segmentStart[segment] + segments.length[segment];

/** @param {number} wait */
export const waitEnd = (wait) => waits.start[wait] + waits.length[wait];

/**
 * The first of a thread's segments that overlap a range, and the one after the last.
 * @param {number} thread
 * @param {Range} range
 */
export function segmentsIn(thread, { from, to }) {
    const stop = segmentOffsets[thread + 1];
    const first = firstWhere(segmentOffsets[thread], stop, (i) => segmentEnd(i) > from);
    return [first, firstWhere(first, stop, (i) => segmentStart[i] >= to)];
}

/**
 * The same for its waits. As in the analyzer's filter, one of no length counts where it starts.
 * @param {number} thread
 * @param {Range} range
 */
export function waitsIn(thread, { from, to }) {
    const stop = waitOffsets[thread + 1];
    const begun = (/** @type {number} */ i) => waitEnd(i) > from || waits.start[i] >= from;
    const first = firstWhere(waitOffsets[thread], stop, begun);
    const limit = to === scene.duration ? Infinity : to;
    return [first, firstWhere(first, stop, (i) => waits.start[i] >= limit)];
}

/**
 * The same for its samples.
 * @param {number} thread
 * @param {Range} range
 */
export function samplesIn(thread, { from, to }) {
    const stop = sampleOffsets[thread + 1];
    const first = firstWhere(sampleOffsets[thread], stop, (i) => samples.time[i] >= from);
    return [first, firstWhere(first, stop, (i) => samples.time[i] >= to)];
}

/**
 * How much of a stretch lies within a range.
 * @param {number} start
 * @param {number} length
 * @param {Range} range
 */
export const overlap = (start, length, { from, to }) =>
    Math.max(0, Math.min(start + length, to) - Math.max(start, from));

/**
 * Adds a thread's time by state within a range, times `weight`, to `stateNs`.
 * @param {number} thread
 * @param {Range} range
 */
export function timeByState(thread, range, stateNs = scene.states.map(() => 0), weight = 1) {
    const [first, stop] = segmentsIn(thread, range);
    for (let i = first; i < stop; i++)
        stateNs[segments.state[i]] += weight * overlap(segmentStart[i], segments.length[i], range);
    return stateNs;
}

/**
 * Widens a range to the edges of slots, where summed segments give exact figures.
 * @param {Range} range
 * @returns {Range}
 */
export const toSlots = ({ from, to }) => ({
    from: Math.max(scene.from, Math.floor(from / scene.slotNs) * scene.slotNs),
    to: Math.min(scene.to, Math.ceil(to / scene.slotNs) * scene.slotNs),
});

/**
 * The place in `families` of what a wait was for, or -1.
 * @param {number} wait
 */
export const familyOf = (wait) =>
    waits.object[wait] < 0 ? -1 : scene.objects[waits.object[wait]].family;

const isLockKind = scene.waitKinds.map(({ state }) => state === LOCK);
const isLock = scene.objects.map(({ family }) => scene.families[family].class === "lock");

/** @param {number} wait */
export const isLockWait = (wait) =>
    isLockKind[waits.kind[wait]] && waits.object[wait] >= 0 && isLock[waits.object[wait]];

/** @param {number} thread */
export const threadName = (thread) => `${scene.threads[thread].label} ${scene.threads[thread].tid}`;
