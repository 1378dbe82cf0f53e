// The page of `diff`.
import assert from "node:assert/strict";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fixture, make, open, scratch, threadlane } from "./harness.js";
import { assertInSight, BANK, colorsAt, laneOf, pointAt, report, typeRange } from "./reading.js";

/** @import { Browser, Page } from "playwright-core" */

const TRACK = 0x1c2027;

/**
 * Whether each run's main thread is alive nine tenths of the way across the view.
 * @param {Page} page
 */
async function aliveAtRight(page) {
    const plot = await page.locator("#plot").boundingBox();
    const alive = [];
    for (const label of await page.locator("div.label", { hasText: "(main)" }).all()) {
        const lane = await label.boundingBox();
        assert(plot && lane);
        const [color] = await colorsAt(page, { x: plot.x + 0.9 * plot.width + 3, y: lane.y + 22 });
        alive.push(color !== TRACK);
    }
    return alive;
}

/** @param {Page} page */
async function testSorting(page) {
    await test("intervals sort by value", async () => {
        const table = page.locator(".grid", { has: page.locator("td >> text=running") }).first();
        await table.locator("th >> text=Interval").click();
        /** @type {Record<string, number>} */
        const units = { ns: 1, µs: 1e3, ms: 1e6, s: 1e9 };
        const read = (/** @type {string} */ end) =>
            parseFloat(end) * (units[end.split(" ")[1]] ?? 1);
        const texts = await table.locator("td[data-key=interval]").allTextContents();
        const intervals = texts.filter(Boolean).map((text) => text.split(" to ").map(read));
        assert(intervals.length > 3);
        for (const [i, [low]] of intervals.entries())
            assert(
                intervals.slice(i).every(([, high]) => high >= low - Math.abs(low) / 100),
                String(texts),
            );
    });
}

async function testWording() {
    await test("a filtered comparison says so, and claims nothing of a length that was chosen", () => {
        const ranged = [BANK, BANK, "--from", "0.5s", "--to", "1s"];
        for (const format of ["text", "markdown", "json"]) {
            const output = threadlane("diff", ...ranged, "--format", format);
            assert.match(output, /Filtered by --from 0.5s --to 1s\. No change: lock wait is about/);
            assert.doesNotMatch(output, /wall time/i);
        }
        const { message } = JSON.parse(
            threadlane("diff", BANK, BANK, "--thread", "tel*", "--format", "json"),
        );
        assert.match(message, /^Filtered by --thread 'tel\*'\. .*wall time of the whole program/);
    });

    await test("markdown links to the picture", () => {
        const picture = join(scratch, "both (1).png");
        assert.match(
            threadlane("diff", BANK, BANK, "--format", "markdown", "-o", picture),
            /^!\[Both timelines\]\(\/\S*both%20%281%29.png\)$/m,
        );
    });
}

/** @param {Browser} browser */
export async function testComparison(browser) {
    const before = join(scratch, "before");
    mkdirSync(before);
    for (const name of ["1", "2"]) symlinkSync(BANK, join(before, name));
    const after = make(
        "record",
        "",
        "--repeat",
        "2",
        "--duration",
        "0.3s",
        "--",
        fixture("bank"),
        "--fixed",
    );
    const { page, close } = await open(
        browser,
        make("diff", ".html", before, after, "--top", "all"),
        { colorScheme: "dark" },
    );
    const [longest] = report(BANK, "--view", "events", "--lock", "ledger_lock").events;

    await test("both runs stand on one axis, zoom together and explain their waits", async () => {
        await page.click("#contents >> text=Timelines");
        assert.match(await page.innerText("#labels"), /Before: bank.*auditor.*After: bank/s);
        assert.match(await page.innerText("#legend"), /before:.*lock\s+5.46 s.*after:/s);
        assert.deepEqual(await aliveAtRight(page), [true, false]);
        const { x, y } = await pointAt(page, "(main)", 5e6);
        await page.mouse.move(x, y);
        for (let i = 0; i < 8; i++) await page.keyboard.press("w");
        assert.deepEqual(await aliveAtRight(page), [true, true]);
        await typeRange(page, 0.6e9, 0.8e9);
        await page.click("#next");
        assert.match(
            await page.innerText("#details"),
            new RegExp(`${longest.tid} waited.*audit_ledger`, "s"),
        );
        await assertInSight(laneOf(page, longest.tid));
    });

    await testSorting(page);

    await test("a change is rounded only where it is shown", async () => {
        const [from, to, change] = await page
            .locator("tr", { hasText: "Wall time" })
            .locator("[data-value]")
            .evaluateAll((cells) => cells.map(({ dataset }) => Number(dataset.value)));
        assert(Math.abs(change - (to / from - 1)) < 1e-6, `${from} to ${to} is not ${change}`);
    });

    await test("it has all that the text has, and its picture follows the theme", async () => {
        const text = threadlane("diff", before, after, "--top", "all", "--format", "markdown");
        const headings = [...text.matchAll(/^## (.*)$/gm)].map(([, title]) =>
            title.replaceAll("\\", ""),
        );
        assert.deepEqual(await page.locator("body > h2").allTextContents(), headings.slice(1));
        const lacking = /^Not compared.*$/m.exec(text)?.[0];
        assert.equal(
            (await page.locator("p", { hasText: "Not compared" }).allTextContents())[0],
            lacking,
        );
        const paper = await page
            .locator("figure svg > rect")
            .evaluate((rect) => getComputedStyle(rect).fill);
        assert.equal(paper, "rgb(20, 23, 28)");
    });
    await close();
    await testWording();
}
