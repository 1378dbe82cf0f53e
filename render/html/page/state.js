// What the reader has chosen. Parts of the page change it and watch it, and know nothing of each other.
import { beginJump } from "#page/address.js";
import { scene, toSlots, whole } from "#page/recording.js";

/** @import { Range } from "#page/recording.js" */

/**
 * @typedef {{kind: "wait" | "segment" | "span", row: number}} Pick a row of the sheet of that kind
 *
 * @typedef {object} State
 * @property {Range} view what the timeline shows
 * @property {Range | null} range what the tables cover, if not everything
 * @property {Range | null} sweep the range that is being dragged out
 * @property {Pick | null} pick
 * @property {number} family the one whose waits are highlighted, or -1
 * @property {number} thread the one that was last led to, or -1
 * @property {string} search
 * @property {boolean} path the critical path is outlined
 * @property {boolean} wakes wake-ups are drawn where there is room
 */

/** @type {State} */
const current = {
    view: whole,
    range: null,
    sweep: null,
    pick: null,
    family: -1,
    thread: -1,
    search: "",
    path: false,
    wakes: false,
};

/** @type {Readonly<State>} */
export const state = current;

/** @type {{keys: (keyof State)[], react: () => void}[]} */
const watchers = [];

/** @param {Partial<State>} changes */
export function update(changes) {
    Object.assign(current, changes);
    for (const { keys, react } of watchers) if (keys.some((key) => key in changes)) react();
}

/**
 * Calls `react` now, and after each change of one of `keys`.
 * @param {(keyof State)[]} keys
 * @param {() => void} react
 */
export function watch(keys, react) {
    watchers.push({ keys, react });
    react();
}

/** @param {Range} range */
export function selectRange(range) {
    const { from, to } = toSlots({ from: Math.round(range.from), to: Math.round(range.to) });
    const chosen = from < to && to - from < scene.to - scene.from ? { from, to } : null;
    if (chosen?.from !== current.range?.from || chosen?.to !== current.range?.to) beginJump();
    update({ range: chosen });
}
