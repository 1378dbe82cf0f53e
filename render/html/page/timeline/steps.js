// Going from one wait to the next: by length within the range, or by time within the view.
import { waitsOf } from "#page/range/tally.js";
import { isLockWait, overlap, scene, waits, whole } from "#page/recording.js";
import { highlighted } from "#page/search/matches.js";
import { state, update } from "#page/state.js";
import { restingView, revealThread, showWait } from "#page/timeline/navigation.js";

/** @import { Range } from "#page/recording.js" */
/** @typedef {(a: number, b: number) => number} Order */

/** @param {number} wait */
function isDelay(wait) {
    const kind = scene.waitKinds[waits.kind[wait]];
    return !waits.idle[wait] && kind.name !== "join" && scene.states[kind.state].name !== "tracer";
}

/**
 * The highlighted waits; with no highlight, those for locks; with none of those, other delays.
 * @param {Range} range
 */
function candidatesIn(range) {
    const marked = highlighted();
    if (marked) return waitsOf(range, (wait) => marked[wait] > 0);
    const forLocks = waitsOf(range, isLockWait);
    return forLocks.length ? forLocks : waitsOf(range, isDelay);
}

/**
 * The first of some waits that comes after one, or of them all for -1. It is -1 if none does.
 * @param {number[]} list
 * @param {number} now
 * @param {Order} order
 */
function nextOf(list, now, order) {
    let next = -1;
    for (const wait of list)
        if ((now < 0 || order(now, wait) < 0) && (next < 0 || order(wait, next) < 0)) next = wait;
    return next;
}

/** @type {(range: Range) => Order} */
const longestFirst = (range) => (a, b) =>
    overlap(waits.start[b], waits.length[b], range) -
        overlap(waits.start[a], waits.length[a], range) || a - b;

/** @param {number[]} list */
const pickAmong = (list) =>
    state.pick?.kind === "wait" && list.includes(state.pick.row) ? state.pick.row : -1;

/** Whether the next step by length goes on from the selected wait, rather than to the longest. */
export const isStepping = () =>
    state.pick?.kind === "wait" && pickAmong(candidatesIn(state.range ?? whole)) >= 0;

/**
 * Within the range, or -1.
 * @param {(wait: number) => boolean} wanted
 */
export const longestWait = (wanted) =>
    nextOf(waitsOf(state.range ?? whole, wanted), -1, longestFirst(state.range ?? whole));

/** @param {1 | -1} direction 1 for a shorter one */
export function stepByLength(direction) {
    const range = state.range ?? whole;
    const [list, order] = [candidatesIn(range), longestFirst(range)];
    const now = pickAmong(list);
    const next = nextOf(list, now, (a, b) => order(a, b) * (now < 0 ? 1 : direction));
    if (next >= 0) showWait(next);
}

/**
 * The view stays as it is. After the last wait in it comes the first.
 * @param {1 | -1} direction 1 for a later one
 */
export function stepInView(direction) {
    const list = candidatesIn(restingView());
    /** @type {Order} */
    const order = (a, b) => (waits.start[a] - waits.start[b] || a - b) * direction;
    const row = [pickAmong(list), -1]
        .map((now) => nextOf(list, now, order))
        .find((next) => next >= 0);
    if (row === undefined) return;
    update({ pick: { kind: "wait", row } });
    revealThread(waits.thread[row]);
}
