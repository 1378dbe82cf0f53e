// The fields of the address that hold the state: the view, the range and what is selected.
import { changed, keep } from "#page/address.js";
import { scene, segments, spans, waits, whole } from "#page/recording.js";
import { selectRange, state, update, watch } from "#page/state.js";
import { jumpTo, restingView } from "#page/timeline/navigation.js";

/** @import { Range } from "#page/recording.js" */

/** @param {Range | null} range */
const rangeText = (range) =>
    range && range.to - range.from < whole.to - whole.from
        ? `${Math.floor(range.from)}-${Math.ceil(range.to)}`
        : "";

/** @param {string} text */
function parseRange(text) {
    const [from, to] = text.split("-").map(Number);
    return from < to && Number.isFinite(to) ? { from, to } : whole;
}

/**
 * A number from 0 to below `count`, or else -1.
 * @param {string} text
 * @param {number} count
 */
const parseRow = (text, count) => (/^\d+$/.test(text) && Number(text) < count ? Number(text) : -1);

/**
 * @param {import("#page/state.js").Pick["kind"]} kind
 * @param {number} rows
 */
const keepPick = (kind, rows) =>
    keep(kind, {
        read: () => (state.pick?.kind === kind ? String(state.pick.row) : ""),
        restore(text) {
            const row = parseRow(text, rows);
            if (row >= 0) update({ pick: { kind, row } });
            else if (state.pick?.kind === kind) update({ pick: null });
        },
    });

export function keepPlace() {
    keep("view", {
        read: () => rangeText(restingView()),
        restore: (text) => jumpTo(parseRange(text)),
    });
    keep("range", {
        read: () => rangeText(state.range),
        restore: (text) => selectRange(parseRange(text)),
    });
    keep("search", { read: () => state.search, restore: (search) => update({ search }) });
    keep("highlight", {
        read: () => String(scene.families[state.family]?.id ?? ""),
        restore: (text) =>
            update({ family: scene.families.findIndex(({ id }) => String(id) === text) }),
    });
    keep("thread", {
        read: () => (state.thread < 0 ? "" : String(state.thread)),
        restore: (text) => update({ thread: parseRow(text, scene.threads.length) }),
    });
    keepPick("wait", waits.rows);
    keepPick("segment", segments.rows);
    keepPick("span", spans.rows);
    for (const key of /** @type {const} */ (["path", "wakes"]))
        keep(key, {
            read: () => (state[key] ? "true" : ""),
            restore: (text) => update({ [key]: Boolean(text) }),
        });
    watch(["view", "search"], () => changed(true));
    watch(["range", "family", "thread", "pick", "path", "wakes"], () => changed());
}
