// The states' colours, with their totals over the selected range.
import { find } from "#page/dom.js";
import { sum } from "#page/range/tally.js";
import { PAUSED, scene, selectedThreads, timeByState, whole } from "#page/recording.js";
import { state, watch } from "#page/state.js";
import { stateEntry } from "#page/timeline/colors.js";
import { duration, percent } from "#page/units.js";
import { meaningOf } from "#page/wording.js";

/** @param {import("#page/recording.js").Range} range */
function totals(range) {
    const stateNs = scene.states.map(() => 0);
    for (const { id } of selectedThreads) timeByState(id, range, stateNs);
    return stateNs;
}

export function startLegend() {
    const wholeNs = totals(whole);
    const present = scene.stateOrder.filter((i) => wholeNs[i]);
    watch(["range"], () => {
        const stateNs = state.range ? totals(state.range) : wholeNs;
        const collectedNs = sum(stateNs) - stateNs[PAUSED];
        const entries = present.map((i) => {
            const counts = stateNs[i] && i !== PAUSED;
            const share = counts ? ` (${percent(stateNs[i] / collectedNs)})` : "";
            return Object.assign(stateEntry(i, duration(stateNs[i]) + share), {
                title: meaningOf(i),
            });
        });
        find("#legend").replaceChildren(
            state.range ? "Thread time in the range:" : "Thread time:",
            ...entries,
        );
    });
}
