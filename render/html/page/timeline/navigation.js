// Moving the view, and bringing things into it.
import { beginJump } from "#page/address.js";
import { find } from "#page/dom.js";
import { scene, segments, segmentEnd, segmentStart, spans } from "#page/recording.js";
import { waitEnd, waits, waitsIn, whole } from "#page/recording.js";
import { selectRange, state, update } from "#page/state.js";

/** @import { Range } from "#page/recording.js" */
/** @import { Pick } from "#page/state.js" */

const GLIDE_MS = 140;
/** Of the view's width. */
const LEAST_SEEN = 0.05;
const NARROWEST_NS = Math.max(100, 4 * scene.slotNs);

/** Where the view will be when it comes to rest. Quick keys build on this, so none is lost. */
let goal = whole;
let glide = 0;

export const restingView = () => goal;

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

export function showAll() {
    if (goal.to - goal.from < whole.to - whole.from) beginJump();
    glideTo(whole);
}

export function fitSelection() {
    beginJump();
    const range = state.pick ? withMargin(rangeOf(state.pick)) : (state.range ?? whole);
    // An instant comes to the middle at the present zoom.
    const half = range.from < range.to ? 0 : (goal.to - goal.from) / 2;
    glideTo({ from: range.from - half, to: range.to + half });
}

/**
 * Zooms to a range, unless it is in view and wide enough to see.
 * @param {Range} range
 */
export function bringIntoView(range) {
    const inside = range.from >= goal.from && range.to <= goal.to;
    if (!inside || range.to - range.from < LEAST_SEEN * (goal.to - goal.from))
        glideTo(withMargin(range));
}

/** The section is never taller than the window, so all of it then shows. */
export const scrollToTimeline = () => find("#timeline").scrollIntoView({ block: "nearest" });

/**
 * The timeline answers the "reveal" event by unfolding the thread's lane and scrolling to it.
 * @param {number} thread
 */
export function revealThread(thread) {
    update({ thread });
    document.dispatchEvent(new Event("reveal"));
    scrollToTimeline();
}

/** @param {number} thread */
export function showThread(thread) {
    beginJump();
    revealThread(thread);
}

/** @param {number} family */
export function showFamily(family) {
    beginJump();
    update({ family });
    scrollToTimeline();
}

/** @param {Pick} pick */
export const threadOfPick = ({ kind, row }) =>
    ({ wait: waits, segment: segments, span: spans })[kind].thread[row];

/** @param {Pick} pick */
export function showPick(pick) {
    beginJump();
    update({ pick });
    revealThread(threadOfPick(pick));
    fitSelection();
}

/** @param {number} row */
export const showWait = (row) => showPick({ kind: "wait", row });

/**
 * Selects what a thread did for a time, such as a request, so that the tables tell of that alone.
 * @param {number} thread
 * @param {Range} range
 */
export function showStretch(thread, range) {
    beginJump();
    update({ pick: null });
    selectRange(range);
    revealThread(thread);
    glideTo(withMargin(range));
}

/** Goes to where the first finding is marked, and selects the wait there if it is one. */
export function showSpot() {
    const [place] = scene.spot?.places ?? [];
    const [wait, stop] = place.thread < 0 ? [0, 0] : waitsIn(place.thread, place);
    if (wait + 1 === stop && waits.start[wait] <= place.from && waitEnd(wait) >= place.to)
        return showWait(wait);
    beginJump();
    update({ pick: null });
    revealThread(place.thread);
    glideTo(withMargin(place));
}
