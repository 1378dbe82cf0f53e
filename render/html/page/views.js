// The findings, and a section for each of the analyzer's other views.
import { button, element, find, readData } from "#page/dom.js";
import { followers } from "#page/range/followers.js";
import { groupBy } from "#page/range/tally.js";
import { scene, waitsIn, waits, whole } from "#page/recording.js";
import { stackElement } from "#page/stacks.js";
import { state, watch } from "#page/state.js";
import { placeTables, tableElement } from "#page/table.js";
import { asList, readTable } from "#page/table_data.js";
import { showFamily, showStretch, showThread, showWait } from "#page/timeline/navigation.js";
import { duration, exactTime, percent } from "#page/units.js";

/** @import { Linker } from "#page/table.js" */
/** @import { Row, StoredTable, Table } from "#page/table_data.js" */
/** @typedef {{name: string, key: string, title: string, needs: string | null, table: Table | null}} View */

/** @type {View[]} */
const views = /** @type {(Omit<View, "table"> & {table: StoredTable | null})[]} */ (
    readData("views")
).map((view) => ({ ...view, table: view.table && readTable(view.table) }));

/** @param {(family: import("#page/recording.js").Family) => boolean} matches */
function familyLink(matches) {
    const family = scene.families.findIndex(matches);
    return family < 0 ? null : () => showFamily(family);
}

/** @param {Row} row */
const linkToFamily = (row) => familyLink(({ id }) => id === row.id);

/** @param {Row} row */
const linkToThread = (row) =>
    scene.threads[Number(row.id)].selected ? () => showThread(Number(row.id)) : null;

/** @param {Row} row */
function linkToWait(row) {
    const from = Number(row.start_ns);
    const [wait, stop] = waitsIn(Number(row.thread_id), { from, to: from + 1 });
    return wait < stop && waits.start[wait] <= from ? () => showWait(wait) : null;
}

/** @param {Row} row */
const linkToStretch = (row) => () =>
    showStretch(Number(row.thread_id), { from: Number(row.start_ns), to: Number(row.end_ns) });

/**
 * Where the rows of a view, or of a list within it, lead on the timeline.
 * @type {Record<string, ((row: Row) => (() => void) | null) | undefined>}
 */
const LINKS = {
    threads: linkToThread,
    placement: linkToThread,
    locks: linkToFamily,
    waits: linkToFamily,
    events: linkToWait,
    "requests/slowest": linkToStretch,
    "critical_path/threads": linkToThread,
    "critical_path/locks": linkToFamily,
    "critical_path/files": linkToFamily,
    "critical_path/waits": linkToFamily,
    "io/files": (row) =>
        familyLink((family) => family.class === "file" && family.name === row.name),
};

/**
 * Says what a view covers while a range is selected, and how to get the rest.
 * @param {View} view
 * @param {boolean} follows
 */
function scopeElement(view, follows) {
    const scope = element("p", "scope");
    watch(["range"], () => {
        scope.hidden = !state.range;
        const { from, to } = state.range ?? whole;
        const command = `threadlane report DIR --view ${view.name} --from ${exactTime(from)} --to ${exactTime(to)}`;
        const all = duration(whole.to - whole.from);
        scope.replaceChildren(
            follows
                ? element("b", "follows", `The selected ${duration(to - from)}`)
                : element("b", "", `All ${all}, not the selected range`),
            follows ? " For every column: " : " For the range: ",
            element("code", "", command),
            scene.filtered ? ", with this page's filters" : "",
        );
    });
    return scope;
}

/**
 * @param {View} view
 * @param {Table} table
 */
function sectionElement(view, table) {
    const section = element("section", "view", element("h2", "", view.title));
    section.id = `view-${view.key}`;
    const follower = followers[view.key];
    const body = element("div");
    const order = {};
    /** @type {Linker} */
    const linker = (path, row) => LINKS[view.key + path]?.(row) ?? null;
    if (view.name !== "recording") section.append(scopeElement(view, Boolean(follower)));
    section.append(body);
    watch(follower ? ["range"] : [], () => {
        const list = follower && state.range ? follower(state.range, table.list) : table.list;
        body.replaceChildren(tableElement({ ...table, list }, linker, order));
    });
    return section;
}

/** @param {View[]} lacking the views that have no table */
function lackingElement(lacking) {
    const byNeed = groupBy(lacking, ({ needs }) => needs);
    const lines = [...byNeed].map(([need, group]) =>
        element("p", "muted", `${group.map(({ title }) => title).join("; ")}: ${need}.`),
    );
    const section = element(
        "section",
        "view",
        element("h2", "", "Not in this recording"),
        ...lines,
    );
    section.id = "lacking";
    return section;
}

/**
 * @param {Row} finding
 * @param {Table} table
 */
function findingElement(finding, table) {
    const subject = String(finding.subject);
    const link = familyLink(({ name }) => name === subject);
    const cost =
        typeof finding.cost_ns === "number"
            ? `costs about ${duration(finding.cost_ns)} (${percent(Number(finding.share))})`
            : "";
    const listed = { hang: "groups", stall: "stalled" }[String(finding.kind)] ?? "cycle";
    /** @type {Linker} */
    const linker = (_, row) => (listed === "stalled" ? linkToStretch(row) : null);
    const threads = asList(finding[listed]);
    const columns = table.columns.find(({ key }) => key === listed)?.columns ?? [];
    const kind = element("span", "kind", String(finding.kind).replaceAll("_", " "));
    const name = link ? button(subject, link, "link") : subject;
    return element(
        "li",
        threads.count ? "finding wide" : "finding",
        element("h3", "", kind, name, element("span", "muted", cost)),
        element("p", "", String(finding.message)),
        threads.count ? tableElement({ columns, record: false, list: threads }, linker) : null,
        typeof finding.stack === "number" ? stackElement(finding.stack) : null,
        element("p", "", element("b", "", "Fix: "), String(finding.advice)),
    );
}

/** @param {View[]} parts the findings and the verdict */
function showFindings([findings, verdict]) {
    const { table } = findings;
    const cards = table?.list.rows.map((finding) => findingElement(finding, table)) ?? [];
    find("#view-findings").append(
        element("p", "verdict", String(verdict.table?.list.rows[0].message ?? "")),
        element("ol", "", ...cards),
        scopeElement(findings, false),
    );
}

export function showViews() {
    const named = (/** @type {string} */ name) => views.filter((view) => view.name === name);
    const middle = views.filter(({ name }) => name !== "findings" && name !== "recording");
    const rest = [...middle, ...named("recording")];
    showFindings(named("findings"));
    find("#views").append(find("#predictions"));
    const lacking = rest.filter(({ table, needs }) => !table && needs);
    for (const view of rest)
        if (view.table) find("#views").append(sectionElement(view, view.table));
    placeTables();
    if (lacking.length) find("#views").append(lackingElement(lacking));
    for (const [name, [first]] of groupBy(
        rest.filter(({ table }) => table),
        (view) => view.name,
    )) {
        const link = element("a", "", name);
        link.href = `#view-${first.key}`;
        find("#contents").append(link);
    }
}
