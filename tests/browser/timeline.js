// The timeline, by mouse and keyboard.
import assert from "node:assert/strict";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { make, open, scratch } from "./harness.js";
import { BANK, colorsAt, pointAt, report, selectedRange, viewOf } from "./reading.js";

/** @import { Browser, Page } from "playwright-core" */

const [LOCK, PATH, ACCENT] = [0xc4202b, 0xc2178c, 0x123f9c];

const { recording, threads } = report(BANK);
const { events } = report(BANK, "--view", "events");
const [wait] = events.filter((/** @type {any} */ event) => event.object === "ledger_lock");
const auditor = threads.find((/** @type {any} */ thread) => thread.name === "auditor");
const length = recording.duration_ns;
/** Within the longest lock wait, and clear of its caption. */
const waiting = wait.start_ns + wait.wait_ns * 0.9;

/**
 * @param {number} actual
 * @param {number} expected
 */
const assertNear = (actual, expected) =>
    assert(Math.abs(actual - expected) < length / 200, `${actual} is not near ${expected}`);

/**
 * @param {Page} page
 * @param {{x: number, y: number}} from
 * @param {{x: number}} to
 */
async function drag(page, from, to) {
    await page.mouse.move(from.x, from.y);
    await page.mouse.down();
    await page.mouse.move(to.x, from.y, { steps: 2 });
    await page.mouse.up();
}

/** @param {Page} page */
async function testMoving(page) {
    await test("the wheel zooms at the pointer, and dragging pans", async () => {
        const point = await pointAt(page, wait.tid, length / 4);
        await page.mouse.move(point.x, point.y);
        await page.keyboard.down("Control");
        await page.mouse.wheel(0, -200);
        await page.keyboard.up("Control");
        await page.waitForSelector('#span:not([data-from="0"])');
        assert(Math.abs((await pointAt(page, wait.tid, length / 4)).x - point.x) < 2);
        const before = await viewOf(page);
        assert(before.to - before.from < length / 2);
        await drag(page, point, await pointAt(page, wait.tid, length / 5));
        assertNear((await viewOf(page)).from - before.from, length / 20);
    });

    await test("keys zoom and pan, and never leave the recording", async () => {
        await page.mouse.move(0, 0);
        for (const key of ["0", "w", "w", "d"]) await page.keyboard.press(key);
        const { from, to } = await viewOf(page);
        assertNear(to - from, length / 1.6 ** 2);
        assertNear((from + to) / 2, length / 2 + 0.15 * (to - from));
        for (const key of "sss") await page.keyboard.press(key);
        assert.deepEqual(await viewOf(page), { from: 0, to: length });
    });

    await test("dragging with Shift selects a range, and Escape drops it", async () => {
        await page.keyboard.down("Shift");
        await drag(
            page,
            await pointAt(page, wait.tid, length * 0.7),
            await pointAt(page, wait.tid, length * 0.3),
        );
        await page.keyboard.up("Shift");
        const { from, to } = await selectedRange(page);
        assertNear(from, length * 0.3);
        assertNear(to, length * 0.7);
        await page.keyboard.press("Escape");
        assert.deepEqual(await selectedRange(page), { from: 0, to: length });
    });
}

