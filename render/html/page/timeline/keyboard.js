import { find } from "#page/dom.js";
import { whole } from "#page/recording.js";
import { selectRange, state, update } from "#page/state.js";
import {
    fitSelection,
    glideTo,
    panned,
    stepThroughWaits,
    zoomed,
} from "#page/timeline/navigation.js";
import { zoomAnchor } from "#page/timeline/pointer.js";

/** Drops the narrowest choice that stands. */
function clear() {
    if (state.pick) update({ pick: null });
    else if (state.family >= 0) update({ family: -1 });
    else update({ range: null });
}

/** @type {[string[], () => void][]} */
const BINDINGS = [
    [["w", "+", "="], () => glideTo(zoomed(1.6, zoomAnchor))],
    [["s", "-"], () => glideTo(zoomed(1 / 1.6, zoomAnchor))],
    [["a", "arrowleft"], () => glideTo(panned(-0.15))],
    [["d", "arrowright"], () => glideTo(panned(0.15))],
    [["0"], () => glideTo(whole)],
    [["f"], fitSelection],
    [["r"], () => selectRange(state.view)],
    [["n"], () => stepThroughWaits(1)],
    [["p"], () => stepThroughWaits(-1)],
    [["c"], () => update({ path: !state.path })],
    [["k"], () => update({ wakes: !state.wakes })],
    [["/"], () => find("#search").focus()],
    [["escape"], clear],
];

export function startKeyboard() {
    document.addEventListener("keydown", (event) => {
        const { target } = event;
        if (target instanceof HTMLInputElement || target instanceof HTMLSelectElement) {
            if (event.key === "Escape") target.blur();
            return;
        }
        const binding = BINDINGS.find(([keys]) => keys.includes(event.key.toLowerCase()));
        if (!binding || event.ctrlKey || event.metaKey || event.altKey) return;
        event.preventDefault();
        binding[1]();
    });
}
