// Any table on the page: sortable, with stacks, lists and children that open beneath their row.
import { button, copyButton, element, link } from "#page/dom.js";
import { meaningOfColumn, meaningOfName } from "#page/meanings.js";
import { scrollerElements } from "#page/tables/scroller.js";
import { stackElement } from "#page/stacks.js";
import { asList, cellText, gridColumns, innerColumns } from "#page/tables/data.js";
import { isFigure, readTable, sortedRows } from "#page/tables/data.js";
import { count } from "#page/units.js";

/** @import { Column, List, Row, Table } from "#page/tables/data.js" */

/**
 * What a click on a cell's text does. `path` holds the keys of the view, of the lists that lead to
 * the row and of the column, with slashes between them.
 * @typedef {(path: string, row: Row) => (() => void) | null} Linker
 *
 * What the reader chose, which outlasts a change of the rows.
 * @typedef {{sortKey?: string, descending?: boolean}} Order
 * @typedef {{linker: Linker, path: string, order: Order}} Context
 */

const FIRST_ROWS = 12;
const MORE_ROWS = 200;
/** Besides the names of rows. */
const COPIED = ["caller", "function", "option", "detail"];

/** @type {WeakMap<Element, Grid>} */
const gridOfRoot = new WeakMap();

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
    const repeated = column.key === "module" && cell === row.name;
    if (typeof cell === "string" && !repeated && meaningOfName(cell))
        made.dataset.meaning = meaningOfName(cell);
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
        /** @type {Map<Row, HTMLElement[]>} kept, with whatever is open within them */
        this.inner = new Map();
        const [first] = list.rows;
        const hasLists = first && innerColumns(columns, first).some(({ type }) => type === "list");
        if (first && (this.childrenKey || (hasLists && !context.path.includes("/"))))
            this.openChain(first);
        this.table = element("table");
        this.root = element("div", "grid", ...scrollerElements(this.table), element("p"));
        gridOfRoot.set(this.root, this);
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
        const scrolled = [...this.root.querySelectorAll(".scroller")].map((scroller) => ({
            scroller,
            left: scroller.scrollLeft,
        }));
        this.table.replaceChildren(head, body);
        this.root.lastElementChild?.replaceWith(this.footer());
        for (const { scroller, left } of scrolled) scroller.scrollLeft = left;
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
        made.title = meaningOfColumn(this.context.path, column);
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

        const inner = this.inner.get(row) ?? innerElements(this.columns, row, this.context);
        this.inner.set(row, inner);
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
        const text = made.textContent;
        if (!text || (column.prose && !COPIED.includes(column.key))) return made;
        const action = this.context.linker(`${this.context.path}/${column.key}`, row);
        if (action) made.replaceChildren(link(text, action));
        if (isFigure(column)) return made;
        if (action || column === this.nameColumn || COPIED.includes(column.key))
            made.append(copyButton(text));
        if (column === this.nameColumn) made.style.setProperty("--depth", String(depth));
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

    /** @param {(row: Row) => boolean} wanted */
    show(wanted) {
        const rows = this.sorted(this.list.rows);
        const place = rows.findIndex(wanted);
        if (place < 0) return this.root.scrollIntoView();
        this.limit = Math.max(this.limit, place + 1);
        this.open.add(rows[place]);
        this.draw();
        const line = this.table.querySelectorAll(":scope > tbody > .row")[place];
        line.classList.add("marked");
        line.scrollIntoView();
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
 * @param {Partial<Context>} given
 */
export function tableElement({ columns, record, list }, given = {}) {
    const context = { linker: () => null, path: "", order: {}, ...given };
    if (!record) return new Grid(columns, list, context).root;
    const [row] = list.rows;
    const figures = gridColumns(columns, list.rows).map((column) => {
        const title = meaningOfColumn(context.path, column);
        const term = Object.assign(element("dt", "", column.title), { title });
        return element("div", "", term, cellElement("dd", column, row));
    });
    const lists = element("div", "lists", ...innerElements(columns, row, context));
    return element("div", "record", element("dl", "", ...figures), lists);
}

/**
 * Opens a row of a section's table, and scrolls to it.
 * @param {string} section a selector
 * @param {(row: Row) => boolean} wanted
 */
export function showRow(section, wanted) {
    const root = document.querySelector(`${section} .grid`);
    if (root) gridOfRoot.get(root)?.show(wanted);
}

/** Shows each table that tl_html_list wrote, in the place of its data. */
export function placeTables() {
    for (const block of document.querySelectorAll('script[data-name="table"]'))
        block.replaceWith(tableElement(readTable(JSON.parse(block.textContent))));
}
