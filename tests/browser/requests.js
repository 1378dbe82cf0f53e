// A slow request, and a thread that a stall held up, each lead to their place on the timeline.
import assert from "node:assert/strict";
import { test } from "node:test";
import { drawn, open, pageOfStory } from "./harness.js";
import { selectedRange, typeRange, viewOf } from "./reading.js";

const SLOW = { from: 600e6, to: 800e6 };

function storyLines() {
    const lines = ["switches cpus=2 end=2000000000"];
    for (const tid of [1, 2])
        lines.push(`0 ${tid} begin`, `0 ${tid} thread serve`, `0 ${tid} in ${tid - 1}`);
    for (let end = 1e6; end <= 30e6; end += 1e6)
        lines.push(`${end} 1 trip :80 ${end - 1e5} ${end}`);
    const stretch = `${SLOW.from} ${SLOW.to}`;
    lines.push(`${SLOW.from + 1} 1 out`, `${SLOW.to} 1 in 0`, `${SLOW.to} 1 trip :80 ${stretch}`);
    lines.push(`${SLOW.to} 1 wait lock table ${stretch} get<serve`);
    lines.push(`${SLOW.to} 2 hold table ${stretch} rehash<serve`);
    return lines;
}

/** @param {import("playwright-core").Browser} browser */
export async function testRequests(browser) {
    const { page, close } = await open(browser, pageOfStory(...storyLines()));
    for (const [subject, selector] of [
        ["a slow request", "#view-requests [data-key=slowest] .link"],
        ["a stalled thread", "#view-findings .grid .link"],
    ])
        await test(`${subject} leads to its time on the timeline`, async () => {
            await typeRange(page, 0, 1e6);
            await page.locator(selector).first().click();
            await drawn(page);
            const view = await viewOf(page);
            assert.deepEqual(await selectedRange(page), SLOW);
            assert(view.from <= SLOW.from && view.to >= SLOW.to && view.to - view.from < 1e9);
            assert.match(await page.innerText("#view-locks"), /rehash/);
        });
    await close();
}
