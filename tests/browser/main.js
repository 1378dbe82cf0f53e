// The browser tests. All run in Chromium, and the whole tasks in Firefox too.
// Usage: node tests/browser/main.js [PART...]
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

/** What ctest takes for a skip. */
const SKIPPED = 77;

/** @param {string} reason */
function skip(reason) {
    console.log(`skipped: the browser tests, since ${reason}`);
    process.exit(SKIPPED);
}

if (!existsSync(fileURLToPath(new URL("../../node_modules/playwright-core", import.meta.url))))
    skip("playwright-core is missing; scripts/test installs it");
const { CHROMIUM, FIREFOX, launch, launchFirefox } = await import("./harness.js");
if (!CHROMIUM) skip("there is no Chromium; set CHROMIUM to one that is not a snap");

/** @type {Record<string, (browser: import("playwright-core").Browser) => Promise<void>>} */
const PARTS = {
    tables: (await import("./tables.js")).testTables,
    others: (await import("./tables.js")).testOtherPages,
    tracks: (await import("./tracks.js")).testTracks,
    timeline: (await import("./timeline.js")).testTimeline,
    files: (await import("./files.js")).testFiles,
    causes: (await import("./causes.js")).testCauses,
    requests: (await import("./requests.js")).testRequests,
    comparison: (await import("./comparison.js")).testComparison,
    tasks: (await import("./tasks.js")).testTasks,
};
const wanted = process.argv.length > 2 ? process.argv.slice(2) : [...Object.keys(PARTS), "firefox"];

/**
 * @param {typeof launch} start
 * @param {string[]} parts
 */
async function run(start, parts) {
    if (!parts.length) return;
    const browser = await start();
    try {
        for (const part of parts) await PARTS[part](browser);
    } finally {
        await browser.close();
    }
}

await run(
    launch,
    wanted.filter((part) => part !== "firefox"),
);
if (wanted.includes("firefox") && FIREFOX) await run(launchFirefox, ["tasks"]);
else if (wanted.includes("firefox"))
    console.log("skipped: the tasks in Firefox, since there is no firefox-esr");
