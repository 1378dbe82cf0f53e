// Any table on the page: sortable, with stacks, lists and children that open beneath their row.
import { button, element } from "#page/dom.js";
import { stackElement } from "#page/stacks.js";
import { asList, cellText, gridColumns, innerColumns } from "#page/table_data.js";
import { isFigure, readTable, sortedRows } from "#page/table_data.js";
import { count } from "#page/units.js";

/** @import { Column, List, Row, Table } from "#page/table_data.js" */

/**
 * What the name in a row does when it is clicked. `path` holds the keys of the lists that lead to
 * the row, each after a slash; it is empty for the table's own rows.
 * @typedef {(path: string, row: Row) => (() => void) | null} Linker
 *
 * What the reader chose, which outlasts a change of the rows.
 * @typedef {{sortKey?: string, descending?: boolean}} Order
 * @typedef {{linker: Linker, path: string, order: Order}} Context
 */

const FIRST_ROWS = 12;
const MORE_ROWS = 200;

/**
 * @param {"td" | "dd"} tag
 * @param {Column} column
 * @param {Row} row
 */
function cellElement(tag, column, row) {
    const cell = row[column.key];
    const kind = isFigure(column) ? "figure" : column.prose ? "prose" : "text";
    const made = element(tag, kind, cellText(column, cell));
    made.dataset.key = column.key;
    if (typeof cell === "number") {
        made.dataset.value = String(cell);
        if (column.type === "duration") made.title = `${count(cell)} ns`;
        if (column.bar) made.style.setProperty("--bar", `${cell * 100}%`);
    }
    return made;
}

/**
 * @param {Column[]} columns
 * @param {Row} row
 * @param {Context} context
 */
function innerElements(columns, row, context) {
    return innerColumns(columns, row).map((column) => {
        const cell = row[column.key];
        const inner = { ...context, path: `${context.path}/${column.key}`, order: {} };
        const body =
            typeof cell === "number"
                ? stackElement(cell)
                : new Grid(column.columns ?? [], asList(cell), inner).root;
        const made = element("div", "inner", element("h3", "", column.title), body);
        made.dataset.key = column.key;
        return made;
    });
}

class Grid {
    /**
     * @param {Column[]} columns
     * @param {List} list
     * @param {Context} context
     */
    constructor(columns, list, context) {
        this.columns = columns;
        this.list = list;
        this.context = context;
        this.shown = gridColumns(columns, list.rows);
        this.childrenKey = columns.find((column) => column.type === "children")?.key ?? "";
        this.nameColumn = this.shown.find((column) => column.type === "text");
        this.limit = list.rows.length > 2 * FIRST_ROWS ? FIRST_ROWS : list.rows.length;
        /** @type {Set<Row>} */
        this.open = new Set();
        const [first] = list.rows;
        const hasLists = first && innerColumns(columns, first).some(({ type }) => type === "list");
        if (first && (context.path ? this.childrenKey : hasLists || this.childrenKey))
            this.openChain(first);
        this.root = element("div", "grid");
        this.draw();
    }

    /** @param {string} [focus] a selector for what gets the keyboard's focus back */
    draw(focus) {
        if (!this.list.count) return this.root.replaceChildren(element("p", "muted", "None."));
        const heads = this.shown.map((column) => this.head(column));
        const head = element("thead", "", element("tr", "", element("td"), ...heads));
        const body = element("tbody");
        for (const row of this.sorted(this.list.rows).slice(0, this.limit)) this.add(body, row, 0);
        head.hidden = this.shown.every((column) => !column.title);
        const scrollLeft = this.root.firstElementChild?.scrollLeft ?? 0;
        const scroller = element("div", "scroller", element("table", "", head, body));
        this.root.replaceChildren(scroller, this.footer());
        scroller.scrollLeft = scrollLeft;
        const focused = focus && body.parentElement?.querySelector(focus);
        if (focused instanceof HTMLElement) focused.focus({ preventScroll: true });
    }

    /** @param {Row[]} rows */
    sorted(rows) {
        const { sortKey, descending = false } = this.context.order;
        return sortKey ? sortedRows(rows, sortKey, descending) : rows;
    }

