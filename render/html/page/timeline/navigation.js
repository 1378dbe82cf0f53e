// Moving the view, and bringing things into it.
import { find } from "#page/dom.js";
import { familyOf, scene, segmentEnd, segmentStart, spans } from "#page/recording.js";
import { waitEnd, waits, whole } from "#page/recording.js";
import { selectRange, state, update } from "#page/state.js";

/** @import { Range } from "#page/recording.js" */
/** @import { Pick } from "#page/state.js" */

const GLIDE_MS = 140;
const NARROWEST_NS = Math.max(100, 4 * scene.slotNs);

/** Where the view will be when it comes to rest. Quick keys build on this, so none is lost. */
let goal = whole;
let glide = 0;

/** @param {Range} range */
function confined({ from, to }) {
    const span = Math.min(Math.max(to - from, NARROWEST_NS), whole.to - whole.from);
    const start = Math.min(Math.max((from + to - span) / 2, whole.from), whole.to - span);
    return { from: start, to: start + span };
}

/** @param {Range} range */
export function jumpTo(range) {
    cancelAnimationFrame(glide);
    goal = confined(range);
    update({ view: goal });
}

/** @param {Range} range */
export function glideTo(range) {
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) return jumpTo(range);
    const [origin, began] = [state.view, performance.now()];
    const step = () => {
        const left = Math.max(0, 1 - (performance.now() - began) / GLIDE_MS) ** 2;
        const between = (/** @type {"from" | "to"} */ end) =>
            goal[end] + (origin[end] - goal[end]) * left;
        update({ view: { from: between("from"), to: between("to") } });
        if (left) glide = requestAnimationFrame(step);
    };
    cancelAnimationFrame(glide);
    goal = confined(range);
    glide = requestAnimationFrame(step);
}

/**
 * @param {number} factor above 1 to zoom in
 * @param {number} anchor the place that stays still, from 0 at the left to 1
 */
export function zoomed(factor, anchor = 0.5) {
    const span = Math.max((goal.to - goal.from) / factor, NARROWEST_NS);
    const from = goal.from + (goal.to - goal.from - span) * anchor;
    return { from, to: from + span };
}

/** @param {number} widths of the view, to the right */
export function panned(widths) {
    const shift = (goal.to - goal.from) * widths;
    return { from: goal.from + shift, to: goal.to + shift };
}

/** @param {Pick} pick */
export function rangeOf({ kind, row }) {
    if (kind === "wait") return { from: waits.start[row], to: waitEnd(row) };
    if (kind === "segment") return { from: segmentStart[row], to: segmentEnd(row) };
    return { from: spans.start[row], to: spans.start[row] + spans.length[row] };
}

/** @param {Range} range */
const withMargin = ({ from, to }) => ({ from: from - (to - from) / 2, to: to + (to - from) / 2 });

export function fitSelection() {
    const range = state.pick ? withMargin(rangeOf(state.pick)) : (state.range ?? whole);
    // An instant comes to the middle at the present zoom.
    const half = range.from < range.to ? 0 : (goal.to - goal.from) / 2;
    glideTo({ from: range.from - half, to: range.to + half });
}

function scrollToTimeline() {
    const { top } = find("#timeline").getBoundingClientRect();
    if (top < 0 || top > innerHeight / 3) find("#timeline").scrollIntoView();
}

/**
 * The timeline answers the "reveal" event by unfolding the thread's lane and scrolling to it.
 * @param {number} thread
 */
export function showThread(thread) {
    scrollToTimeline();
    document.dispatchEvent(new CustomEvent("reveal", { detail: thread }));
}

/** @param {number} family */
export function showFamily(family) {
    update({ family });
    scrollToTimeline();
}

/** @param {number} wait */
export function showWait(wait) {
    update({ pick: { kind: "wait", row: wait } });
    showThread(waits.thread[wait]);
    fitSelection();
}

/**
 * Selects what a thread did for a time, such as a request, so that the tables tell of that alone.
 * @param {number} thread
 * @param {Range} range
 */
export function showStretch(thread, range) {
    update({ pick: null });
    selectRange(range);
    showThread(thread);
    glideTo(withMargin(range));
}

/**
 * Goes through the highlighted waits, or all of them, from the longest down.
 * @param {1 | -1} direction
 */
export function stepThroughWaits(direction) {
    const wanted = (/** @type {number} */ wait) =>
        state.family < 0 || familyOf(wait) === state.family;
    const now = state.pick?.kind === "wait" && wanted(state.pick.row) ? state.pick.row : -1;
    /** @type {(a: number, b: number) => boolean} */
    const before = (a, b) => (waits.length[b] - waits.length[a] || a - b) * direction < 0;
    let next = -1;
    if (now < 0) direction = 1;
    for (let wait = 0; wait < waits.rows; wait++)
        if (wanted(wait) && (now < 0 || before(now, wait)) && (next < 0 || before(wait, next)))
            next = wait;
    if (next >= 0) showWait(next);
}
