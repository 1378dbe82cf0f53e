// What leads to a cause: lock lanes, the marked finding, the flame graph and a deadlock's card.
import assert from "node:assert/strict";
import { test } from "node:test";
import { make, open, pageOfStory } from "./harness.js";
import { assertInSight, BANK, colorsAt, laneOf, pointAt, report, typeRange } from "./reading.js";
import { viewOf } from "./reading.js";

/** @import { Browser, Page } from "playwright-core" */

const [LOCK, LOCK_WAIT, PATH, RUNNING] = [0xc4202b, 0x7d0f2a, 0xc2178c, 0x43ad78];

const [longest] = report(BANK, "--view", "events", "--lock", "ledger_lock").events;
const waiting = longest.start_ns + longest.wait_ns / 2;

/**
 * @param {Page} page
 * @param {string} name
 */
const box = (page, name) =>
    page.locator("#flames .flames").getByText(name, { exact: true }).first();

/**
 * @param {Page} page
 * @param {string[]} range for `report`
 */
async function assertFlamesAgree(page, ...range) {
    const [lock] = report(BANK, ...range).locks;
    for (const [kind, name, expected] of [
        ["Waiters", "ledger_lock", lock.wait_ns],
        ["Holders", "audit_ledger", lock.holders[0].wait_ns],
        ["Holders", "[hand-off]", lock.handoff_ns],
    ]) {
        await page.click(`#flame-kinds >> text=${kind}`);
        const shown = Number(await box(page, name).getAttribute("data-value"));
        assert(Math.abs(shown - expected) <= 2, `${name}: ${shown} is not ${expected}`);
    }
}

/** @param {Browser} browser */
async function testDemo(browser) {
    const { page, close } = await open(browser, make("render", ".html", BANK));
    await test("a lock's lane says who held it and how many waited", async () => {
        const { x, y } = await pointAt(page, "held by", waiting);
        await page.mouse.move(x, y);
        assert.match(
            await page.innerText("#tooltip"),
            /waiting: 3\..*100% auditor \d+ in audit_ledger \(bank.c:65\)/s,
        );
    });

    await test("the first finding is flagged with its line, and leads to its longest wait", async () => {
        assert.match(await page.innerText("#flag"), /^Contention in audit_ledger \(bank.c:65\)/);
        await page.click("text=Show where");
        assert.match(await page.innerText("#details h2"), new RegExp(`${longest.tid} waited`));
    });

    await test("a drag on the overview chooses the view, and another moves it", async () => {
        await page.keyboard.press("0");
        const strip = await page.locator("#overview").boundingBox();
        assert(strip);
        const { to: length } = await viewOf(page);
        for (const [from, to, start] of [
            [0.2, 0.3, 0.2],
            [0.25, 0.75, 0.7],
        ]) {
            await page.mouse.move(strip.x + from * strip.width, strip.y + 10);
            await page.mouse.down();
            await page.mouse.move(strip.x + to * strip.width, strip.y + 10, { steps: 2 });
            await page.mouse.up();
            const view = await viewOf(page);
            assert(
                Math.abs(view.from / length - start) + Math.abs(view.to / length - start - 0.1) <
                    0.01,
            );
        }
    });

    await test("the flame graph has the report's figures, for a range too", async () => {
        await assertFlamesAgree(page);
        await typeRange(page, 0.7e9, 1.3e9);
        await assertFlamesAgree(page, "--from", "0.7s", "--to", "1.3s");
        await box(page, "audit_ledger").click();
        await page.waitForURL(/flame=holders.*audit_ledger/);
        await page.reload();
        assert.match(await page.innerText("#flames .caption"), /^audit_ledger/);
    });
    await close();
}

/** @param {Browser} browser */
async function testReduced(browser) {
    const { page, close } = await open(browser, make("render", ".html", BANK, "--detail", "100"));
    await test("a reduced page keeps the lock's lane and the flame graph whole", async () => {
        // The last holds are the shortest, and none of their stretches is kept.
        const [late] = report(
            BANK,
            "--view",
            "events",
            "--lock",
            "ledger_lock",
            "--from",
            "2.4s",
        ).events;
        const point = await pointAt(page, "held by", late.start_ns + late.wait_ns / 2);
        assert((await colorsAt(page, { x: point.x, y: point.y + 24 }, 8)).includes(LOCK));
        await assertFlamesAgree(page);
    });
    await close();
}

