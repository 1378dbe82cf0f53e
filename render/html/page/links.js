// Where the names in the tables lead.
import { beginJump } from "#page/address.js";
import { scene, waits, waitsIn } from "#page/recording.js";
import { showRow } from "#page/tables/grid.js";
import { showFamily, showStretch, showThread, showWait } from "#page/timeline/navigation.js";

/** @import { Row } from "#page/tables/data.js" */
/** @typedef {(row: Row) => (() => void) | null} Link */

/** Where an id was used twice, the later thread. */
const threadOfTid = new Map(scene.threads.map((thread) => [thread.tid, thread]));
const familyOfId = new Map(scene.families.map(({ id }, place) => [id, place]));
const familyOfName = new Map([
    ...scene.objects.map(({ name, family }) => /** @type {const} */ ([name, family])),
    ...scene.families.map(({ name }, place) => /** @type {const} */ ([name, place])),
]);

/**
 * The thread that a row is about, if any.
 * @param {Row} row
 */
export function threadOf(row) {
    const byId = scene.threads[Number(row.thread_id ?? row.id)];
    return byId && byId.tid === row.tid ? byId : threadOfTid.get(Number(row.tid));
}

/** @param {number | undefined} family */
const familyLink = (family) => (family === undefined ? null : () => showFamily(family));

/** @type {Link} */
const toFamily = (row) => familyLink(familyOfId.get(Number(row.id)));

/** @type {(key: string) => Link} */
export const toNamed = (key) => (row) => familyLink(familyOfName.get(String(row[key])));

/** @type {Link} */
function toThread(row) {
    const thread = threadOf(row);
    return thread?.selected ? () => showThread(thread.id) : null;
}

/**
 * To the wait that the row's thread was in at an instant, or else to the thread.
 * @param {Row} row
 * @param {number} time
 */
function toWaitAt(row, time) {
    const [wait, stop] = waitsIn(threadOf(row)?.id ?? 0, { from: time, to: time + 1 });
    return threadOf(row) && wait < stop && waits.start[wait] <= time
        ? () => showWait(wait)
        : toThread(row);
}

/** @type {Link} */
function toStuck(row) {
    const member = { tid: row.tid ?? parseInt(String(row.tids)) };
    const stuck = scene.stuck.find(({ thread }) => thread === threadOf(member)?.id);
    return stuck ? toWaitAt(member, stuck.from) : toThread(member);
}

/** @type {Link} */
const toStretch = (row) => () =>
    showStretch(Number(row.thread_id), { from: Number(row.start_ns), to: Number(row.end_ns) });

/** @type {(key: string) => Link} */
const toCallers = (key) => (row) => () => {
    beginJump();
    showRow("#view-callers", ({ name }) => name === row[key]);
};

/**
 * By the view's key, those of the lists within it, and that of the column.
 * @type {Record<string, Link | undefined>}
 */
const LINKS = {
    "threads/label": toThread,
    "placement/name": toThread,
    "locks/name": toFamily,
    "waits/name": toFamily,
    "events/start_ns": (row) => toWaitAt(row, Number(row.start_ns)),
    "events/thread": toThread,
    "events/object": toNamed("object"),
    "critical_path/threads/name": toThread,
    "critical_path/locks/name": toFamily,
    "critical_path/files/name": toFamily,
    "critical_path/waits/name": toFamily,
    "io/files/name": toNamed("name"),
    "findings/cycle/name": toStuck,
    "findings/cycle/holds": toNamed("holds"),
    "findings/cycle/wants": toNamed("wants"),
    "findings/groups/role": toStuck,
    "findings/stalled/name": toStretch,
    "requests/slowest/start_ns": toStretch,
    "profile/functions/name": toCallers("name"),
    "holder_profile/lock": toFamily,
    "holder_profile/functions/name": toCallers("name"),
    "path_profile/functions/name": toCallers("name"),
    "call_tree/hot_path/name": toCallers("name"),
    "callers/callers/name": toCallers("name"),
    "callers/callees/name": toCallers("name"),
    "lines/function": toCallers("function"),
};

/** @type {import("#page/tables/grid.js").Linker} */
export const linker = (path, row) => LINKS[path]?.(row) ?? null;
