// Whole tasks on the demo, with real clicks and keys, in a laptop's window and in a narrow one.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { dirname } from "node:path";
import { test } from "node:test";
import { drawn, make, open, THREADLANE } from "./harness.js";
import { assertInSight, BANK, laneOf, pointAt, report, selectedRange } from "./reading.js";
import { typeRange, viewOf } from "./reading.js";

/** @import { Browser, Page } from "playwright-core" */
/** @typedef {(page: Page) => Promise<void>} Task */
/** @typedef {{tid: number, start_ns: number, wait_ns: number}} Wait */

const path = make("render", ".html", BANK);
const { recording, threads } = report(BANK);
const length = recording.duration_ns;
const auditor = threads.find((/** @type {any} */ thread) => thread.name === "auditor");
/** @type {(...range: string[]) => Wait[]} */
const lockWaits = (...range) =>
    report(BANK, "--view", "events", "--lock", "ledger_lock", ...range).events;
const waits = lockWaits();
const [lowest] = waits.filter(({ tid }) => tid === auditor.tid + 3);

/**
 * The wait is selected, and it, its holder's lane and its holder's line are all in sight.
 * @param {Page} page
 * @param {Wait} wait
 */
async function assertExplained(page, wait) {
    assert.match(
        await page.innerText("#details"),
        new RegExp(`${wait.tid} waited.*From ${(wait.start_ns / 1e9).toFixed(6)}`, "s"),
    );
    await assertInSight(page.locator("#details h2"));
    await assertInSight(page.locator("#details .cause b", { hasText: "audit_ledger (bank.c:65)" }));
    await assertInSight(laneOf(page, wait.tid));
    await assertInSight(laneOf(page, auditor.tid));
}

/**
 * By the mouse alone, since the driver's own click may scroll the page first.
 * @param {Page} page
 * @param {string} name of a button or link in the bar
 */
async function press(page, name) {
    const box = await page.locator("nav").getByText(name, { exact: true }).boundingBox();
    assert(box);
    await page.mouse.click(box.x + box.width / 2, box.y + box.height / 2);
}

/**
 * Firefox's driver counts each click as a first one, so there the second is made by a script.
 * @param {Page} page
 * @param {{x: number, y: number}} point
 */
async function doubleClick(page, { x, y }) {
    if (page.context().browser()?.browserType().name() !== "firefox")
        return page.mouse.dblclick(x, y);
    await page.mouse.click(x, y);
    await page.evaluate(
        (at) => {
            const second = new MouseEvent("click", { ...at, detail: 2, bubbles: true });
            document.elementFromPoint(at.clientX, at.clientY)?.dispatchEvent(second);
        },
        { clientX: x, clientY: y },
    );
}

/** @type {Task} */
async function stepThroughWaits(page) {
    const box = await page.locator("#next").boundingBox();
    assert(box);
    for (const wait of waits.slice(0, 2)) {
        await page.mouse.click(box.x + box.width / 2, box.y + box.height / 2);
        await assertExplained(page, wait);
    }
    await page.locator("#details .body").evaluate((body) => (body.scrollTop = 100));
    await page.focus("#family");
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("n");
    await assertExplained(page, waits[2]);
    assert.equal(await page.textContent("#family :checked"), "ledger_lock");
    assert.equal(await page.locator("#details .body").evaluate((body) => body.scrollTop), 0);

    await typeRange(page, 1.8e9, 2e9);
    const { from, to } = await viewOf(page);
    assert(from <= 1.8e9 && to >= 2e9 && to - from < length / 4, "a typed range comes into view");
    await page.keyboard.press("n");
    await assertExplained(page, lockWaits("--from", "1.8s", "--to", "2s")[0]);
}

/** @type {Task} */
async function clickLowestLane(page) {
    await laneOf(page, lowest.tid).evaluate((label) => label.scrollIntoView({ block: "end" }));
    const { x, y } = await pointAt(page, lowest.tid, lowest.start_ns + lowest.wait_ns / 2);
    await doubleClick(page, { x, y });
    await assertExplained(page, lowest);
    const view = await viewOf(page);
    assert(Math.abs((view.to - view.from) / length - 1 / 4) < 0.01, "a double click zooms");

    const inTime = [...waits].sort((a, b) => a.start_ns - b.start_ns);
    await page.keyboard.press(".");
    await assertExplained(page, inTime[inTime.indexOf(lowest) + 1]);
    await page.keyboard.press(",");
    await assertExplained(page, lowest);
    assert.deepEqual(await viewOf(page), view);

    await page.keyboard.press("r");
    const range = await selectedRange(page);
    await doubleClick(page, { x, y: Number((await page.locator("#axis").boundingBox())?.y) + 20 });
    assert.deepEqual(await selectedRange(page), range);
    assert((await viewOf(page)).from > view.from);
}

/** @type {Task} */
async function keepThePlace(page) {
    await page.getByText(/(Dark|Light) theme/).click();
    const theme = await page.getAttribute("html", "data-theme");
    await page.click("button.label >> text=Utilization");
    await typeRange(page, 0.5e9, 1e9);
    await press(page, "Longest wait");
    await drawn(page);
    const [view, title] = [await viewOf(page), await page.textContent("#details h2")];
    await press(page, "Locks");
    await assertInSight(page.locator("#view-locks h2"));
    await page.reload();
    await page.waitForSelector("body[data-ready]");

    await assertInSight(page.locator("#view-locks h2"));
    assert.deepEqual(await selectedRange(page), { from: 0.5e9, to: 1e9 });
    assert.equal(await page.textContent("#details h2"), title);
    assert.equal(await page.getAttribute("html", "data-theme"), theme);
    assert.equal(await page.locator("#labels >> text=cores in use").count(), 0);
    assert(Math.abs((await viewOf(page)).from - view.from) <= 1);

    await page.evaluate(() => history.back());
    await page.waitForFunction(() => !location.hash.includes("view-locks"));
    await assertInSight(page.locator("#details h2"));
    await page.evaluate(() => history.back());
    await page.waitForSelector("#details", { state: "hidden" });
    assert.deepEqual(await selectedRange(page), { from: 0.5e9, to: 1e9 });
    await page.evaluate(() => history.forward());
    await page.waitForSelector("#details");
}