/** @param {Browser} browser */
async function testStory(browser) {
    // prettier-ignore
    const { page, close } = await open(browser, pageOfStory(
        "switches cpus=2 period=1000",
        "0 1 begin", "0 1 name spinner", "0 1 in 0", "1000000 1 end",
        "300000 1 wait lock gate 100000 300000 enter<main",
        "700360 1 wait lock gate 700000 700360 hurry<main",
        "400000 1 sample crunch<plan<main", "401000 1 sample crunch<plan<main",
        "402000 1 sample plan<main",
    ));
    await test("a wait that only spins shows above its lane, as does a very short one", async () => {
        const colors = await colorsAt(page, await pointAt(page, "spinner", 250000), 14);
        assert(colors.includes(LOCK_WAIT) && colors.includes(RUNNING) && !colors.includes(LOCK));
        const { x, y } = await pointAt(page, "spinner", 700000);
        const near = [];
        for (const dx of [-1, 0, 1]) near.push(...(await colorsAt(page, { x: x + dx, y }, 14)));
        assert(near.includes(LOCK_WAIT));
    });

    await test("a selected running segment outlasts a reload", async () => {
        const { x, y } = await pointAt(page, "spinner", 500000);
        await page.mouse.click(x, y);
        await page.waitForURL(/segment=/);
        await page.reload();
        assert.match(await page.innerText("#details"), /running\s+on core 0/);
    });

    await test("the ends of a short wait differ", async () => {
        for (const key of "nn") await page.keyboard.press(key);
        assert.match(await page.innerText("#details"), /0.000700000 s to 0.000700360 s/);
    });

    await test("a profile's row leads to its callers, and a search to the samples", async () => {
        await page.click("#view-profile .link >> text=crunch");
        await assertInSight(
            page.locator("#view-callers .marked + tr [data-key=callers] .link >> text=plan"),
        );
        await page.fill("#search", "crunch");
        await page.keyboard.press("Enter");
        await assertInSight(box(page, "crunch"));
        assert.equal(await box(page, "crunch").getAttribute("data-value"), "2");
    });
    await close();
}

/** @param {Browser} browser */
async function testDeadlock(browser) {
    // prettier-ignore
    const { page, close } = await open(browser, pageOfStory(
        "switches cpus=2 end=1000000000",
        "0 1 begin", "0 1 name ticker", "0 1 in 0",
        "0 2 begin 1", "0 2 name payer", "0 3 begin 1", "0 3 name payee",
        "0 2 in 1", "200000000 2 out", "200000000 3 in 1", "300000000 3 out",
        "1000000000 2 hold checking 1000000 1000000000 pay unfinished",
        "1000000000 3 hold savings 1000000 1000000000 refund unfinished",
        "1000000000 2 wait lock savings 200000000 1000000000 pay:7<main 0 unfinished endless",
        "1000000000 3 wait lock checking 300000000 1000000000 refund:9<main 0 unfinished endless",
    ));
    await test("a deadlock's card leads to the stuck threads, and the path to no other", async () => {
        await page.locator("#view-findings .disclosure").first().click();
        assert.match(await page.innerText("#view-findings"), /Where it is stuck\s+(pay|refund)/);
        await page.click("#view-findings .link >> text=payee");
        assert.match(await page.innerText("#details h2"), /^payee 3 waited .* checking/);
        await assertInSight(laneOf(page, 3));
        for (const key of ["Escape", "0", "c"]) await page.keyboard.press(key);
        const underlined = async (/** @type {string} */ name) =>
            (await colorsAt(page, await pointAt(page, name, 9e8), 14)).slice(-4).includes(PATH);
        assert.deepEqual(
            [await underlined("ticker"), await underlined("payer"), await underlined("payee")],
            [false, true, true],
        );
    });
    await close();
}

/** @param {Browser} browser */
export async function testCauses(browser) {
    for (const part of [testDemo, testReduced, testStory, testDeadlock]) await part(browser);
}
