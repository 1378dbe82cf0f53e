// What a flame graph is made of: amounts charged to stacks, each beneath a lock or a role.
import { blamedWaiters } from "#page/blame.js";
import { waitsOf } from "#page/range/tally.js";
import { blame, charges, HANDOFF, isLockWait, overlap, samples } from "#page/recording.js";
import { samplesIn, scene, selectedThreads, UNATTRIBUTED, waits, whole } from "#page/recording.js";
import { count, duration, plural } from "#page/units.js";

/** @import { Range } from "#page/recording.js" */

/**
 * @typedef {Map<string, Map<number, number>>} Charges by root, and then by stack
 *
 * @typedef {object} Kind
 * @property {string} title
 * @property {string} about
 * @property {string} view of `report` that has the same figures
 * @property {boolean} follows whether the page can work it out for a range
 * @property {(range: Range | null) => Charges} charge
 * @property {(amount: number) => string} word
 */

/** What stands in place of a stack, for waiting that no holder caused. */
export const STAND_INS = new Map([
    [HANDOFF, "[hand-off]"],
    [UNATTRIBUTED, "[unattributed]"],
]);

/** @param {(add: (root: string, stack: number, amount: number) => void) => void} walk */
function gather(walk) {
    /** @type {Charges} */
    const roots = new Map();
    walk((root, stack, amount) => {
        if (!amount) return;
        const stacks = roots.get(root) ?? new Map();
        roots.set(root, stacks.set(stack, (stacks.get(stack) ?? 0) + amount));
    });
    return roots;
}

/** @param {number} object */
const lockOf = (object) => scene.families[scene.objects[object].family].name;

/** @param {Float64Array} amounts a column of the analyzer's totals */
const totals = (amounts) =>
    gather((add) =>
        amounts.forEach((ns, i) => add(lockOf(charges.object[i]), charges.stack[i], ns)),
    );

/** @param {Range} range */
const waitersIn = (range) =>
    gather((add) => {
        for (const i of waitsOf(range, isLockWait))
            add(
                lockOf(waits.object[i]),
                waits.stack[i],
                overlap(waits.start[i], waits.length[i], range),
            );
    });

/** @param {Range} range */
const holdersIn = (range) =>
    gather((add) => {
        for (let i = 0; i < blame.rows; i++) {
            const ns = overlap(blame.start[i], blame.length[i], range);
            const stack = blame.holder[i] < 0 ? blame.holder[i] : blame.stack[i];
            if (ns) add(lockOf(blame.object[i]), stack, ns * blamedWaiters(i));
        }
    });

/** @param {Range} range */
const samplesWithin = (range) =>
    gather((add) => {
        for (const { id, role } of selectedThreads) {
            const [first, stop] = samplesIn(id, range);
            for (let i = first; i < stop; i++) add(role, samples.stack[i], scene.sampleStride);
        }
    });

const time = (/** @type {number} */ ns) => duration(Math.round(ns));
const thinned =
    scene.sampleStride > 1 ? ` The page holds one sample in ${count(scene.sampleStride)}.` : "";

/** @type {Record<string, Kind>} */
const lockKinds = {
    waiters: {
        title: "Waiters",
        about: "Where threads waited for each lock.",
        view: "locks",
        follows: !waits.shortestNs,
        charge: (range) => (range ? waitersIn(range) : totals(charges.waited)),
        word: time,
    },
    holders: {
        title: "Holders",
        about: "The same waiting, by the code that held the lock meanwhile.",
        view: "locks",
        follows: !blame.shortestNs,
        charge: (range) => (range ? holdersIn(range) : totals(charges.held)),
        word: time,
    },
};

/** @type {Kind} */
const sampleKind = {
    title: "Samples",
    about: `What the threads of each role ran.${thinned}`,
    view: "call-tree",
    follows: true,
    charge: (range) => samplesWithin(range ?? { ...whole, to: Infinity }),
    word: (amount) => plural(amount, "sample"),
};

/**
 * Those that the recording has, by their names in the address.
 * @type {Map<string, Kind>}
 */
export const kinds = new Map(
    Object.entries({
        ...(charges.rows ? lockKinds : {}),
        ...(samples.rows ? { samples: sampleKind } : {}),
    }),
);
