// The mouse, the wheel and touch on the timeline.
import { element, find } from "#page/dom.js";
import { selectRange, state, update, watch } from "#page/state.js";
import { glideTo, jumpTo, panned, zoomed } from "#page/timeline/navigation.js";
import { axis, plot, toggleFold, trackAt } from "#page/timeline/timeline.js";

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
    if (track?.foldKey && !track.open) toggleFold(track);
    else update({ pick: probe(event)?.pick ?? null });
}

/**
 * Follows a press until its end: a drag that pans or selects, or a click.
 * @param {HTMLCanvasElement} canvas
 * @param {PointerEvent} press
 */
function follow(canvas, press) {
    const selects = canvas === axis || press.shiftKey;
    const [{ view }, anchor] = [state, timeOf(press)];
    const listening = new AbortController();
    let dragged = false;

    /** @param {PointerEvent} event */
    const move = (event) => {
        dragged ||= Math.abs(event.clientX - press.clientX) >= DRAG_PX;
        if (!dragged) return;
        const time = timeOf(event);
        const shift = ((press.clientX - event.clientX) / plot.clientWidth) * (view.to - view.from);
        if (selects)
            update({ sweep: { from: Math.min(anchor, time), to: Math.max(anchor, time) } });
        else jumpTo({ from: view.from + shift, to: view.to + shift });
    };
    /** @param {PointerEvent} event */
    const end = (event) => {
        const { sweep } = state;
        listening.abort();
        update({ sweep: null });
        if (event.type === "pointercancel") return;
        if (sweep) selectRange(sweep);
        else if (selects) update({ range: null });
        else if (!dragged) click(event);
    };
    canvas.setPointerCapture(press.pointerId);
    canvas.addEventListener("pointermove", move, { signal: listening.signal });
    canvas.addEventListener("pointerup", end, { signal: listening.signal });
    canvas.addEventListener("pointercancel", end, { signal: listening.signal });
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
        canvas.addEventListener("dblclick", (event) => glideTo(zoomed(4, placeOf(event))));
    }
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
