// The time axis, and its grid behind the tracks.
import { scene } from "#page/recording.js";
import { cssColor } from "#page/timeline/colors.js";
import { duration, roundUp } from "#page/units.js";

/** @import { Frame } from "#page/timeline/frame.js" */

const TICK_PX = 110;

/** @type {[number, string][]} */
const UNITS = [
    [1e9, "s"],
    [1e6, "ms"],
    [1e3, "µs"],
    [1, "ns"],
];

/** @param {Frame} frame */
export function ticksOf({ view, nsPerPx }) {
    const stepNs = roundUp(TICK_PX * nsPerPx);
    const [unitNs, unit] = UNITS.find(([ns]) => view.to >= ns) ?? [1, "ns"];
    const decimals = Math.max(0, Math.ceil(Math.log10(unitNs / stepNs) - 1e-9));
    const ticks = [];
    for (let time = Math.ceil(view.from / stepNs) * stepNs; time <= view.to; time += stepNs)
        ticks.push({ time, label: `${(time / unitNs).toFixed(decimals)} ${unit}` });
    return ticks;
}

/**
 * @param {Frame} frame
 * @param {import("#page/recording.js").Range | null} range that is selected
 */
export function drawAxis(frame, range) {
    const { context, colors, width, height } = frame;
    for (const { time, label } of ticksOf(frame)) {
        const x = Math.round(frame.x(time));
        context.fillStyle = cssColor(colors.neutral);
        context.fillRect(x, height - 14, 1, 14);
        context.fillStyle = cssColor(colors.muted);
        if (x + 4 + context.measureText(label).width < width)
            context.fillText(label, x + 4, height - 7);
    }
    context.fillStyle = cssColor(colors.finding);
    if (scene.spot)
        context.fillRect(Math.round(frame.x(scene.spot.places[0].from)) - 4, 0, 2, height);
    if (!range || range.to < frame.view.from || range.from > frame.view.to) return;
    const [left, right] = [frame.x(range.from), frame.x(range.to)];
    const label = duration(Math.round(range.to - range.from));
    const labelWidth = context.measureText(label).width;
    const inside = labelWidth + 8 < right - left;
    const beside = right + labelWidth + 4 < width ? right + 4 : left - labelWidth - 4;
    context.fillStyle = cssColor(colors.accent);
    context.fillRect(left, 0, Math.max(right - left, 1), 13);
    context.fillStyle = cssColor(inside ? colors.paper : colors.accent);
    context.fillText(label, inside ? (left + right - labelWidth) / 2 : beside, 7);
}
