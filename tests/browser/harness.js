// Runs threadlane and opens its pages in headless browsers, for the tests and the benchmark.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium, firefox } from "playwright-core";

const build = resolve(
    process.env.THREADLANE_BUILD ?? fileURLToPath(new URL("../../build", import.meta.url)),
);
export const THREADLANE = join(build, "bin/threadlane");

/**
 * A snap has its own /tmp, so it cannot open the tests' pages. Ubuntu's `firefox` starts one too.
 * @param {string[]} names
 */
const onPath = (...names) =>
    (process.env.PATH ?? "")
        .split(delimiter)
        .filter((folder) => !folder.endsWith("/snap/bin"))
        .flatMap((folder) => names.map((name) => join(folder, name)))
        .find(existsSync);

/** Each is undefined where there is none. */
export const CHROMIUM = process.env.CHROMIUM ?? onPath("chromium", "google-chrome");
export const FIREFOX = process.env.FIREFOX ?? onPath("firefox-esr");

export const scratch = mkdtempSync(join(tmpdir(), "threadlane-browser-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));
let files = 0;

/** @param {string} name */
export const fixture = (name) => join(build, "fixtures", name);

/** @param {string[]} args */
export const threadlane = (...args) =>
    execFileSync(THREADLANE, args, {
        encoding: "utf8",
        stdio: "pipe",
        timeout: 120_000,
        maxBuffer: 2 ** 30,
    });

/**
 * Runs a command that takes -o, and returns the path of what it made.
 * @param {string} command
 * @param {string} suffix
 * @param {string[]} args
 */
export function make(command, suffix, ...args) {
    const path = join(scratch, `${files++}${suffix}`);
    threadlane(command, "-o", path, ...args);
    return path;
}

/**
 * Returns the path of the page of a story, as tests/support/story.h tells them.
 * @param {string[]} lines
 */
export function pageOfStory(...lines) {
    const path = join(scratch, `${files++}.html`);
    writeFileSync(path, execFileSync(join(build, "tests/tell_page"), lines));
    return path;
}

export const launch = () =>
    chromium.launch({ executablePath: CHROMIUM, args: ["--disable-gpu", "--disable-quic"] });

/**
 * The distribution's own Firefox, over WebDriver BiDi. Playwright 1.66 sends commands that Firefox
 * ESR lacks, so try this after raising its version.
 */
export const launchFirefox = () =>
    firefox.launch({
        channel: "moz-firefox",
        executablePath: FIREFOX,
        firefoxUserPrefs: { "ui.prefersReducedMotion": 1 },
    });

/**
 * Opens a file with the network off. `close` fails if the page met an error or asked for anything.
 * @param {import("playwright-core").Browser} browser
 * @param {string} path
 * @param {import("playwright-core").BrowserContextOptions} options
 */
export async function open(browser, path, options = {}) {
    const address = pathToFileURL(path).href;
    const page = await browser.newPage({
        viewport: { width: 1400, height: 1000 },
        offline: true,
        ...(browser.browserType() === chromium ? { reducedMotion: "reduce" } : {}),
        ...options,
    });
    /** @type {string[]} */
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.stack ?? error.message));
    page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
    page.on(
        "request",
        (request) =>
            request.url().split("#")[0] === address ||
            request.url().startsWith("data:") ||
            faults.push(request.url()),
    );
    await page.goto(address);
    await page.waitForSelector("body[data-ready]").catch((error) => faults.push(error.message));
    assert.deepEqual(faults, []);
    const close = async () => {
        await page.close();
        assert.deepEqual(faults, []);
    };
    return { page, close };
}

/**
 * Waits until what was asked for so far has been drawn.
 * @param {import("playwright-core").Page} page
 */
export const drawn = (page) =>
    page.evaluate(
        () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))),
    );
