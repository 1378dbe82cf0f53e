// Draws the tracks that are scrolled into sight, and their labels.
import { changed, keep } from "#page/address.js";
import { holdersOf } from "#page/blame.js";
import { contextOf, element, find, findAs } from "#page/dom.js";
import { waits } from "#page/recording.js";
import { matches } from "#page/search/matches.js";
import { firstWhere } from "#page/sheets.js";
import { state, watch } from "#page/state.js";
import { drawAxis, ticksOf } from "#page/timeline/axis.js";
import { cssColor, readColors, swatch } from "#page/timeline/colors.js";
import { FONT, Frame } from "#page/timeline/frame.js";
import { flip, flipped, layOut, unfoldTo } from "#page/timeline/layout.js";
import {
    drawMarks,
    drawPath,
    drawPick,
    drawRange,
    drawSpot,
    drawWakes,
} from "#page/timeline/overlays.js";
import { discardPicture, drawPicture } from "#page/timeline/picture.js";

/** @import { Box } from "#page/timeline/frame.js" */
/** @import { PlacedTrack } from "#page/timeline/layout.js" */

const scroller = find("#lanes");
const labels = find("#labels");
export const plot = findAs("#plot", HTMLCanvasElement);
export const axis = findAs("#axis", HTMLCanvasElement);

/** How long the view must rest before a stretched picture is painted anew. */
const REST_MS = 120;
const SIGHT_MARGIN_PX = 6;

let colors = readColors();
let layout = layOut(null);
let restTimer = 0;
let drawPending = false;

/**
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
function beginFrame(canvas, width, height) {
    const [across, down] = [width, height].map((px) => Math.round(px * devicePixelRatio));
    if (canvas.width !== across || canvas.height !== down) {
        Object.assign(canvas, { width: across, height: down });
        Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
    }
    const context = contextOf(canvas);
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.clearRect(0, 0, width, height);
    context.beginPath();
    Object.assign(context, { font: FONT, textBaseline: "middle", imageSmoothingEnabled: false });
    return new Frame(context, state.view, { width, height }, colors);
}

/**
 * @param {number} top
 * @param {number} bottom
 */
function tracksBetween(top, bottom) {
    const { tracks } = layout;
    const first = firstWhere(0, tracks.length, (i) => tracks[i].top + tracks[i].height > top);
    return tracks.slice(
        first,
        firstWhere(first, tracks.length, (i) => tracks[i].top > bottom),
    );
}

const tracksInSight = () =>
    tracksBetween(scroller.scrollTop, scroller.scrollTop + scroller.clientHeight);

/**
 * @param {Box} box
 * @returns {Box}
 */
const onCanvas = ({ top, height }) => ({ top: top - Math.round(scroller.scrollTop), height });

/** @param {number} y on the canvas */
export function trackAt(y) {
    const [track] = tracksBetween(scroller.scrollTop + y - 1, scroller.scrollTop + y + 1);
    return /** @type {PlacedTrack | undefined} */ (track);
}

/**
 * @param {Frame} frame
 * @param {boolean} hurried
 */
function drawTracks(frame, hurried) {
    const { context, width, height } = frame;
    const painted = tracksInSight()
        .filter((track) => track.paint)
        .map((track) => ({ track, box: onCanvas(track) }));
    context.fillStyle = cssColor(colors.track);
    for (const { box } of painted) context.fillRect(0, box.top, width, box.height);
    context.fillStyle = cssColor(colors.rule);
    for (const { time } of ticksOf(frame))
        context.fillRect(Math.round(frame.x(time)), 0, 1, height);

    const exact = drawPicture(frame, hurried, (raster) => {
        for (const { track, box } of painted) track.paint?.(frame, raster, box);
    });
    clearTimeout(restTimer);
    if (!exact) restTimer = window.setTimeout(() => draw(false), REST_MS);
    for (const { track, box } of painted) track.annotate?.(frame, box);
}

/** @param {boolean} hurried */
function draw(hurried) {
    const width = Math.max(scroller.clientWidth - labels.offsetWidth, 1);
    const frame = beginFrame(plot, width, Math.max(scroller.clientHeight, 1));
    const locate = (/** @type {number} */ thread) => layout.trackOfThread[thread];
    const range = state.sweep ?? state.range;
    drawPending = false;
    drawTracks(frame, hurried);
    drawMarks(frame);
    frame.context.save();
    frame.context.translate(0, -Math.round(scroller.scrollTop));
    drawSpot(frame, locate, layout.height);
    if (state.path) drawPath(frame, locate);
    const crowded = state.wakes && !drawWakes(frame, locate);
    if (state.pick && state.pick.kind !== "span") drawPick(frame, locate, state.pick);
    frame.context.restore();
    if (state.pick?.kind === "span") drawPick(frame, locate, state.pick);
    if (range) drawRange(frame, range);
    drawAxis(beginFrame(axis, width, axis.clientHeight), range);
    find("#crowded").hidden = !crowded;
}

