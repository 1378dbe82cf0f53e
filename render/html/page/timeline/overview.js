// The strip above the timeline: the whole run at a glance, and the place of the view within it.
import { contextOf, find, findAs } from "#page/dom.js";
import { runs, scene, segments, segmentsIn, segmentStart, whole } from "#page/recording.js";
import { state, watch } from "#page/state.js";
import { readColors } from "#page/timeline/colors.js";
import { Coverage, Raster } from "#page/timeline/coverage.js";
import { glideTo, jumpTo, rangeOf } from "#page/timeline/navigation.js";
import { followDrag } from "#page/timeline/pointer.js";

/** @import { Range } from "#page/recording.js" */

/** Idle threads would drown the rest. */
const SHOWN = ["running", "active", "preempted", "ready", "lock", "io", "memory"];
const [COLUMNS, HEIGHT] = [1024, 28];

const strip = find("#overview");
const lengthNs = Math.max(whole.to - whole.from, 1);
const states = scene.stateOrder.filter((i) => SHOWN.includes(scene.states[i].name));

/** @param {import("#page/recording.js").Run} run */
function cover({ threads }) {
    // The order of summed segments within a slot means nothing, so a column is made of whole slots.
    const stepNs = Math.ceil(lengthNs / COLUMNS / scene.slotNs) * scene.slotNs;
    const from = Math.floor(whole.from / stepNs) * stepNs;
    const count = Math.max(Math.ceil((whole.to - from) / stepNs), 1);
    const coverage = new Coverage({ from, to: whole.to, stepNs, count }, states.length);
    const layers = Int8Array.from(scene.states, (_, i) => states.indexOf(i));
    for (const { id } of threads) {
        const [first, stop] = segmentsIn(id, whole);
        for (let i = first; i < stop; i++)
            if (layers[segments.state[i]] >= 0)
                coverage.add(layers[segments.state[i]], segmentStart[i], segments.length[i]);
    }
    return coverage.finish();
}

/** @param {Coverage[]} coverages one for each run, which get a row each on one scale */
function paint(coverages) {
    const canvas = findAs("#overview canvas", HTMLCanvasElement);
    const [{ count: width, left, right }] = coverages;
    const raster = new Raster(width, HEIGHT);
    const colors = readColors();
    const peak = Math.max(...coverages.map((coverage) => coverage.peak()));
    const height = Math.floor(HEIGHT / coverages.length);
    coverages.forEach((coverage, i) =>
        raster.stack(
            coverage,
            states.map((shown) => colors.states[shown]),
            { top: i * height + 1, height: height - 1 },
            peak,
        ),
    );
    Object.assign(canvas, { width, height: HEIGHT });
    canvas.style.cssText = `left: ${(-100 * left) / (right - left)}%; width: ${(100 * width) / (right - left)}%`;
    contextOf(canvas).putImageData(raster.image, 0, 0);
}

/**
 * @param {string} selector
 * @param {Range | null} range
 */
function place(selector, range) {
    const marker = find(selector);
    marker.hidden = !range;
    if (!range) return;
    marker.style.left = `${(100 * (range.from - whole.from)) / lengthNs}%`;
    marker.style.width = `${(100 * (range.to - range.from)) / lengthNs}%`;
}

/** @param {MouseEvent} event */
function timeOf({ clientX }) {
    const { left, width } = strip.getBoundingClientRect();
    return whole.from + Math.min(Math.max((clientX - left) / width, 0), 1) * lengthNs;
}

/**
 * A drag moves the view if it starts on it, and else marks a new one. A click moves it there.
 * @param {PointerEvent} press
 */
function follow(press) {
    const [{ view }, anchor] = [state, timeOf(press)];
    const moves = press.target === find("#overview-view") && view.to - view.from < lengthNs;
    const shifted = (/** @type {number} */ ns) => ({ from: view.from + ns, to: view.to + ns });
    followDrag(strip, press, {
        move(event) {
            const time = timeOf(event);
            jumpTo(
                moves
                    ? shifted(time - anchor)
                    : { from: Math.min(anchor, time), to: Math.max(anchor, time) },
            );
        },
        end: (dragged) => dragged || glideTo(shifted(anchor - (view.from + view.to) / 2)),
    });
}

export function startOverview() {
    const coverages = runs.map(cover);
    paint(coverages);
    document.addEventListener("theme", () => paint(coverages));
    watch(["view"], () => place("#overview-view", state.view));
    watch(["range"], () => place("#overview-range", state.range));
    watch(["pick"], () => place("#overview-pick", state.pick && rangeOf(state.pick)));
    strip.addEventListener("pointerdown", (event) => event.button || follow(event));
}
