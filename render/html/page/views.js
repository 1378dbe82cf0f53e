// A section for each of the analyzer's views.
import { addSectionLink } from "#page/bar.js";
import { element, find, readData } from "#page/dom.js";
import { showFindings } from "#page/findings.js";
import { linker, threadOf } from "#page/links.js";
import { followers, omissions } from "#page/range/followers.js";
import { groupBy } from "#page/range/tally.js";
import { scopeElement } from "#page/scope.js";
import { state, watch } from "#page/state.js";
import { asList, readTable } from "#page/tables/data.js";
import { placeTables, tableElement } from "#page/tables/grid.js";

/** @import { Column, List, StoredTable, Table } from "#page/tables/data.js" */

/**
 * @typedef {object} View
 * @property {string} name
 * @property {string} key
 * @property {string} title
 * @property {string | null} needs
 * @property {boolean} untimed it cannot be given for a range
 * @property {Table | null} table
 */

/**
 * Calls each thread what its lane calls it.
 * @param {Column[]} columns
 * @param {List} list
 */
function labelThreads(columns, list) {
    for (const { key, title, type, columns: inner } of columns)
        for (const row of inner || (title === "Thread" && type === "text") ? list.rows : []) {
            if (inner) labelThreads(inner, asList(row[key]));
            else row[key] = threadOf(row)?.label ?? row[key];
        }
}

/** @type {View[]} */
const views = /** @type {(Omit<View, "table"> & {table: StoredTable | null})[]} */ (
    readData("views")
).map((view) => ({ ...view, table: view.table && readTable(view.table) }));

/**
 * @param {View} view
 * @param {Table} table
 */
function sectionElement(view, table) {
    const section = element("section", "view", element("h2", "", view.title));
    section.id = `view-${view.key}`;
    const follower = followers[view.key];
    const body = element("div");
    const context = { linker, path: view.key, order: {} };
    if (view.name !== "recording")
        section.append(
            scopeElement(
                view.untimed ? null : view.name,
                Boolean(follower),
                follower && omissions[view.key],
            ),
        );
    section.append(body);
    watch(follower ? ["range"] : [], () => {
        const list = follower && state.range ? follower(state.range) : table.list;
        body.replaceChildren(tableElement({ ...table, list }, context));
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
 * A link says what the heading that it leads to begins with.
 * @param {View} view
 */
const linkName = ({ title }) => title.split(/,| and /)[0];

export function showViews() {
    const named = (/** @type {string} */ name) => views.filter((view) => view.name === name);
    const middle = views.filter(({ name }) => name !== "findings" && name !== "recording");
    const rest = [...middle, ...named("recording")];
    const [findings, verdict] = named("findings").map(({ table }) => table);
    for (const { table } of views) if (table) labelThreads(table.columns, table.list);
    if (findings && verdict) showFindings(findings, verdict);
    find("#views").append(find("#predictions"));
    const lacking = rest.filter(({ table, needs }) => !table && needs);
    for (const view of rest)
        if (view.table) find("#views").append(sectionElement(view, view.table));
    placeTables();
    if (lacking.length) find("#views").append(lackingElement(lacking));
    const present = rest.filter(({ table }) => table);
    for (const [first] of groupBy(present, (view) => view.name).values())
        addSectionLink(linkName(first), `view-${first.key}`);
}
