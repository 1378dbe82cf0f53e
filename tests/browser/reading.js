// Reading a page as its user does: the tables' cells, and places and colours on the timeline.
import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { drawn, threadlane } from "./harness.js";

/** @import { Page } from "playwright-core" */
/** @typedef {{cells: Record<string, number | string>, lists: Record<string, ShownRow[]>}} ShownRow */

/** The demo, recorded once, so that what is on the screen is the same in every run. */
export const BANK = fileURLToPath(new URL("../../fixtures/recordings/version-1", import.meta.url));

/** @param {string[]} args */
export const report = (...args) => JSON.parse(threadlane("report", "--format", "json", ...args));

/**
 * A view's rows, or its record as one row, with the lists that are open beneath them.
 * @param {Page} page
 * @param {string} key
 */
export const shownRows = (page, key) =>
    page.locator(`#view-${key}`).evaluate((section) => {
        /** @type {(parent: Element | null, selector: string) => HTMLElement[]} */
        const all = (parent, selector) =>
            [...(parent?.querySelectorAll(selector) ?? [])].filter((e) => e instanceof HTMLElement);
        /** @type {(cells: HTMLElement[], lists: HTMLElement[]) => ShownRow} */
        const readRow = (cells, lists) => ({
            cells: Object.fromEntries(
                cells.map(({ dataset, textContent }) => [
                    dataset.key,
                    dataset.value ? Number(dataset.value) : textContent,
                ]),
            ),
            lists: Object.fromEntries(lists.map((list) => [list.dataset.key, readGrid(list)])),
        });
        /** @type {(parent: Element) => ShownRow[]} */
        const readGrid = (parent) =>
            all(parent.querySelector("tbody"), ":scope > .row").map((line) =>
                readRow(
                    all(line, "[data-key]"),
                    all(line.nextElementSibling, ":scope > td > .beneath > .inner:has(.grid)"),
                ),
            );
        if (!section.querySelector(".record")) return readGrid(section);
        return [readRow(all(section, "dd"), all(section, ".lists > .inner"))];
    });

/**
 * @param {Page} page
 * @param {number} from
 * @param {number} to
 */
export async function typeRange(page, from, to) {
    await page.fill("[name=from]", `${from}ns`);
    await page.fill("[name=to]", `${to}ns`);
    await page.keyboard.press("Enter");
}

/** @param {Page} page */
export async function selectedRange(page) {
    const read = async (/** @type {string} */ name) =>
        Math.round(parseFloat(await page.inputValue(`[name=${name}]`)) * 1e9);
    return { from: await read("from"), to: await read("to") };
}

/** @param {Page} page */
export const viewOf = (page) =>
    page
        .locator("#span")
        .evaluate(({ dataset }) => ({ from: Number(dataset.from), to: Number(dataset.to) }));

/**
 * The point at an instant, halfway up the lane whose label holds some text.
 * @param {Page} page
 * @param {string | number} label
 * @param {number} time
 */
export async function pointAt(page, label, time) {
    await drawn(page);
    const lane = await page
        .locator("div.label", { hasText: String(label) })
        .first()
        .boundingBox();
    const [plot, { from, to }] = [await page.locator("#plot").boundingBox(), await viewOf(page)];
    assert(lane && plot);
    return { x: plot.x + ((time - from) / (to - from)) * plot.width, y: lane.y + lane.height / 2 };
}

/**
 * The colours of a column of the plot's pixels, `reach` above and below a point, as 0xRRGGBB.
 * @param {Page} page
 * @param {{x: number, y: number}} point
 */
export async function colorsAt(page, point, reach = 0) {
    await drawn(page);
    return page.locator("#plot").evaluate(
        (canvas, { x, y, rows }) => {
            const { left, top } = canvas.getBoundingClientRect();
            const context = /** @type {HTMLCanvasElement} */ (canvas).getContext("2d");
            const data =
                context?.getImageData(x - left, y - top - rows, 1, 2 * rows || 1).data ?? [];
            return Array.from(
                { length: data.length / 4 },
                (_, i) => (data[4 * i] << 16) | (data[4 * i + 1] << 8) | data[4 * i + 2],
            );
        },
        { ...point, rows: reach },
    );
}

/**
 * Fails unless all of an element is in the window, with nothing over it.
 * @param {import("playwright-core").Locator} locator
 */
export async function assertInSight(locator) {
    await drawn(locator.page());
    const hidden = await locator.evaluate((target) => {
        const { left, right, top, bottom } = target.getClientRects()[0];
        const corners = [left + 2, right - 2].flatMap((x) =>
            [top + 2, bottom - 2].map((y) => [x, y]),
        );
        return corners
            .filter(([x, y]) => !target.contains(document.elementFromPoint(x, y)))
            .map(([x, y]) => `${x},${y} shows ${document.elementFromPoint(x, y)?.tagName}`);
    });
    assert.equal(hidden.join("; "), "", `${locator} is not in sight: ${hidden}`);
}

/**
 * The label of a thread's lane.
 * @param {Page} page
 * @param {number} tid
 */
export const laneOf = (page, tid) =>
    page.locator("div.label", { has: page.getByText(String(tid), { exact: true }) });