function requestDraw() {
    if (!drawPending) requestAnimationFrame(() => draw(true));
    drawPending = true;
}

/** @param {PlacedTrack} track */
export function toggleFold({ foldKey }) {
    if (!foldKey) return;
    flip(foldKey);
    relayOut();
    changed();
}

/** @param {PlacedTrack} track */
function labelElement(track) {
    const { name, detail, rank, foldKey, top, height } = track;
    const label = element(
        foldKey ? "button" : "div",
        foldKey ? "label heading disclosure" : "label",
        rank === undefined ? null : swatch(cssColor(colors.categories[rank] ?? colors.neutral)),
        element("span", "name", name),
        detail ? element("span", "muted detail", detail) : null,
    );
    label.title = detail ? `${name} (${detail})` : name;
    label.style.cssText = `top: ${top}px; height: ${height}px; --depth: ${track.depth ?? 0}`;
    label.classList.toggle("unbounded", !track.paint);
    label.classList.toggle("marked", layout.trackOfThread[state.thread] === track);
    if (foldKey) {
        label.dataset.fold = foldKey;
        label.setAttribute("aria-expanded", String(track.open));
        label.addEventListener("click", () => toggleFold(track));
    }
    return label;
}

function redraw() {
    const focused = document.activeElement?.getAttribute("data-fold");
    const made = tracksInSight().map(labelElement);
    labels.replaceChildren(...made);
    if (focused)
        (made.find((label) => label.dataset.fold === focused) ?? scroller).focus({
            preventScroll: true,
        });
    discardPicture();
    requestDraw();
}

/** The thread that was led to, and those that the selected wait is about, the weightiest first. */
function threadsInQuestion() {
    const { pick, thread } = state;
    if (pick?.kind !== "wait") return [thread];
    const cause = holdersOf(pick.row)[0]?.holder ?? waits.waker[pick.row];
    return [thread, waits.thread[pick.row], cause];
}

/** A search for threads leaves only those, and those in question. */
function relayOut() {
    const { threads } = matches();
    layout = layOut(threads.length ? new Set([...threads, ...threadsInQuestion()]) : null);
    labels.style.height = `${layout.height}px`;
    redraw();
}

/**
 * Scrolls as little as it takes to show a lane, and as many of those in question as fit with it.
 * @param {Box | undefined} first
 */
export function keepInSight(first) {
    if (!first) return;
    let [top, bottom] = [first.top, first.top + first.height];
    const room = scroller.clientHeight - 2 * SIGHT_MARGIN_PX;
    for (const box of threadsInQuestion()
        .slice(1)
        .map((thread) => layout.trackOfThread[thread] ?? first)) {
        const [above, below] = [Math.min(top, box.top), Math.max(bottom, box.top + box.height)];
        if (below - above <= room) [top, bottom] = [above, below];
    }
    const lowest = Math.max(scroller.scrollTop, bottom + SIGHT_MARGIN_PX - scroller.clientHeight);
    scroller.scrollTop = Math.min(lowest, top - SIGHT_MARGIN_PX);
}

function reveal() {
    unfoldTo(state.thread);
    relayOut();
    keepInSight(layout.trackOfThread[state.thread] ?? layout.tracks[0]);
}

function keepLanes() {
    keep("folds", {
        read: () => [...flipped].join("\n"),
        restore(text) {
            flipped.clear();
            for (const key of text ? text.split("\n") : []) flipped.add(key);
            relayOut();
        },
    });
    keep("lanes", {
        read: () => String(Math.round(scroller.scrollTop) || ""),
        restore: (text) => (scroller.scrollTop = Number(text)),
    });
}

export function startTimeline() {
    colors = readColors();
    keepLanes();
    watch(["search"], relayOut);
    watch(["pick", "thread"], () => matches().threads.length && relayOut());
    watch(["family", "thread"], redraw);
    watch(["view", "range", "sweep", "pick", "path", "wakes"], requestDraw);
    scroller.addEventListener("scroll", redraw);
    new ResizeObserver(redraw).observe(scroller);
    document.addEventListener("theme", () => {
        colors = readColors();
        redraw();
    });
    document.addEventListener("reveal", reveal);
}
