// The file itself: what names can and cannot do in it, and what is left when it cannot be written.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fixture, make, open, scratch, THREADLANE } from "./harness.js";
import { BANK, pointAt, report } from "./reading.js";

const NAMES = [
    '</script><b>&"',
    "<!--<script>",
    "<img src=x>",
    "工作线程",
    "cut\ufffd",
    "\\x1b[31mred",
];

/** @param {import("playwright-core").Browser} browser */
async function testOddNames(browser) {
    const argument = "</title></h1><img src=x>";
    const recording = make("record", "", "--", fixture("odd_names"), argument);
    const { events } = report(recording, "--view", "events");
    const { page, close } = await open(browser, make("render", ".html", recording));

    await test("names stay text in the title, labels, tables, tooltips and details", async () => {
        assert((await page.title()).includes(argument));
        assert((await page.innerText("h1")).includes(argument));
        for (const where of ["#labels", "#view-threads"]) {
            const text = await page.innerText(where);
            for (const name of NAMES) assert(text.includes(name), `${name} in ${where}`);
        }
        const wait = events.find((/** @type {any} */ event) => event.thread === NAMES[2]);
        const point = await pointAt(page, NAMES[2], wait.start_ns + wait.wait_ns / 2);
        await page.mouse.click(point.x, point.y);
        assert((await page.innerText("#tooltip")).includes(NAMES[2]));
        assert((await page.innerText("#details")).includes(NAMES[2]));
        assert.equal(await page.locator("img").count(), 0);
    });

    await test("asynchronous I/O is a span under its thread", async () => {
        const main = events.filter((/** @type {any} */ event) => event.thread === "odd_names");
        const sleep = main.find((/** @type {any} */ event) => event.kind === "sleep");
        await page.keyboard.press("Escape");
        const point = await pointAt(page, "async I/O", sleep.start_ns + sleep.wait_ns / 2);
        await page.mouse.click(point.x, point.y);
        assert.match(await page.innerText("#details"), /pipe.*Begun by odd_names.*read_late_byte/s);
    });
    await close();
}

/** @param {import("playwright-core").Browser} browser */
export async function testFiles(browser) {
    await testOddNames(browser);

    await test("a failure leaves the earlier page as it was, and nothing beside it", () => {
        const folder = join(scratch, "kept");
        const path = join(folder, "run.html");
        mkdirSync(folder);
        writeFileSync(path, "earlier");
        const smallFiles = ["sh", "-c", 'ulimit -f 40; trap "" XFSZ; exec "$@"', "sh"];
        const render = [THREADLANE, "render", BANK, "-o", path];
        for (const { argv, status, message } of [
            { argv: [...smallFiles, ...render], status: 1, message: /too large/ },
            { argv: [...render, "--thread", "nobody"], status: 1, message: /no thread/ },
            { argv: [...render, "--view", "locks"], status: 2, message: /every view/ },
            { argv: [...render, "--detail", "5"], status: 2, message: /--detail must be/ },
        ]) {
            const ended = spawnSync(argv[0], argv.slice(1), { encoding: "utf8" });
            assert.equal(ended.status, status);
            assert.match(ended.stderr, message);
            assert.deepEqual(readdirSync(folder), ["run.html"]);
            assert.equal(readFileSync(path, "utf8"), "earlier");
        }
    });
}
