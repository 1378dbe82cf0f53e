// The tables hold what `report` gives, for the whole run and for any selected range.
import assert from "node:assert/strict";
import { test } from "node:test";
import { fixture, make, open, pageOfStory, threadlane } from "./harness.js";
import { BANK, report, selectedRange, shownRows, typeRange } from "./reading.js";

/** @import { Browser, Page } from "playwright-core" */
/** @import { ShownRow } from "./reading.js" */

const FROM_SEGMENTS = ["threads", "cores", "placement", "utilization"];
const FOLLOWERS = [...FROM_SEGMENTS, "locks", "waits", "events"];
const PEOPLE_ONLY = ["share", "caller", "doing", "label", "time_of_day"];

/** The page adds its role to the name of a thread that was never named. */
const isLabelOf = (/** @type {string} */ label, /** @type {unknown} */ name) =>
    label === name || label.startsWith(`${name} (`);

const whole = report(BANK);
const length = whole.recording.duration_ns;

/**
 * Blame is divided in whole nanoseconds, stretch by stretch, and JSON has nine digits of a share.
 * @param {string} key
 * @param {string} path
 */
const toleranceOf = (key, path) =>
    /handoff_ns|holders/.test(path + key) && key.endsWith("_ns") ? 2 : 1e-7;

/**
 * The cells of a row on the page that a row of the report does not bear out.
 * @param {ShownRow} shown
 * @param {Record<string, any>} expected
 * @param {string} path
 */
const differences = (shown, expected, path) =>
    Object.entries(shown.cells).filter(([key, value]) => {
        /** @type {unknown} */
        const truth = key.split(".").reduce((parent, part) => parent?.[part], expected);
        if (truth === undefined) return !PEOPLE_ONLY.includes(key);
        if (truth === null) return value !== "–" && value !== "";
        if (typeof value === "string") return !isLabelOf(value, truth);
        return !(Math.abs(value - Number(truth)) <= toleranceOf(key, path));
    });

/**
 * Rows that tie may come in either order, so each finds its own match.
 * @param {ShownRow[]} shown
 * @param {Record<string, any>[]} expected
 * @param {string} path
 */
function assertAgree(shown, expected, path) {
    assert.equal(shown.length, expected.length > 24 ? 12 : expected.length, path);
    const unmatched = [...expected];
    for (const [place, row] of shown.entries()) {
        const index = unmatched.findIndex((truth) => !differences(row, truth, path).length);
        assert(index >= 0, `${path}, row ${place}: ${differences(row, expected[place], path)}`);
        const [truth] = unmatched.splice(index, 1);
        for (const [key, list] of Object.entries(row.lists))
            assertAgree(list, truth[key], `${path}/${key}`);
    }
}

/**
 * @param {Page} page
 * @param {string[]} keys
 * @param {string[]} args for `report`
 */
async function assertViewsAgree(page, keys, ...args) {
    const truth = { ...report(...args), ...report(...args, "--view", "events") };
    await page.evaluate(() => {
        const closed =
            ":is(#view-locks, #view-waits) > div > .grid > * > table > tbody > .row [aria-expanded=false]";
        for (let opener; (opener = document.querySelector(closed));)
            opener.dispatchEvent(new Event("click"));
    });
    for (const key of keys) assertAgree(await shownRows(page, key), [truth[key] ?? []].flat(), key);
}

/**
 * @param {Page} page
 * @param {string[]} keys
 * @param {[number, number]} range
 * @param {string[]} args for `report`
 */
async function assertRangeAgrees(page, keys, [from, to], ...args) {
    await typeRange(page, Math.round(from), Math.round(to));
    assert(await page.locator("#view-threads .link").count(), "threads keep their names");
    const range = await selectedRange(page);
    assert(range.from <= Math.round(from) && range.to >= Math.round(to));
    for (const key of keys)
        assert(
            await page
                .locator(`#view-${key}`)
                .evaluate((view) => !view.querySelector(".scope b:not(.follows)")),
        );
    await assertViewsAgree(
        page,
        keys,
        ...args,
        "--from",
        `${range.from}ns`,
        "--to",
        `${range.to}ns`,
    );
}

/** @param {Page} page with a range selected */
async function testLabels(page) {
    await test("every other table says that it does not cover the selected range", async () => {
        const scopes = await page
            .locator("section[id^=view-]:not(#view-recording)")
            .evaluateAll((all) =>
                all.map((view) => [view.id, view.querySelector(".scope")?.textContent ?? ""]),
            );
        assert(scopes.some(([id]) => id === "view-critical_path"));
        for (const [id, text] of scopes) {
            const follows = [...FOLLOWERS, "io"].includes(id.replace("view-", ""));
            assert.match(text, follows ? /^The selected / : /^All .*, not the selected range/, id);
            assert.match(text, /--from [\d.]+s --to [\d.]+s$/, id);
        }
    });

    await test("views that the recording lacks are listed once, with no link", async () => {
        assert.match(await page.innerText("#lacking"), /Counters: it needs .*--counter/);
        assert.doesNotMatch(await page.innerText("#contents"), /Counters|Profile/);
        assert.match(await page.innerText("#contents"), /Conditions.*Critical path/s);
    });
}