/** @param {Page} page */
async function testExplaining(page) {
    await test("hovering explains a wait; a click shows both stacks and the connector", async () => {
        const point = await pointAt(page, wait.tid, waiting);
        await page.mouse.move(point.x, point.y);
        assert.match(
            await page.innerText("#tooltip"),
            /teller.*off its core for a lock.*ledger_lock.*post_payment/s,
        );
        await page.mouse.click(point.x, point.y);
        const [waiter, holder] = await page.locator("#details .party").allInnerTexts();
        assert.match(waiter, new RegExp(`Waiter teller ${wait.tid}.*post_payment .*bank.c:`, "s"));
        assert.match(
            holder,
            new RegExp(`Held by auditor ${auditor.tid}.*audit_ledger .*bank.c:`, "s"),
        );

        await page.keyboard.press("f");
        const end = await pointAt(page, auditor.tid, wait.end_ns);
        const gap = { ...end, y: end.y + (point.y > end.y ? 13 : -13) };
        const beside = [];
        for (let x = -12; x <= 2; x++)
            beside.push(...(await colorsAt(page, { ...gap, x: gap.x + x })));
        assert(beside.includes(ACCENT));
        for (const key of ["Escape", "0"]) await page.keyboard.press(key);
        assert(await page.isHidden("#details"));
    });

    await test("selecting a lock in its table leaves only its waits in full colour", async () => {
        const colors = async (/** @type {number} */ tid) =>
            colorsAt(page, await pointAt(page, tid, waiting), 7);
        const before = await colors(auditor.tid);
        await page.click("#view-locks .link >> text=ledger_lock");
        assert((await colors(auditor.tid)).every((color) => !before.includes(color)));
        assert((await colors(wait.tid)).includes(LOCK));
        await page.keyboard.press("n");
        assert.match(await page.innerText("#details h2"), new RegExp(`teller ${wait.tid} waited`));
        for (const key of ["Escape", "Escape", "0"]) await page.keyboard.press(key);
    });

    await test("the critical path runs under the holder, not the waiter, and has a key", async () => {
        const underlined = async (/** @type {number} */ tid) =>
            (await colorsAt(page, await pointAt(page, tid, waiting), 14)).slice(-4).includes(PATH);
        assert(!(await underlined(auditor.tid)));
        await page.click("#path");
        assert((await underlined(auditor.tid)) && !(await underlined(wait.tid)));
        assert.match(await page.innerText("#key"), /critical path/);
        await page.click("#path");
    });
}

/** @param {Page} page */
async function testLanes(page) {
    const lanes = (/** @type {string} */ name) =>
        page.locator("div.label", { hasText: name }).count();

    await test("a search keeps the threads that match", async () => {
        await page.keyboard.press("/");
        await page.keyboard.type("AUDIT");
        assert.deepEqual([await lanes("auditor"), await lanes("teller")], [1, 0]);
        await page.fill("#search", "");
        assert.equal(await lanes("teller"), 3);
    });

    await test("a process folds into one lane, and a thread's link unfolds it", async () => {
        await page.click("button.label >> text=process");
        assert.equal(await lanes("teller"), 0);
        await page.click("#view-threads .link >> text=auditor");
        assert.match(await page.innerText(".label.marked"), /auditor/);
    });

    await test("a reload restores the view and the highlighted lock", async () => {
        await page.selectOption("#family", "ledger_lock");
        await page.click("#zoom-in");
        await page.waitForURL(/view=[1-9].*highlight=/);
        await page.reload();
        await page.waitForSelector("body[data-ready]");
        assertNear((await viewOf(page)).from, length / 4);
        assert.equal(await page.innerText("#family :checked"), "ledger_lock");
        for (const key of ["Escape", "0"]) await page.keyboard.press(key);
    });

    await test("the theme follows the system until it is chosen", async () => {
        const paper = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
        await page.emulateMedia({ colorScheme: "dark" });
        await page.waitForSelector("[data-theme=dark]");
        assert.equal(await paper(), "rgb(20, 23, 28)");
        assert.deepEqual(await colorsAt(page, await pointAt(page, wait.tid, waiting)), [0xe5404a]);
        await page.click("text=Light theme");
        assert.equal(await paper(), "rgb(255, 255, 255)");
    });
}

/** @param {Browser} browser */
async function testTimeOfDay(browser) {
    await test("a range is typed and shown as times of day, also across midnight", async () => {
        const dated = join(scratch, "dated");
        const manifest = JSON.parse(readFileSync(join(BANK, "manifest.json"), "utf8"));
        cpSync(BANK, dated, { recursive: true });
        manifest.started_at = "2025-06-03T23:59:59.900000+02:00";
        writeFileSync(join(dated, "manifest.json"), JSON.stringify(manifest));
        const { page, close } = await open(browser, make("render", ".html", dated));
        assert.match(await page.innerText("#span"), /from 23:59:59\.900$/);
        await page.fill("[name=from]", "23:59:59,95");
        await page.fill("[name=to]", "0:00:00.125");
        await page.keyboard.press("Enter");
        assert.deepEqual(await selectedRange(page), { from: 50e6, to: 225e6 });
        await close();
    });
}

/** @param {Browser} browser */
export async function testTimeline(browser) {
    const { page, close } = await open(browser, make("render", ".html", BANK));
    await testMoving(page);
    await testExplaining(page);
    await testLanes(page);
    await close();
    await testTimeOfDay(browser);
}
