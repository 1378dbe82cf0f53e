// Spans under a thread's lane. Each takes the first row that is free, so nested ones stand beneath
// their parents. render/html/spans.c says which kinds there are.
import { groupBy } from "#page/range/tally.js";
import { overlap, scene, spans } from "#page/recording.js";
import { firstWhere } from "#page/sheets.js";
import { cssColor } from "#page/timeline/colors.js";
import { Coverage } from "#page/timeline/coverage.js";
import { CAPTION_PX } from "#page/timeline/frame.js";
import { rangeOf } from "#page/timeline/navigation.js";
import { duration, instant } from "#page/units.js";

/** @import { Range } from "#page/recording.js" */
/** @import { Track } from "#page/timeline/frame.js" */

/** Spans that would need more rows share the last one. */
const MOST_ROWS = 16;

const spansByThread = groupBy([...spans.thread.keys()], (span) => spans.thread[span]);

/** @param {number} span */
const endOf = (span) => spans.start[span] + spans.length[span];

/** @param {number} span */
export const spanName = (span) =>
    scene.texts[spans.label[span]] ?? scene.spanSources[spans.source[span]].name;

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
        annotate(frame, box) {
            for (const span of shared ? [] : within(frame.view)) {
                if (spans.length[span] < CAPTION_PX * frame.nsPerPx) continue;
                frame.context.fillStyle = cssColor(frame.colors.paper);
                frame.context.fillRect(
                    Math.round(frame.x(spans.start[span])),
                    box.top,
                    1,
                    box.height,
                );
                frame.caption(spanName(span), rangeOf({ kind: "span", row: span }), box, color);
            }
        },
        probe({ pixel }) {
            const inside = (/** @type {number} */ i) =>
                overlap(spans.start[i], spans.length[i], pixel);
            const [span, ...rest] = within(pixel).sort((a, b) => inside(b) - inside(a));
            if (span === undefined) return null;
            const when = `${name}, ${duration(spans.length[span])} from ${instant(spans.start[span])}`;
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
