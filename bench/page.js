// Times one page, and prints a line of JSON. Usage: node bench/page.js FILE.html
import { statSync } from "node:fs";
import { drawn, launch, open } from "../tests/browser/harness.js";

const FRAMES = 90;

/**
 * Turns the wheel once in each frame, forth and back.
 * @param {import("playwright-core").Page} page
 * @param {{deltaX?: number, deltaY?: number, ctrlKey?: boolean, turns: number}} turn
 */
const timeFrames = (page, turn) =>
    page.locator("#plot").evaluate(
        async (plot, { deltaX = 0, deltaY = 0, ctrlKey, turns, frames }) => {
            const times = [performance.now()];
            for (let frame = 0; frame < frames; frame++) {
                const sign = frame % (2 * turns) < turns ? 1 : -1;
                const deltas = { deltaX: sign * deltaX, deltaY: sign * deltaY };
                plot.dispatchEvent(new WheelEvent("wheel", { ...deltas, ctrlKey, clientX: 700 }));
                await new Promise(requestAnimationFrame);
                times.push(performance.now());
            }
            const longest_ms = Math.max(...times.slice(1).map((time, i) => time - times[i]));
            return { fps: (1000 * frames) / (times[frames] - times[0]), longest_ms };
        },
        { ...turn, frames: FRAMES },
    );

const path = process.argv[2];
const browser = await launch();
const { page, close } = await open(browser, path);
await drawn(page);
const open_s = await page.evaluate(() => performance.now() / 1000);

// The zoom goes from everything to a third and back. The pan crosses the run with a third in view.
await page.locator("#timeline").evaluate((timeline) => timeline.scrollIntoView());
const zoom = await timeFrames(page, { deltaY: -18, ctrlKey: true, turns: 15 });
await page.locator("#plot").dispatchEvent("wheel", { deltaY: -275, ctrlKey: true, clientX: 0 });
const pan = await timeFrames(page, { deltaX: 50, turns: 45 });

await page.locator("#reset").dispatchEvent("click");
await page.locator("#plot").dispatchEvent("wheel", { deltaY: -25, ctrlKey: true, clientX: 0 });
const range_s = await page.locator("#select-view").evaluate((button) => {
    const began = performance.now();
    button.dispatchEvent(new Event("click"));
    return (performance.now() - began) / 1000;
});
const segments = await page
    .locator("[data-name=scene]")
    .evaluate((block) => JSON.parse(block.textContent).sheets.segments.rows);
const megabytes = statSync(path).size / 1e6;
console.log(JSON.stringify({ segments, megabytes, open_s, pan, zoom, range_s }));
await close();
await browser.close();
