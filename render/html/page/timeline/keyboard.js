import { find } from "#page/dom.js";
import { whole } from "#page/recording.js";
import { selectRange, state, update } from "#page/state.js";
import { fitSelection, glideTo, panned, showAll, zoomed } from "#page/timeline/navigation.js";
import { zoomAnchor } from "#page/timeline/pointer.js";
import { stepByLength, stepInView } from "#page/timeline/steps.js";

/** Drops the narrowest choice that stands. */
function clear() {
    if (state.pick) update({ pick: null, thread: -1 });
    else if (state.family >= 0) update({ family: -1 });
    else if (state.search) update({ search: "" });
    else selectRange(whole);
}

/** @typedef {[keys: string[], action: () => void]} Binding */

/** @type {Binding[]} */
const REPEATING = [
    [["w", "+", "="], () => glideTo(zoomed(1.6, zoomAnchor))],
    [["s", "-"], () => glideTo(zoomed(1 / 1.6, zoomAnchor))],
    [["a", "arrowleft"], () => glideTo(panned(-0.15))],
    [["d", "arrowright"], () => glideTo(panned(0.15))],
];

/**
 * Holding one of these would flood the browser's history.
 * @type {Binding[]}
 */
const SINGLE = [
    [["0"], showAll],
    [["f"], fitSelection],
    [["r"], () => selectRange(state.view)],
    [["n"], () => stepByLength(1)],
    [["p"], () => stepByLength(-1)],
    [["."], () => stepInView(1)],
    [[","], () => stepInView(-1)],
    [["c"], () => update({ path: !state.path })],
    [["k"], () => update({ wakes: !state.wakes })],
    [["/"], () => find("#search").focus()],
    [["escape"], clear],
];

export function startKeyboard() {
    document.addEventListener("keydown", (event) => {
        const [{ target }, key] = [event, event.key.toLowerCase()];
        if (target instanceof HTMLInputElement) {
            if (key === "escape") target.blur();
            return;
        }
        const ownsArrows = target instanceof Element && target.closest("select, .scroller");
        const binding = [...REPEATING, ...SINGLE].find(([keys]) => keys.includes(key));
        if (!binding || event.ctrlKey || event.metaKey || event.altKey) return;
        if (ownsArrows && key.startsWith("arrow")) return;
        event.preventDefault();
        if (!event.repeat || REPEATING.includes(binding)) binding[1]();
    });
}
