// Spans under a thread's lane. Each takes the first row that is free, so nested ones stand beneath
// their parents. render/html/spans.c says which kinds there are.
import { groupBy } from "#page/range/tally.js";
import { overlap, runs, scene, spans } from "#page/recording.js";
import { firstWhere } from "#page/sheets.js";
import { moment } from "#page/time_of_day.js";
import { cssColor } from "#page/timeline/colors.js";
import { Coverage } from "#page/timeline/coverage.js";
import { CAPTION_PX } from "#page/timeline/frame.js";
import { duration } from "#page/units.js";

/** @import { Range } from "#page/recording.js" */
/** @import { Box, Frame, Track } from "#page/timeline/frame.js" */

/** Spans that would need more rows share the last one. */
const MOST_ROWS = 16;

const spansByThread = groupBy([...spans.thread.keys()], (span) => spans.thread[span]);

/** @param {number} span */
const endOf = (span) => spans.start[span] + spans.length[span];

/** @param {number} span */
export const spanName = (span) =>
    scene.texts[spans.label[span]] ?? scene.spanSources[spans.source[span]].name;

/** @param {number} span */
export const spanTime = (span) =>
    `${spans.length[span] ? `${duration(spans.length[span])} from` : "at"} ${moment(spans.start[span])}`;

/** The marks that belong to no thread. Those of several runs could not be told apart. */
export const RUN = -1;
export const runMarks = (runs.length === 1 && spansByThread.get(RUN)) || [];

/**
 * Parts and names the wide spans. An instant gets a tick, and its name in the room after it.
 * @param {number[]} list in order
 * @param {Frame} frame
 * @param {Box} box
 * @param {number} color
 */
function annotate(list, frame, box, color) {
    const { context, colors } = frame;
    let tickX = -Infinity;
    list.forEach((span, i) => {
        const instantaneous = spans.length[span] === 0;
        const from = spans.start[span];
        const to = instantaneous ? (spans.start[list[i + 1]] ?? frame.view.to) : endOf(span);
        const x = Math.round(frame.x(from));
        const wide = to - from >= CAPTION_PX * frame.nsPerPx;
        if (instantaneous ? x > tickX : wide) {
            context.fillStyle = cssColor(instantaneous ? color : colors.paper);
            context.fillRect(x, box.top, instantaneous ? 2 : 1, box.height);
            tickX = x;
        }
        if (wide)
            frame.caption(spanName(span), { from, to }, box, instantaneous ? colors.track : color);
    });
}

/** @param {number[]} list */
function packRows(list) {
    /** @type {number[][]} */
    const rows = [];
    list.sort((a, b) => spans.start[a] - spans.start[b] || spans.length[b] - spans.length[a]);
    for (const span of list) {
        const free = rows.findIndex((row) => endOf(row[row.length - 1]) <= spans.start[span]);
        (rows[free < 0 ? Math.min(rows.length, MOST_ROWS - 1) : free] ??= []).push(span);
    }
    return rows;
}

/**
 * @param {number[]} row
 * @param {number} place among its source's rows
 * @returns {Track}
 */
function rowTrack(row, place) {
    const { name, color } = scene.spanSources[spans.source[row[0]]];
    const shared = place === MOST_ROWS - 1;
    const within = (/** @type {Range} */ { from, to }) => {
        const stop = firstWhere(0, row.length, (i) => spans.start[row[i]] > to);
        if (shared) return row.slice(0, stop).filter((span) => endOf(span) >= from);
        return row.slice(
            firstWhere(0, stop, (i) => endOf(row[i]) >= from),
            stop,
        );
    };
    return {
        name: shared ? "and all deeper" : place ? "" : name,
        height: 14,
        paint(frame, raster, box) {
            const coverage = new Coverage(frame.columns, 1);
            for (const span of within(frame.columns))
                coverage.add(0, spans.start[span], Math.max(spans.length[span], 1));
            raster.stack(coverage.finish(), [{ color }], box, 1, 3);
        },
        annotate: (frame, box) => shared || annotate(within(frame.view), frame, box, color),
        probe({ pixel }) {
            // An instant is hard to hit, so the pointer reaches a little to each side.
            const reach = 3 * (pixel.to - pixel.from);
            const near = within({ from: pixel.from - reach, to: pixel.to + reach });
            const inside = (/** @type {number} */ i) =>
                overlap(spans.start[i], spans.length[i], pixel);
            const [span, ...rest] = near.sort((a, b) => inside(b) - inside(a));
            if (span === undefined) return null;
            const when = `${name}, ${spanTime(span)}`;
            const more = rest.length ? `and ${rest.length} more here` : null;
            return { lines: [spanName(span), when, more], pick: { kind: "span", row: span } };
        },
    };
}

/** @type {Map<number, Track[]>} */
const packed = new Map();

/** @param {number} thread */
export function spanTracks(thread) {
    const bySource = () => groupBy(spansByThread.get(thread) ?? [], (span) => spans.source[span]);
    const tracks =
        packed.get(thread) ??
        [...bySource().values()].flatMap((list) => packRows(list).map(rowTrack));
    packed.set(thread, tracks);
    return tracks;
}
