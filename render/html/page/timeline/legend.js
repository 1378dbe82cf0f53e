// The states' colours, with their totals over the selected range, and the key to the lines.
import { element, find } from "#page/dom.js";
import { sum } from "#page/range/tally.js";
import { charges, PAUSED, runs, scene, timeByState, whole } from "#page/recording.js";
import { state, watch } from "#page/state.js";
import { stateEntry } from "#page/timeline/colors.js";
import { duration, percent } from "#page/units.js";
import { meaningOf } from "#page/wording.js";

/** @import { Range, Run } from "#page/recording.js" */

/**
 * @param {Run} run
 * @param {Range} range
 */
function totals(run, range) {
    const stateNs = scene.states.map(() => 0);
    for (const { id } of run.threads) timeByState(id, range, stateNs);
    return stateNs;
}

/** @param {Run} run */
function totalsElement(run) {
    const line = element("div");
    const wholeNs = totals(run, whole);
    const present = scene.stateOrder.filter((i) => wholeNs[i]);
    watch(["range"], () => {
        const stateNs = state.range ? totals(run, state.range) : wholeNs;
        const collectedNs = sum(stateNs) - stateNs[PAUSED];
        const entries = present.map((i) => {
            const counts = stateNs[i] && i !== PAUSED;
            const share = counts ? ` (${percent(stateNs[i] / collectedNs)})` : "";
            return Object.assign(stateEntry(i, duration(stateNs[i]) + share), {
                title: meaningOf(i),
            });
        });
        const name = `Thread time ${run.name.toLowerCase()}`.trim();
        line.replaceChildren(`${name}${state.range ? " in the range" : ""}:`, ...entries);
    });
    return line;
}

/**
 * @param {string} kind
 * @param {string} text
 */
const keyEntry = (kind, text) => element("div", "entry", element("span", `sign ${kind}`), text);

export function startLegend() {
    const pathText = scene.stuck.length ? "stuck for good" : "critical path";
    find("#legend").append(...runs.map(totalsElement));
    watch(["path", "pick"], () =>
        find("#key").replaceChildren(
            charges.rows ? keyEntry("cap", "in a lock wait, also spinning or queued") : "",
            runs.some(({ locks }) => locks.length)
                ? keyEntry("handoff", "lock being handed over")
                : "",
            state.path ? keyEntry("path", pathText) : "",
            state.pick ? keyEntry("pick", "selected") : "",
            state.pick?.kind === "wait" ? keyEntry("cause", "its holders, and who ended it") : "",
        ),
    );
}