    /** @param {Column} column */
    head(column) {
        const { order } = this.context;
        const current = order.sortKey === column.key;
        const sort = () => {
            const largestFirst = !["text", "id", "instant"].includes(column.type);
            order.descending = current ? !order.descending : largestFirst;
            order.sortKey = column.key;
            this.draw(":scope > thead [aria-sort] button");
        };
        const made = element("th", isFigure(column) ? "figure" : "", button(column.title, sort));
        made.scope = "col";
        if (current) made.setAttribute("aria-sort", order.descending ? "descending" : "ascending");
        return made;
    }

    footer() {
        const { rows, count: total } = this.list;
        const footer = element("p", "footer");
        const rest = rows.length - this.limit;
        const showMore = () => {
            this.limit += MORE_ROWS;
            this.draw();
        };
        if (rest > 0) footer.append(button(`Show ${Math.min(rest, MORE_ROWS)} more`, showMore));
        if (rest > 0) footer.append(`${count(total)} rows in all. `);
        if (total > rows.length)
            footer.append(
                `The page holds and sorts the first ${count(rows.length)} of ${count(total)}; ` +
                    "threadlane report lists them all.",
            );
        return footer;
    }

    /**
     * @param {HTMLTableSectionElement} body
     * @param {Row} row
     * @param {number} depth
     */
    add(body, row, depth) {
        const children = asList(row[this.childrenKey]);
        const opens = children.count > 0 || innerColumns(this.columns, row).length > 0;
        const cells = this.shown.map((column) => this.cell(column, row, depth));
        const opener = opens ? this.opener(row, body.rows.length) : null;
        const line = element("tr", "row", element("td", "opener", opener), ...cells);
        body.append(line);
        if (opener)
            line.addEventListener("click", () => getSelection()?.toString() || opener.click());
        if (!this.open.has(row)) return;

        const inner = innerElements(this.columns, row, this.context);
        const cut = children.count - children.rows.length;
        if (inner.length) body.append(this.wideRow(inner));
        for (const child of this.sorted(children.rows)) this.add(body, child, depth + 1);
        if (cut) body.append(this.wideRow([element("p", "muted", `${count(cut)} more left out`)]));
    }

    /**
     * @param {Column} column
     * @param {Row} row
     * @param {number} depth
     */
    cell(column, row, depth) {
        const made = cellElement("td", column, row);
        if (column !== this.nameColumn) return made;
        const action = this.context.linker(this.context.path, row);
        if (action) made.replaceChildren(button(made.textContent, action, "link"));
        made.style.setProperty("--depth", String(depth));
        return made;
    }

    /**
     * @param {Row} row
     * @param {number} place among the lines
     */
    opener(row, place) {
        const toggle = () => {
            if (!this.open.delete(row)) this.openChain(row);
            this.draw(`:scope > tbody > :nth-child(${place + 1}) button`);
        };
        const made = button("", toggle, "disclosure");
        made.setAttribute("aria-label", "Details");
        made.setAttribute("aria-expanded", String(this.open.has(row)));
        return made;
    }

    /**
     * A call tree has long stretches without a fork, which open at once.
     * @param {Row} row
     */
    openChain(row) {
        const { rows } = asList(row[this.childrenKey]);
        this.open.add(row);
        if (rows.length === 1) this.openChain(rows[0]);
    }

    /** @param {HTMLElement[]} children */
    wideRow(children) {
        const cell = element("td", "", element("div", "beneath", ...children));
        cell.colSpan = this.shown.length;
        return element("tr", "", element("td"), cell);
    }
}

/**
 * @param {Table} table
 * @param {Linker} linker
 * @param {Order} order
 */
export function tableElement({ columns, record, list }, linker = () => null, order = {}) {
    const context = { linker, path: "", order };
    if (!record) return new Grid(columns, list, context).root;
    const [row] = list.rows;
    const figures = gridColumns(columns, list.rows).map((column) =>
        element("div", "", element("dt", "", column.title), cellElement("dd", column, row)),
    );
    const lists = element("div", "lists", ...innerElements(columns, row, context));
    return element("div", "record", element("dl", "", ...figures), lists);
}

/** Shows each table that tl_html_list wrote, in the place of its data. */
export function placeTables() {
    for (const block of document.querySelectorAll('script[data-name="table"]'))
        block.replaceWith(tableElement(readTable(JSON.parse(block.textContent))));
}
