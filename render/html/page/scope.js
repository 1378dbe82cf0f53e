// Says what a view covers while a range is selected, and gives the command for the rest.
import { copyButton, element, readData } from "#page/dom.js";
import { whole } from "#page/recording.js";
import { state, watch } from "#page/state.js";
import { duration, exactTime } from "#page/units.js";

/** The recording's path and the page's filters, but for its range, as words for a shell. */
const source = String(readData("source"));

/**
 * Nothing where no range is selected.
 * @param {string | null} view its name for --view; null if `report` cannot give it for a range
 * @param {boolean} follows
 * @param {string} omission what it leaves out for a range
 */
export function scopeParts(view, follows, omission = "") {
    if (!state.range) return [];
    const { from, to } = state.range;
    const label = follows
        ? element("b", "follows", `The selected ${duration(to - from)}`)
        : element("b", "", `All ${duration(whole.to - whole.from)}, not the selected range`);
    if (!view) return [label, " These totals were not recorded over time."];
    const command = `threadlane report ${source} --view ${view} --from ${exactTime(from)} --to ${exactTime(to)}`;
    return [
        label,
        omission ? element("b", "omission", omission) : "",
        follows ? " For every column: " : " For the range: ",
        element("code", "", command),
        copyButton(command),
    ];
}

/**
 * The same, kept up to date.
 * @param {Parameters<typeof scopeParts>} parts
 */
export function scopeElement(...parts) {
    const scope = element("p", "scope");
    watch(["range"], () => scope.replaceChildren(...scopeParts(...parts)));
    return scope;
}
