// Tables as render/html/tables.c writes them, and their cells as text.
import * as units from "#page/units.js";

/**
 * @typedef {object} Column
 * @property {string} key as CSV spells it: "states.lock"
 * @property {string} title
 * @property {string} type
 * @property {boolean} [hidden] for programs only
 * @property {boolean} [sparse] not shown while every row has 0 or nothing
 * @property {boolean} [bar]
 * @property {boolean} [prose]
 * @property {Column[]} [columns] of a list
 *
 * @typedef {{count: number, rows: Row[]}} List `count` exceeds the rows where they were cut short
 * @typedef {number | string | List | null} Cell null where nothing was measured
 * @typedef {{[key: string]: Cell | undefined}} Row
 * @typedef {{columns: Column[], record: boolean, list: List}} Table
 *
 * @typedef {{count: number, rows: (number | string | StoredList | null)[][]}} StoredList
 * @typedef {StoredList & {columns: Column[], record: boolean}} StoredTable
 */

/**
 * @param {StoredList} stored
 * @param {Column[]} columns
 * @returns {List}
 */
function readList(stored, columns) {
    const rows = stored.rows.map((cells) => {
        /** @type {Row} */
        const row = {};
        cells.forEach((cell, i) => {
            const nested = cell !== null && typeof cell === "object";
            row[columns[i].key] = nested ? readList(cell, columns[i].columns ?? columns) : cell;
        });
        return row;
    });
    return { count: stored.count, rows };
}

/**
 * @param {StoredTable} stored
 * @returns {Table}
 */
export function readTable(stored) {
    const { columns, record } = stored;
    return { columns, record, list: readList(stored, columns) };
}

/** @param {Row[]} rows */
export const listOf = (rows) => ({ count: rows.length, rows });

/** @param {Cell | undefined} cell */
export const asList = (cell) => (cell && typeof cell === "object" ? cell : listOf([]));

/** @type {Record<string, (value: number) => string>} */
const FIGURES = {
    id: String,
    count: units.count,
    duration: units.duration,
    instant: units.instant,
    bytes: units.bytes,
    share: units.percent,
    number: (value) => value.toFixed(2),
    boolean: (value) => (value ? "yes" : "no"),
};

/** @param {Column} column */
export const isFigure = (column) => column.type in FIGURES;

/**
 * @param {Column} column
 * @param {Cell | undefined} cell
 */
export function cellText(column, cell) {
    if (typeof cell === "number") return FIGURES[column.type](cell);
    if (typeof cell === "string") return cell;
    return isFigure(column) ? "–" : "";
}

/**
 * The columns that stand side by side. One that no row has, not even as null, is left out.
 * @param {Column[]} columns
 * @param {Row[]} rows
 */
export function gridColumns(columns, rows) {
    const tree = columns.some((column) => column.type === "children");
    return columns.filter(
        (column) =>
            !column.hidden &&
            (isFigure(column) || column.type === "text") &&
            rows.some((row) =>
                column.sparse && !tree ? row[column.key] : row[column.key] !== undefined,
            ),
    );
}

/**
 * The stacks and lists that a row has to show beneath itself.
 * @param {Column[]} columns
 * @param {Row} row
 */
export function innerColumns(columns, row) {
    return columns.filter((column) => {
        if (column.hidden) return false;
        if (column.type === "stack") return typeof row[column.key] === "number";
        return column.type === "list" && asList(row[column.key]).count > (column.sparse ? 1 : 0);
    });
}

/**
 * Absent cells come last either way. Text that holds figures has its value in a cell KEY_order.
 * @param {Row[]} rows
 * @param {string} key
 * @param {boolean} descending
 */
export function sortedRows(rows, key, descending) {
    const { compare } = new Intl.Collator("en", { numeric: true });
    return [...rows].sort((first, second) => {
        const [a, b] = [first, second].map((row) => row[`${key}_order`] ?? row[key] ?? null);
        if (a === null || b === null) return Number(a === null) - Number(b === null);
        const order = typeof a === "string" ? compare(a, String(b)) : Number(a) - Number(b);
        return descending ? -order : order;
    });
}