/** @param {Browser} browser */
export async function testTables(browser) {
    const bank = await open(browser, make("render", ".html", BANK));

    await test("every section of the report is on the page, and findings come first", async () => {
        const ids = await bank.page
            .locator("section[id]")
            .evaluateAll((all) => all.map(({ id }) => id));
        for (const key of [...Object.keys(whole), "events"])
            assert(["schema", "verdict"].includes(key) || ids.includes(`view-${key}`), key);
        assert.equal(ids[0], "view-findings");
        const text = await bank.page.innerText("#view-findings");
        for (const { message } of [whole.verdict, ...whole.findings])
            assert(text.includes(message));
        await assertViewsAgree(bank.page, FOLLOWERS, BANK);
    });

    await test("the best changes and the speed-up curve are those of predict", async () => {
        const { suggestions, scaling } = JSON.parse(threadlane("predict", BANK, "--format=json"));
        const options = bank.page.locator("#predictions td[data-key=option]");
        assert(suggestions.length > 0);
        assert.deepEqual(
            await options.allTextContents(),
            suggestions.map((/** @type {any} */ row) => row.option),
        );
        const curve = await bank.page.textContent("#predictions svg");
        assert(curve?.includes(scaling.limit.text));
    });

    await test("tables follow the range, also one that cuts waits or lies within one", async () => {
        const { events } = report(BANK, "--view", "events", "--lock", "ledger_lock");
        const { start_ns: start, end_ns: end } = events[0];
        const middle = (start + end) / 2;
        for (const [from, to] of [
            [0, middle],
            [middle, length],
            [start, end],
            [middle, middle + 1000],
        ])
            await assertRangeAgrees(bank.page, FOLLOWERS, [from, to], BANK);
    });

    await testLabels(bank.page);

    await test("a click on a heading sorts, and the order outlasts a new range", async () => {
        const running = async () =>
            (await shownRows(bank.page, "threads")).map(({ cells }) =>
                Number(cells["states.running"]),
            );
        const assertSorted = async (/** @type {number} */ sign) => {
            const times = await running();
            assert.deepEqual(
                times,
                [...times].sort((a, b) => sign * (a - b)),
            );
        };
        await bank.page.click("#select-all");
        await bank.page.click("#view-threads th >> text=Running");
        await assertSorted(-1);
        await bank.page.click("#view-threads th >> text=Running");
        await assertSorted(1);
        await typeRange(bank.page, 1000, Math.round(length / 2));
        await assertSorted(1);
    });
    await bank.close();
}

/** @param {Browser} browser */
async function testOmission(browser) {
    await test("a page that lacks the briefest holds says what a range leaves out", async () => {
        // One wait, during which the lock changes hands more often than the page has room for.
        const holds = Array.from(
            { length: 60 },
            (_, i) =>
                `${200 + 10 * i} ${2 + (i % 2)} hold gate ${190 + 10 * i} ${200 + 10 * i} work`,
        );
        const story = [
            "none",
            "0 1 begin",
            "0 2 begin 1",
            "0 3 begin 1",
            "900 1 wait lock gate 190 800 enter",
        ];
        const { page, close } = await open(
            browser,
            pageOfStory("--detail=100", ...story, ...holds),
        );
        await typeRange(page, 300, 500);
        assert.match(
            await page.innerText("#view-locks .scope"),
            /^The selected.*Holders, hand-off .* are left out/s,
        );
        await close();
    });
}

/** @param {Browser} browser */
export async function testOtherPages(browser) {
    await test("a page of a filtered recording keeps its filters within a range", async () => {
        const filters = [BANK, "--thread", "teller"];
        const { page, close } = await open(
            browser,
            make("render", ".html", ...filters, "--from", `${Math.round(length / 5)}ns`),
        );
        await assertRangeAgrees(page, FOLLOWERS, [length / 3, length * 0.8], ...filters);
        assert.match(
            await page.innerText("#view-findings .scope"),
            /version-1 --thread teller --view/,
        );
        await close();
    });

    for (const [subject, keys, ...command] of /** @type {const} */ ([
        ["semaphores", FOLLOWERS, fixture("token_ring"), "3", "30"],
        ["I/O", ["io"], fixture("finding_serial_io")],
    ]))
        await test(`tables follow the range in a fresh recording with ${subject}`, async () => {
            const recording = make("record", "", "--", ...command);
            const { events } = report(recording, "--view", "events", "--sort", "start_ns");
            const { page, close } = await open(browser, make("render", ".html", recording));
            const at = (/** @type {number} */ share) =>
                events[Math.floor(events.length * share)].start_ns;
            await assertRangeAgrees(page, [...keys], [at(0.2), at(0.8) + 1], recording);
            await close();
        });

    await test("a reduced page says so, and its figures stay exact", async () => {
        const { page, close } = await open(
            browser,
            make("render", ".html", BANK, "--detail", "100"),
        );
        assert.match(
            await page.innerText("#reduced"),
            /states are summed in steps of .*waits under /,
        );
        await assertViewsAgree(page, FOLLOWERS, BANK);
        await assertRangeAgrees(page, FROM_SEGMENTS, [length * 0.41, length * 0.57], BANK);
        assert.match(await page.innerText("#view-locks .scope"), /^All /);
        await close();
    });

    await testOmission(browser);
}
