// Keeps the view and the choices after the address's "#", so that a reload or a link restores them.
import { scene, waits } from "#page/recording.js";
import { selectRange, state, update, watch } from "#page/state.js";
import { jumpTo } from "#page/timeline/navigation.js";

/** Browsers limit how often the address may change. */
const SETTLE_MS = 300;

function restore() {
    const fields = new URLSearchParams(location.hash.slice(1));
    const readRange = (/** @type {string} */ key) => {
        const [from, to] = (fields.get(key) ?? "").split("-").map(Number);
        return from < to && Number.isFinite(to) ? { from, to } : null;
    };
    const [view, range] = [readRange("view"), readRange("range")];
    const row = parseInt(fields.get("wait") ?? "");
    if (!view) return;
    jumpTo(view);
    selectRange(range ?? { from: scene.from, to: scene.to });
    update({
        family: scene.families.findIndex(({ id }) => String(id) === fields.get("highlight")),
        pick: row >= 0 && row < waits.rows ? { kind: "wait", row } : null,
        search: fields.get("search") ?? "",
        path: fields.has("path"),
        wakes: fields.has("wakes"),
    });
}

function store() {
    const { view, range, family, pick, search, path, wakes } = state;
    const fields = Object.entries({
        view: `${Math.floor(view.from)}-${Math.ceil(view.to)}`,
        range: range && `${range.from}-${range.to}`,
        highlight: family >= 0 && String(scene.families[family].id),
        wait: pick?.kind === "wait" && String(pick.row),
        ...{ search, path, wakes },
    }).flatMap(([key, value]) => (value ? [[key, String(value)]] : []));
    history.replaceState(null, "", `#${new URLSearchParams(fields)}`);
}

export function startAddress() {
    let timer = 0;
    restore();
    addEventListener("hashchange", restore);
    watch(["view", "range", "family", "pick", "search", "path", "wakes"], () => {
        clearTimeout(timer);
        timer = window.setTimeout(store, SETTLE_MS);
    });
}
