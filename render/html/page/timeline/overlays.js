// What is drawn across the lanes: marks, the first finding, the critical path, wake-ups, the pick and the selected range.
import { holdersOf } from "#page/blame.js";
import { path, runs, scene, selectedThreads, waitEnd } from "#page/recording.js";
import { waits, waitsIn } from "#page/recording.js";
import { firstWhere } from "#page/sheets.js";
import { cssColor } from "#page/timeline/colors.js";
import { rangeOf, threadOfPick } from "#page/timeline/navigation.js";
import { runMarks } from "#page/timeline/span_tracks.js";

/** @import { Range } from "#page/recording.js" */
/** @import { Pick } from "#page/state.js" */
/** @import { Box, Frame } from "#page/timeline/frame.js" */
/** @typedef {(thread: number) => Box | undefined} Locator the same box for threads of one lane */

/** More lines between lanes than one for this many pixels would only hide the lanes. */
const PX_PER_LINE = 5;
const PATH_PX = 4;

/** @param {Box} box */
const middle = (box) => box.top + box.height / 2;

/**
 * Strokes the current path over a halo, so that it shows on any colour.
 * @param {Frame} frame
 * @param {number} color
 * @param {number} width
 */
function stroke({ context, colors }, color, width) {
    context.strokeStyle = `${cssColor(colors.paper)}b0`;
    context.lineWidth = width + 2;
    context.stroke();
    context.strokeStyle = cssColor(color);
    context.lineWidth = width;
    context.stroke();
    context.beginPath();
}

/** Outlines stretches on their lanes, joining those that are too close to tell apart. */
class Outlines {
    /** @param {Frame} frame */
    constructor(frame) {
        this.frame = frame;
        /** @type {Map<Box, Range>} */
        this.pending = new Map();
    }

    /**
     * @param {Box | undefined} box
     * @param {number} from
     * @param {number} to
     */
    add(box, from, to) {
        if (!box) return;
        const last = this.pending.get(box);
        if (last && from - last.to < 3 * this.frame.nsPerPx) {
            last.to = to;
            return;
        }
        if (last) this.trace(box, last);
        this.pending.set(box, { from, to });
    }

    /**
     * @param {Box} box
     * @param {Range} range
     */
    trace(box, { from, to }) {
        const [left, right] = [from, to].map((time) => Math.round(this.frame.x(time)));
        this.frame.context.rect(left, box.top, Math.max(right - left, 1), box.height);
    }

    /** @param {number} color */
    draw(color, width = 2) {
        for (const [box, range] of this.pending) this.trace(box, range);
        stroke(this.frame, color, width);
    }
}

class Underlines extends Outlines {
    /** @type {Outlines["trace"]} */
    trace(box, { from, to }) {
        const [left, right] = [from, to].map((time) => Math.round(this.frame.x(time)));
        this.frame.context.moveTo(left, box.top + box.height);
        this.frame.context.lineTo(Math.max(right, left + 1), box.top + box.height);
    }
}

/**
 * The path runs along the lower edge of a lane, so that it looks like no outline and hides little.
 * @param {Frame} frame
 * @param {Locator} locate
 * @param {number[]} steps the first row of one run's path, and the one after its last
 */
function drawSteps(frame, locate, [begin, end]) {
    const { view, context } = frame;
    const first = firstWhere(begin, end, (i) => path.start[i] + path.length[i] > view.from);
    const stop = firstWhere(first, end, (i) => path.start[i] >= view.to);
    const roomy = stop - first < frame.width / PX_PER_LINE;
    for (let i = first + 1; roomy && i < stop; i++) {
        const [from, to] = [locate(path.thread[i - 1]), locate(path.thread[i])];
        if (!from || !to || path.start[i - 1] + path.length[i - 1] < path.start[i]) continue;
        const x = Math.round(frame.x(path.start[i])) + 0.5;
        context.moveTo(x, from.top + from.height);
        context.lineTo(x, to.top + to.height);
    }
    stroke(frame, frame.colors.path, 1);
    const lines = new Underlines(frame);
    for (let i = first; i < stop; i++)
        lines.add(locate(path.thread[i]), path.start[i], path.start[i] + path.length[i]);
    lines.draw(frame.colors.path, PATH_PX);
}

/**
 * A run that hangs has no path to its end. What keeps it from ending is drawn instead.
 * @param {Frame} frame
 * @param {Locator} locate
 */
export function drawPath(frame, locate) {
    if (!scene.stuck.length) return runs.forEach(({ steps }) => drawSteps(frame, locate, steps));
    const lines = new Underlines(frame);
    for (const { thread, from, to } of scene.stuck.toSorted((a, b) => a.from - b.from))
        lines.add(locate(thread), from, to);
    lines.draw(frame.colors.path, PATH_PX);
}

