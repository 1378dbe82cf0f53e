// The browser tests, which share one Chromium. Usage: node tests/browser/main.js
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

/** What ctest takes for a skip. */
const SKIPPED = 77;

/** @param {string} reason */
function skip(reason) {
    console.log(`skipped: the browser tests, since ${reason}; scripts/test installs it`);
    process.exit(SKIPPED);
}

if (!existsSync(fileURLToPath(new URL("../../node_modules/playwright-core", import.meta.url))))
    skip("playwright-core is missing");
const { CHROMIUM, launch } = await import("./harness.js");
if (!CHROMIUM) skip("there is no Chromium");

const browser = await launch();
try {
    const { testOtherPages, testTables } = await import("./tables.js");
    await testTables(browser);
    await testOtherPages(browser);
    await (await import("./tracks.js")).testTracks(browser);
    await (await import("./timeline.js")).testTimeline(browser);
    await (await import("./files.js")).testFiles(browser);
} finally {
    await browser.close();
}
