// Times one page, and prints a line of JSON. Usage: node bench/page.js FILE.html
import { statSync } from "node:fs";
import { drawn, launch, open } from "../tests/browser/harness.js";

const FRAMES = 90;

/**
 * Turns the wheel once in each frame, forth and back.
 * @param {import("playwright-core").Page} page
 * @param {{deltaX?: number, deltaY?: number, ctrlKey?: boolean}} turn
 */
const framesPerSecond = (page, turn) =>
    page.locator("#plot").evaluate(
        async (plot, { deltaX = 0, deltaY = 0, ctrlKey, frames }) => {
            const began = performance.now();
            for (let frame = 0; frame < frames; frame++) {
                const sign = frame % 30 < 15 ? 1 : -1;
                const deltas = { deltaX: sign * deltaX, deltaY: sign * deltaY };
                plot.dispatchEvent(new WheelEvent("wheel", { ...deltas, ctrlKey, clientX: 700 }));
                await new Promise(requestAnimationFrame);
            }
            return (1000 * frames) / (performance.now() - began);
        },
        { ...turn, frames: FRAMES },
    );

const path = process.argv[2];
const browser = await launch();
const { page, close } = await open(browser, path);
await drawn(page);
const open_s = await page.evaluate(() => performance.now() / 1000);

// Nearly everything stays in view, which is the most work for each frame.
await page.locator("#timeline").evaluate((timeline) => timeline.scrollIntoView());
const zoom_fps = await framesPerSecond(page, { deltaY: -2, ctrlKey: true });
await page.locator("#plot").dispatchEvent("wheel", { deltaY: -25, ctrlKey: true, clientX: 700 });
const pan_fps = await framesPerSecond(page, { deltaX: 3 });

const range_s = await page.locator("#select-view").evaluate((button) => {
    const began = performance.now();
    button.dispatchEvent(new Event("click"));
    return (performance.now() - began) / 1000;
});
const segments = await page
    .locator("[data-name=scene]")
    .evaluate((block) => JSON.parse(block.textContent).sheets.segments.rows);
const megabytes = statSync(path).size / 1e6;
console.log(JSON.stringify({ segments, megabytes, open_s, pan_fps, zoom_fps, range_s }));
await close();
await browser.close();
