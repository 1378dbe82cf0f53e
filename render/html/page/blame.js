// Who held a lock meanwhile. The analyzer divided the blame; this only clips and adds its rows.
import { blame, overlap, scene, timeByState, waitEnd, waits } from "#page/recording.js";
import { exactSegments, isLockWait } from "#page/recording.js";

/** @import { Range } from "#page/recording.js" */

/**
 * How many waiters' worth of time a row is blamed for, at each instant of its stretch.
 * @param {number} row
 */
export const blamedWaiters = (row) => blame.waiters[row] - blame.elsewhere[row] / blame.length[row];

/**
 * @param {number} row
 * @param {Range} range
 * @returns {Range}
 */
const clipped = (row, { from, to }) => ({
    from: Math.max(from, blame.start[row]),
    to: Math.min(to, blame.start[row] + blame.length[row]),
});

/**
 * Adds what a row's holder was doing. False where the page cannot tell.
 * @param {number} row
 * @param {Range} range
 * @param {number[]} stateNs
 * @param {number} weight
 */
export function addHolderStates(row, range, stateNs, weight) {
    const known = exactSegments && scene.threads[blame.holder[row]].selected;
    if (known) timeByState(blame.holder[row], clipped(row, range), stateNs, weight);
    return known;
}

/**
 * @typedef {object} Party a thread and stack that held the lock, or the hand-off, or the rest
 * @property {number} holder
 * @property {number} stack
 * @property {number} ns of the wait
 * @property {number[]} stateNs
 * @property {Range[]} stretches
 */

/** @param {number} wait */
function divide(wait) {
    const range = { from: waits.start[wait], to: waitEnd(wait) };
    /** @type {Map<string, Party>} */
    const parties = new Map();
    for (let row = 0; row < blame.rows; row++) {
        if (blame.object[row] !== waits.object[wait]) continue;
        const ns = overlap(blame.start[row], blame.length[row], range);
        if (!ns) continue;
        const [holder, stack] = [blame.holder[row], blame.stack[row]];
        const fresh = { holder, stack, ns: 0, stateNs: scene.states.map(() => 0), stretches: [] };
        /** @type {Party} */
        const party = parties.get(`${holder} ${stack}`) ?? fresh;
        const share = blamedWaiters(row) / blame.waiters[row];
        parties.set(`${holder} ${stack}`, party);
        party.ns += ns * share;
        party.stretches.push(clipped(row, range));
        if (holder >= 0) addHolderStates(row, range, party.stateNs, share);
    }
    return [...parties.values()].sort((a, b) => b.ns - a.ns);
}

let last = { wait: -1, parties: /** @type {Party[]} */ ([]) };

/**
 * The parties to a lock wait, costliest first. Any other wait has none.
 * @param {number} wait
 */
export function partiesTo(wait) {
    if (last.wait !== wait) last = { wait, parties: isLockWait(wait) ? divide(wait) : [] };
    return last.parties;
}

/** @param {number} wait */
export const holdersOf = (wait) => partiesTo(wait).filter(({ holder }) => holder >= 0);
