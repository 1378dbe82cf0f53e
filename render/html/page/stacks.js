import { element, readData } from "#page/dom.js";

/**
 * @typedef {object} Stack
 * @property {number[]} frames innermost first
 * @property {number} callerDepth the first frame that is neither runtime nor a mere wrapper
 * @property {string} code that frame, for people
 * @property {string | null} function
 * @property {string | null} line with its file
 */

export const stacks = /** @type {Stack[]} */ (readData("stacks"));
const frames = /** @type {string[]} */ (readData("frames"));

/** @param {number} place */
export function stackElement(place) {
    const stack = stacks[place];
    if (!stack.frames.length) return element("p", "muted", "No stack was recorded.");
    const items = stack.frames.map((frame, depth) => {
        const role = depth < stack.callerDepth ? "muted" : "";
        return element("li", depth === stack.callerDepth ? "caller" : role, frames[frame]);
    });
    return element("ol", "stack", ...items);
}