/** @type {Task} */
async function search(page) {
    await page.keyboard.press("/");
    await page.keyboard.type("audit");
    assert.equal(await page.innerText("#found"), "1 thread, 1 join, 2 functions");
    await page.keyboard.press("Enter");
    await assertInSight(laneOf(page, auditor.tid));
    assert.equal(await laneOf(page, lowest.tid).count(), 0);
    await page.fill("#search", "bank.c");
    assert.equal(await page.innerText("#found"), "1 source file");
    await page.fill("#search", "LEDGER");
    await page.keyboard.press("Enter");
    assert.equal(await page.innerText("#found"), "1 of 2: lock ledger_lock");
    await page.keyboard.press("Enter");
    assert.equal(await page.innerText("#found"), "2 of 2: function audit_ledger");
    await assertExplained(page, waits[0]);
    assert.match(await page.innerText("#details .match"), /^audit_ledger/);

    await page.fill("#search", "auditor");
    await page.keyboard.press("Escape");
    assert.equal(await page.inputValue("#search"), "");
    assert.equal(await page.locator("div.label", { hasText: "teller" }).count(), 3);
    assert.equal(await page.locator(".match").count(), 0);
}

/** @param {import("playwright-core").Locator} table */
const cutFigures = (table) =>
    table.evaluate((scroller) => {
        const { left, right } = scroller.getBoundingClientRect();
        return [...scroller.querySelectorAll(":scope > table > tbody > .row > .figure")]
            .filter((cell) => getComputedStyle(cell).color !== "rgba(0, 0, 0, 0)")
            .filter(
                (cell) =>
                    cell.getBoundingClientRect().left < left - 1 ||
                    cell.getBoundingClientRect().right > right + 1,
            )
            .map((cell) => cell.textContent);
    });

/** @type {Task} */
async function readTheLocks(page) {
    const table = page.locator("#view-locks .scroller").first();
    await page.keyboard.press("w");
    await press(page, "Locks");
    await assertInSight(page.locator("#view-locks .more button", { hasText: "→" }).first());
    assert.deepEqual(await cutFigures(table), []);
    const view = await viewOf(page);
    await table.focus();
    await page.keyboard.press("ArrowRight");
    await page.waitForSelector("#view-locks .more button:has-text('←'):visible");
    await drawn(page);
    assert.deepEqual(await cutFigures(table), []);
    assert.deepEqual(await viewOf(page), view);

    await page.locator("#view-locks [data-key=holders] .disclosure").first().click();
    await page.locator("#view-locks th >> text=Total wait").click();
    assert.match(await page.innerText("#view-locks .stack"), /audit_ledger/, "stacks stay open");
    assert.match(
        String(await page.getAttribute("#view-locks th:has-text('Hand-off')", "title")),
        /lock was free/,
    );
}

/** @type {Task} */
async function copyACommand(page) {
    await typeRange(page, 1e9, 1.5e9);
    await page.click("#view-critical_path .scope .copy");
    await page.waitForSelector(".copy[data-done]");
    await page.focus("#search");
    await page.keyboard.press("Control+v");
    const command = await page.inputValue("#search");
    assert.equal(command, await page.innerText("#view-critical_path .scope code"));
    const env = { ...process.env, PATH: `${dirname(THREADLANE)}:${process.env.PATH}` };
    const output = execFileSync("sh", ["-c", `${command} --format json`], {
        cwd: "/",
        env,
        encoding: "utf8",
    });
    assert.equal(JSON.parse(output).critical_path.length_ns, 0.5e9);
}

/** @type {Task} */
async function copyAnOption(page) {
    await press(page, "Best changes");
    const best = page.locator("#predictions .row").first();
    await assertInSight(best.locator("[data-key=then]"));
    await best.locator("[data-key=option] .copy").click();
    await page.waitForSelector(".copy[data-done]");
    await page.focus("#search");
    await page.keyboard.press("Control+v");
    assert.equal(await page.inputValue("#search"), "--without-lock ledger_lock");
}

/** @type {[string, Task, number[]][]} what it shows, and the widths of the window */
const TASKS = [
    ["stepping through the longest waits keeps each in sight", stepThroughWaits, [1366, 800]],
    [
        "a double click on the lowest lane zooms, and keys go on from there",
        clickLowestLane,
        [1366, 800],
    ],
    ["a reload keeps the place, and Back undoes each jump", keepThePlace, [800]],
    ["one search finds threads, locks, functions and files", search, [1366]],
    ["a wide table shows whole figures, and takes the arrow keys", readTheLocks, [800]],
    ["an offered command is copied, and runs", copyACommand, [1366]],
    ["the best change is read to its end, and its option copied", copyAnOption, [800]],
];

/** @param {Browser} browser */
export async function testTasks(browser) {
    const { page, close } = await open(browser, path);
    const address = page.url().split("#")[0];
    for (const [title, task, widths] of TASKS)
        for (const width of widths)
            await test(`${browser.browserType().name()}, ${width} px: ${title}`, async () => {
                await page.setViewportSize({ width, height: 768 });
                await page.goto(address);
                await page.waitForSelector("body[data-ready]");
                await task(page);
            });
    await close();
}
