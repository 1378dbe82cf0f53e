// Starts the timeline and all that belongs to it.
import { element, find } from "#page/dom.js";
import { keepPlace } from "#page/place.js";
import { blame, exactSegments, path, scene, spans, waits } from "#page/recording.js";
import { startControls } from "#page/timeline/controls.js";
import { startDetails } from "#page/timeline/details.js";
import { startFlag } from "#page/timeline/flag.js";
import { startKeyboard } from "#page/timeline/keyboard.js";
import { startLegend } from "#page/timeline/legend.js";
import { startOverview } from "#page/timeline/overview.js";
import { startPointer } from "#page/timeline/pointer.js";
import { startTimeline } from "#page/timeline/timeline.js";
import { duration } from "#page/units.js";

function tellOfReduction() {
    const sheets = {
        waits,
        "stretches of a hold": blame,
        "steps of the critical path": path,
        spans,
    };
    const losses = Object.entries(sheets)
        .filter(([, sheet]) => sheet.shortestNs)
        .map(([name, sheet]) => `${name} under ${duration(sheet.shortestNs)} are left out`);
    if (!exactSegments) losses.unshift(`states are summed in steps of ${duration(scene.slotNs)}`);
    if (!losses.length) return;
    find("#reduced").hidden = false;
    find("#reduced").append(
        element("b", "", "The timeline is reduced in detail: "),
        `${losses.join("; ")}. The figures in the findings and tables are exact. ` +
            "For full detail, render a part with --from and --to, or raise --detail.",
    );
}

export function startTimelineSection() {
    tellOfReduction();
    keepPlace();
    startControls();
    startLegend();
    startDetails();
    startTimeline();
    startOverview();
    startFlag();
    startPointer();
    startKeyboard();
}