/**
 * An arrow from the waker, at the wake-up, to the end of the wait.
 * @param {Frame} frame
 * @param {Locator} locate
 * @param {number} wait
 */
function traceWake(
    frame,
    locate,
    wait,
    waker = waits.waker[wait],
    time = waitEnd(wait) - waits.wakeLead[wait],
) {
    const [from, to] = [locate(waker), locate(waits.thread[wait])];
    if (!from || !to || from === to) return;
    const { context } = frame;
    const [x, y, tipY] = [Math.round(frame.x(time)) + 0.5, middle(from), middle(to)];
    const back = tipY > y ? -6 : 6;
    context.moveTo(x + 2, y);
    context.arc(x, y, 2, 0, 2 * Math.PI);
    context.moveTo(x, y);
    context.lineTo(x, tipY);
    context.moveTo(x - 4, tipY + back);
    context.lineTo(x, tipY);
    context.lineTo(x + 4, tipY + back);
}

/**
 * Returns whether there was room.
 * @param {Frame} frame
 * @param {Locator} locate
 */
export function drawWakes(frame, locate) {
    const woken = [];
    for (const { id } of selectedThreads) {
        const [first, stop] = locate(id) ? waitsIn(id, frame.view) : [0, 0];
        for (let wait = first; wait < stop; wait++)
            if (waits.waker[wait] >= 0 && woken.push(wait) > frame.width / PX_PER_LINE)
                return false;
    }
    for (const wait of woken) traceWake(frame, locate, wait);
    stroke(frame, frame.colors.accent, 1);
    return true;
}

/**
 * @param {Frame} frame
 * @param {Locator} locate
 * @param {Pick} pick of a wait
 */
function drawCauses(frame, locate, pick) {
    const holders = holdersOf(pick.row);
    for (const { holder, stretches } of holders) {
        const outlines = new Outlines(frame);
        for (const { from, to } of stretches) outlines.add(locate(holder), from, to);
        outlines.draw(frame.colors.accent);
    }
    traceWake(frame, locate, pick.row);
    // The thread that let go last need not be the one that held the lock longest.
    const [chief] = holders;
    if (chief && chief.holder !== waits.waker[pick.row])
        traceWake(frame, locate, pick.row, chief.holder, chief.stretches.at(-1)?.to);
    stroke(frame, frame.colors.accent, 2);
}

/**
 * @param {Frame} frame
 * @param {Locator} locate
 * @param {Pick} pick
 */
export function drawPick(frame, locate, pick) {
    const { from, to } = rangeOf(pick);
    if (pick.kind === "span") return drawEdges(frame, { from, to }, frame.colors.ink);
    const outlines = new Outlines(frame);
    outlines.add(locate(threadOfPick(pick)), from, to);
    outlines.draw(frame.colors.ink);
    if (pick.kind === "wait") drawCauses(frame, locate, pick);
}

/**
 * @param {Frame} frame
 * @param {Range} range
 * @param {number} color
 */
function drawEdges(frame, { from, to }, color) {
    frame.context.fillStyle = cssColor(color);
    for (const time of [from, to])
        frame.context.fillRect(Math.round(frame.x(time)), 0, 1, frame.height);
}

/**
 * Veils what lies outside the range.
 * @param {Frame} frame
 * @param {Range} range
 */
export function drawRange(frame, range) {
    const { context, colors, width, height } = frame;
    context.fillStyle = `${cssColor(colors.paper)}80`;
    context.fillRect(-8, 0, frame.x(range.from) + 8, height);
    context.fillRect(frame.x(range.to), 0, width + 16, height);
    drawEdges(frame, range, colors.accent);
}

/** @param {Frame} frame */
export function drawMarks(frame) {
    for (const row of runMarks)
        drawEdges(frame, rangeOf({ kind: "span", row }), frame.colors.muted);
}

/**
 * Frames where the first finding is at its worst, with a line down to it from its flag.
 * @param {Frame} frame
 * @param {Locator} locate
 * @param {number} bottom of the lanes
 */
export function drawSpot(frame, locate, bottom) {
    const { context } = frame;
    const places = scene.spot?.places ?? [];
    /** @type {Set<Box>} */
    const framed = new Set();
    for (const place of places) {
        const box = place.thread < 0 ? { top: 0, height: bottom } : locate(place.thread);
        if (!box || framed.has(box)) continue;
        const [left, right] = [
            Math.round(frame.x(place.from)) - 3,
            Math.round(frame.x(place.to)) + 3,
        ];
        framed.add(box);
        context.rect(left, box.top - 2, right - left, box.height + 4);
        if (place !== places[0]) continue;
        context.moveTo(left, 0);
        context.lineTo(left, box.top);
    }
    stroke(frame, frame.colors.finding, 2);
}
