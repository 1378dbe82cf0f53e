// Reads the runs that the page holds. Several are joined into one scene on one axis, so that the
// timeline need not tell them apart.
import { readSheet } from "#page/sheets.js";

/** @import { Run, Scene } from "#page/recording.js" */

/** @param {Scene} scene */
async function readSheets({ sheets }) {
    // prettier-ignore
    const [segments, waits, blame, brief, charges, path, spans, samples, readings, others] = await Promise.all([
        readSheet(sheets.segments, ["thread", "length", "state", "cpu", "switches", "migrations"]),
        readSheet(sheets.waits, ["thread", "start", "length", "kind", "outcome", "object", "stack",
                                 "call", "bytes", "waker", "wakerStack", "wakeLead", "continued",
                                 "idle"]),
        readSheet(sheets.blame, ["object", "start", "length", "waiters", "elsewhere", "holder",
                                 "stack", "heldFor", "holds"]),
        readSheet(sheets.brief, ["object", "start", "length", "holder", "waited"]),
        readSheet(sheets.charges, ["object", "stack", "waited", "held"]),
        readSheet(sheets.path, ["thread", "start", "length"]),
        readSheet(sheets.spans, ["source", "thread", "start", "length", "label", "stack"]),
        readSheet(sheets.samples, ["thread", "time", "stack"]),
        readSheet(sheets.readings, ["counter", "time", "value"]),
        readSheet(sheets.others, ["millicores"]),
    ]);
    return { segments, waits, blame, brief, charges, path, spans, samples, readings, others };
}

/** @typedef {{scene: Scene, sheets: Awaited<ReturnType<typeof readSheets>>}} Loaded */

/**
 * The list of the scene that a column's values are places in.
 * @type {Record<string, "threads" | "objects" | "texts" | undefined>}
 */
const LIST_OF_COLUMN = {
    ...{ thread: "threads", waker: "threads", holder: "threads" },
    ...{ object: "objects", call: "texts", label: "texts" },
};

/**
 * @param {Record<string, Float64Array | number>} sheet gains the rows
 * @param {Record<string, Float64Array | number>} more
 * @param {Scene} scene before it gains the lists that `more` refers to
 */
function appendSheet(sheet, more, scene) {
    for (const [name, column] of Object.entries(sheet)) {
        const [added, list] = [more[name], LIST_OF_COLUMN[name]];
        if (typeof column === "number" || typeof added === "number") continue;
        const shift = list ? scene[list].length : 0;
        const joined = new Float64Array(column.length + added.length);
        joined.set(column);
        joined.set(
            added.map((value) => (value < 0 ? value : value + shift)),
            column.length,
        );
        sheet[name] = joined;
    }
    sheet.rows = Number(sheet.rows) + Number(more.rows);
    sheet.shortestNs = Math.max(Number(sheet.shortestNs), Number(more.shortestNs));
}

/**
 * Families of one name become one, so that a highlight covers them in every run.
 * @param {Scene} scene
 * @param {Scene} more
 */
function appendLists(scene, more) {
    const shift = scene.threads.length;
    const keyOf = (/** @type {Scene["families"][0]} */ family) => `${family.class} ${family.name}`;
    const known = new Map(scene.families.map((family, place) => [keyOf(family), place]));
    const places = more.families.map(
        (family) => known.get(keyOf(family)) ?? scene.families.push(family) - 1,
    );
    scene.families.forEach((family, place) => (family.id = place));
    for (const thread of more.threads) scene.threads.push({ ...thread, id: thread.id + shift });
    for (const lane of more.lanes)
        scene.lanes.push({ ...lane, threads: lane.threads.map((thread) => thread + shift) });
    for (const object of more.objects)
        scene.objects.push({ ...object, family: places[object.family] });
    for (const { thread, from, to } of more.stuck)
        scene.stuck.push({ thread: thread + shift, from, to });
    scene.texts = scene.texts.concat(more.texts);
    return places;
}

/**
 * The shortest slot that both are a part of. Each is 1, 2 or 5 times a power of ten.
 * @param {number} a
 * @param {number} b
 */
const commonSlot = (a, b) => Math.max(a, b) * (Math.max(a, b) % Math.min(a, b) ? 2 : 1);

/**
 * @param {Loaded} all
 * @param {Loaded} more
 * @returns {Run}
 */
function append({ scene, sheets }, more) {
    const [firstThread, firstStep, firstObject] = [
        scene.threads.length,
        sheets.path.rows,
        scene.objects.length,
    ];
    for (const name of /** @type {(keyof Loaded["sheets"])[]} */ (Object.keys(sheets)))
        appendSheet(sheets[name], more.sheets[name], scene);
    const places = appendLists(scene, more.scene);
    Object.assign(scene, {
        from: Math.min(scene.from, more.scene.from),
        to: Math.max(scene.to, more.scene.to),
        duration: Math.max(scene.duration, more.scene.duration),
        slotNs: commonSlot(scene.slotNs, more.scene.slotNs),
        // These tell of one run and its machine.
        ...{ scheduler: "none", startedAt: null, counters: [], pauses: [], spot: null },
    });
    return {
        name: more.scene.name,
        threads: scene.threads.slice(firstThread).filter(({ selected }) => selected),
        steps: [firstStep, sheets.path.rows],
        objects: [firstObject, scene.objects.length],
        locks: more.scene.locks.map((family) => places[family]),
    };
}

export async function readRuns() {
    const blocks = [...document.querySelectorAll('script[data-name="scene"]')];
    const [all, ...rest] = await Promise.all(
        blocks.map(async (block) => {
            const scene = /** @type {Scene} */ (JSON.parse(block.textContent));
            for (const lane of scene.name ? scene.lanes : [])
                lane.section = `${scene.name}: ${lane.section}`;
            return { scene, sheets: await readSheets(scene) };
        }),
    );
    /** @type {Run} */
    const first = {
        name: all.scene.name,
        threads: all.scene.threads.filter(({ selected }) => selected),
        steps: [0, all.sheets.path.rows],
        objects: [0, all.scene.objects.length],
        locks: all.scene.locks,
    };
    return { ...all, runs: [first, ...rest.map((more) => append(all, more))] };
}
