// The tables that come from waits: locks, conditions and their kin, and the longest waits.
import { addHolderStates, blamedWaiters } from "#page/blame.js";
import { groupBy, measure, quantile, siteRows, sum } from "#page/range/tally.js";
import { waitSites, waitsOf } from "#page/range/tally.js";
import { blame, familyOf, isLockWait, overlap, scene, waits } from "#page/recording.js";
import { HANDOFF, UNATTRIBUTED } from "#page/recording.js";
import { callerOf, codeOf, isRecorded } from "#page/stacks.js";
import { timeOfDay } from "#page/time_of_day.js";
import { listOf } from "#page/tables/data.js";
import { mainStates } from "#page/wording.js";

/** @import { Range } from "#page/recording.js" */

const LONGEST_WAITS = 500;
/** Longer than any recording. */
const IDLE_LAST_NS = 2 ** 47;

/** @type {(a: {wait_ns: number}, b: {wait_ns: number}) => number} */
const worstFirst = (a, b) => b.wait_ns - a.wait_ns;

/**
 * @param {number[]} list of waits
 * @param {Range} range
 */
function waitFigures(list, range) {
    const { lengths, started, ns } = measure(list, range);
    const sorted = Float64Array.from(lengths).sort();
    return {
        count: started.length,
        contentions: started.length,
        timeouts: started.filter((wait) => scene.outcomes[waits.outcome[wait]] === "timeout")
            .length,
        wait_ns: ns,
        median_wait_ns: quantile(sorted, 0.5),
        p99_wait_ns: quantile(sorted, 0.99),
        max_wait_ns: quantile(sorted, 1),
    };
}

/**
 * @param {number} stack
 * @param {number[]} rows of blame
 * @param {Range} range
 */
function holderCharge(stack, rows, range) {
    const charge = { stack, ns: 0, count: 0, stateNs: scene.states.map(() => 0), known: true };
    /** @type {Map<number, number>} */
    const lastHoldBegin = new Map();
    for (const row of rows) {
        const weight = blamedWaiters(row);
        const lockAndHolder = blame.object[row] * scene.threads.length + blame.holder[row];
        const begin = blame.start[row] - blame.heldFor[row];
        charge.ns += weight * overlap(blame.start[row], blame.length[row], range);
        charge.known &&= addHolderStates(row, range, charge.stateNs, weight);
        if (lastHoldBegin.get(lockAndHolder) !== begin) charge.count += blame.holds[row];
        lastHoldBegin.set(lockAndHolder, begin);
    }
    return charge;
}

/** @param {ReturnType<typeof holderCharge>[]} charges */
function doingCell(charges) {
    const stateNs = scene.states.map((_, i) => sum(charges.map((charge) => charge.stateNs[i])));
    return { doing: charges.every(({ known }) => known) ? mainStates(stateNs) : null };
}

/**
 * @param {number[]} rows of one family's blame
 * @param {Range} range
 * @param {number} totalNs
 */
function blameCells(rows, range, totalNs) {
    const parts = groupBy(rows, (row) =>
        blame.holder[row] < 0 ? blame.holder[row] : blame.stack[row],
    );
    const charged = (/** @type {number} */ row) =>
        blamedWaiters(row) * overlap(blame.start[row], blame.length[row], range);
    const charges = [...parts]
        .filter(([stack]) => stack >= 0)
        .map(([stack, group]) => holderCharge(stack, group, range));
    return {
        max_waiters: rows.reduce((most, row) => Math.max(most, blame.waiters[row]), 0),
        handoff_ns: Math.round(sum((parts.get(HANDOFF) ?? []).map(charged))),
        unattributed_ns: Math.round(sum((parts.get(UNATTRIBUTED) ?? []).map(charged))),
        holders: listOf(siteRows(charges, totalNs, doingCell)),
    };
}

/** @param {Range} range */
function blameByFamily(range) {
    const rows = [];
    for (let row = 0; row < blame.rows; row++)
        if (overlap(blame.start[row], blame.length[row], range)) rows.push(row);
    return groupBy(rows, (row) => scene.objects[blame.object[row]].family);
}

/** @param {Range} range */
export function lockRows(range) {
    const blamed = blame.shortestNs ? null : blameByFamily(range);
    const rows = [...groupBy(waitsOf(range, isLockWait), familyOf)].map(([family, list]) => {
        const figures = waitFigures(list, range);
        const instances = [...groupBy(list, (wait) => waits.object[wait])].map(([object, own]) => {
            const cells = waitFigures(own, range);
            const longest = cells.contentions ? cells.max_wait_ns : null;
            return { name: scene.objects[object].name, ...cells, max_wait_ns: longest };
        });
        return {
            ...scene.families[family],
            ...figures,
            instance_count: instances.length,
            instances: listOf(instances.sort(worstFirst)),
            waiters: listOf(waitSites(list, waits.stack, range, figures.wait_ns)),
            ...(blamed && blameCells(blamed.get(family) ?? [], range, figures.wait_ns)),
        };
    });
    return rows.sort(worstFirst);
}

/** @param {Range} range */
export function signalRows(range) {
    const all = waitsOf(range, (wait) => scene.families[familyOf(wait)]?.class === "signal");
    const rows = [...groupBy(all, familyOf)].map(([family, list]) => {
        const figures = waitFigures(list, range);
        const woken = list.filter(
            (wait) => waits.waker[wait] >= 0 && isRecorded(waits.wakerStack[wait]),
        );
        return {
            ...scene.families[family],
            ...figures,
            waiters: listOf(waitSites(list, waits.stack, range, figures.wait_ns)),
            wakers: listOf(waitSites(woken, waits.wakerStack, range, figures.wait_ns)),
        };
    });
    return rows.sort(worstFirst);
}

/**
 * @param {number} wait
 * @param {Range} range
 */
function eventRow(wait, range) {
    const thread = scene.threads[waits.thread[wait]];
    const kind = scene.waitKinds[waits.kind[wait]].name;
    const stack = waits.stack[wait];
    const call = scene.texts[waits.call[wait]] ?? null;
    return {
        start_ns: Math.max(waits.start[wait], range.from),
        time_of_day: timeOfDay(Math.max(waits.start[wait], range.from)) || null,
        wait_ns: overlap(waits.start[wait], waits.length[wait], range),
        ...{ thread_id: thread.id, tid: thread.tid, thread: thread.label, kind },
        object: scene.families[familyOf(wait)]?.name ?? null,
        caller: isRecorded(stack) ? codeOf(stack) : call,
        waker_tid: scene.threads[waits.waker[wait]]?.tid ?? null,
        waker_function: callerOf(waits.wakerStack[wait])?.name ?? null,
        outcome: scene.outcomes[waits.outcome[wait]],
        bytes: ["read", "write"].includes(kind) && !call ? waits.bytes[wait] : null,
        stack: isRecorded(stack) ? stack : null,
    };
}

/** @param {Range} range */
export function eventList(range) {
    const all = waitsOf(range, () => true);
    const { lengths } = measure(all, range);
    // A wait for work or for a timer comes after all others.
    const ranks = Float64Array.from(all, (wait, i) => lengths[i] - waits.idle[wait] * IDLE_LAST_NS);
    const least = ranks.slice().sort().at(-LONGEST_WAITS) ?? -Infinity;
    const places = [...all.keys()].filter((i) => ranks[i] >= least);
    const first = places.sort((a, b) => ranks[b] - ranks[a]).slice(0, LONGEST_WAITS);
    return { count: all.length, rows: first.map((i) => eventRow(all[i], range)) };
}
