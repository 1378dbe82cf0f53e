// The stacks, as render/html/stacks.c stored them. Rows elsewhere refer to one by its place.
import { copyButton, element, readData } from "#page/dom.js";
import { meaningOfName } from "#page/meanings.js";
import { readSheet } from "#page/sheets.js";

/** @import { StoredSheet } from "#page/sheets.js" */

/**
 * @typedef {object} StoredStacks
 * @property {StoredSheet} stacks
 * @property {StoredSheet} calls
 * @property {[string, string, string | null, number][]} frames
 * @property {string[]} codes
 */

const stored = /** @type {StoredStacks} */ (readData("stacks"));
const rows = await readSheet(stored.stacks, ["depth", "callerDepth", "code"]);
const calls = await readSheet(stored.calls, ["frame"]);

/** `text` says all of a frame, for people, and `name` is that of its function. */
export const frames = stored.frames.map(([text, name, file, line]) => ({ text, name, file, line }));
export const stackCount = rows.rows;

const offsets = new Uint32Array(stackCount + 1);
rows.depth.forEach((depth, stack) => (offsets[stack + 1] = offsets[stack] + depth));

/**
 * Places in `frames`, innermost first.
 * @param {number} stack
 */
export const framesOf = (stack) => calls.frame.subarray(offsets[stack], offsets[stack + 1]);

/** @param {number} stack */
export const isRecorded = (stack) => rows.depth[stack] > 0;

/**
 * The first frame that is neither runtime nor a mere wrapper.
 * @param {number} stack
 */
export const callerOf = (stack) =>
    isRecorded(stack) ? frames[framesOf(stack)[rows.callerDepth[stack]]] : null;

/**
 * That frame, in short: "pay (bank.c:12)".
 * @param {number} stack
 */
export const codeOf = (stack) => stored.codes[rows.code[stack]];

/** @param {number} stack */
export function stackElement(stack) {
    if (!isRecorded(stack)) return element("p", "muted", "No stack was recorded.");
    const callerDepth = rows.callerDepth[stack];
    const items = [...framesOf(stack)].map((frame, depth) => {
        const role = depth < callerDepth ? "muted" : "";
        const { text, name } = frames[frame];
        const item = element("li", depth === callerDepth ? "caller" : role, text, copyButton(text));
        if (meaningOfName(name)) item.dataset.meaning = meaningOfName(name);
        return item;
    });
    return element("ol", "stack", ...items);
}
