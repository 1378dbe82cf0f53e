// The mouse, the wheel and touch on the timeline.
import { element, find } from "#page/dom.js";
import { selectRange, state, update, watch } from "#page/state.js";
import { glideTo, jumpTo, panned, scrollToTimeline, zoomed } from "#page/timeline/navigation.js";
import { axis, keepInSight, plot, toggleFold, trackAt } from "#page/timeline/timeline.js";

/** A press that moves less than this is a click. */
const DRAG_PX = 4;
/** How far the wheel turns to zoom by a factor of e. */
const WHEEL_PX_PER_E = 250;
const WHEEL_LINE_PX = 30;

const tooltip = find("#tooltip");

/**
 * From 0 at the left of the plot to 1.
 * @param {MouseEvent} event
 */
function placeOf(event) {
    const { left, width } = plot.getBoundingClientRect();
    return Math.min(Math.max((event.clientX - left) / width, 0), 1);
}

/** @param {MouseEvent} event */
const timeOf = (event) => state.view.from + placeOf(event) * (state.view.to - state.view.from);

/** @param {MouseEvent} event */
const trackOf = (event) => trackAt(event.clientY - plot.getBoundingClientRect().top);

/** @param {MouseEvent} event */
function probe(event) {
    const time = timeOf(event);
    const to = time + (state.view.to - state.view.from) / plot.clientWidth;
    return trackOf(event)?.probe?.({ time, pixel: { from: time, to } });
}

/** @param {MouseEvent} event */
function hover(event) {
    const lines = probe(event)?.lines.filter((line) => line !== null);
    tooltip.hidden = !lines;
    if (!lines) return;
    tooltip.replaceChildren(...lines.map((line) => element("div", "", line)));
    const { offsetWidth: width, offsetHeight: height } = tooltip;
    const [x, y] = [event.clientX + 14, event.clientY + 18];
    tooltip.style.left = `${Math.max(x + width < innerWidth - 20 ? x : x - width - 28, 0)}px`;
    tooltip.style.top = `${Math.max(y + height < innerHeight ? y : y - height - 30, 0)}px`;
}

/** @param {MouseEvent} event */
function click(event) {
    const track = trackOf(event);
    if (track?.foldKey && !track.open) return toggleFold(track);
    update({ pick: probe(event)?.pick ?? null });
    if (!state.pick) return;
    keepInSight(track);
    scrollToTimeline();
}

/**
 * Follows a press until its end. `move` is called once it has become a drag.
 * @param {HTMLElement} target
 * @param {PointerEvent} press
 * @param {{move: (event: PointerEvent) => void, end: (dragged: boolean) => void}} handlers
 */
export function followDrag(target, press, { move, end }) {
    const listening = new AbortController();
    const { signal } = listening;
    let dragged = false;
    const moved = (/** @type {PointerEvent} */ event) => {
        dragged ||= Math.abs(event.clientX - press.clientX) >= DRAG_PX;
        if (dragged) move(event);
    };
    const ended = (/** @type {PointerEvent} */ { type }) => {
        listening.abort();
        end(dragged || type === "pointercancel");
    };
    target.setPointerCapture(press.pointerId);
    target.addEventListener("pointermove", moved, { signal });
    target.addEventListener("pointerup", ended, { signal });
    target.addEventListener("pointercancel", ended, { signal });
}

let wasDrag = false;

/**
 * A drag pans, or selects a range.
 * @param {HTMLCanvasElement} canvas
 * @param {PointerEvent} press
 */
function follow(canvas, press) {
    const selects = canvas === axis || press.shiftKey;
    const [{ view }, anchor] = [state, timeOf(press)];
    followDrag(canvas, press, {
        move(event) {
            const time = timeOf(event);
            const shift =
                ((press.clientX - event.clientX) / plot.clientWidth) * (view.to - view.from);
            if (selects)
                update({ sweep: { from: Math.min(anchor, time), to: Math.max(anchor, time) } });
            else jumpTo({ from: view.from + shift, to: view.to + shift });
        },
        end(dragged) {
            const { sweep } = state;
            wasDrag = dragged;
            update({ sweep: null });
            if (sweep) selectRange(sweep);
        },
    });
}

/**
 * A click opens the panel and may scroll the page, so the second half of a double click can land
 * on anything. It zooms all the same.
 */
function listenForClicks() {
    let onTimeline = false;
    const isSecond = (/** @type {MouseEvent} */ event) => event.detail > 1 && onTimeline;
    const clicked = (/** @type {MouseEvent} */ event) => {
        if (isSecond(event)) {
            event.stopPropagation();
            event.preventDefault();
            return glideTo(zoomed(4, placeOf(event)));
        }
        onTimeline = (event.target === plot || event.target === axis) && !wasDrag;
        if (onTimeline && event.target === plot) click(event);
    };
    addEventListener("mousedown", (event) => isSecond(event) && event.preventDefault(), true);
    addEventListener("click", clicked, true);
}

/**
 * The plain wheel keeps scrolling the page. A pinch on a touchpad arrives with Ctrl.
 * @param {WheelEvent} event
 */
function wheel(event) {
    const unitPx = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : WHEEL_LINE_PX;
    const sideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (sideways) jumpTo(panned(((event.deltaX || event.deltaY) * unitPx) / plot.clientWidth));
    else if (event.ctrlKey || event.metaKey || event.target === axis)
        glideTo(zoomed(Math.exp((-event.deltaY * unitPx) / WHEEL_PX_PER_E), placeOf(event)));
    else return;
    event.preventDefault();
}

/** Where the keys zoom: at the pointer while it is on the plot. */
export let zoomAnchor = 0.5;

export function startPointer() {
    const hide = () => (tooltip.hidden = true);
    for (const canvas of [plot, axis]) {
        canvas.addEventListener("pointerdown", (event) => event.button || follow(canvas, event));
        canvas.addEventListener("wheel", wheel, { passive: false });
    }
    listenForClicks();
    plot.addEventListener("pointermove", (event) => {
        zoomAnchor = placeOf(event);
        if (!event.buttons) hover(event);
    });
    plot.addEventListener("pointerleave", () => {
        zoomAnchor = 0.5;
        hide();
    });
    addEventListener("scroll", hide, { capture: true });
    watch(["view", "sweep"], hide);
}
