// Spans, marks, counters and wakers, in a story whose every instant is known.
import assert from "node:assert/strict";
import { test } from "node:test";
import { open, pageOfStory } from "./harness.js";
import { colorsAt, pointAt } from "./reading.js";

const [RUNNING, LOCK] = [0x43ad78, 0xc4202b];

// prettier-ignore
const STORY = [
    "switches cpus=2",
    "0 1 begin", "0 1 name server", "0 1 in 0", "1000000 1 end",
    "500000 1 out", "500001 1 in 0", "500001 1 wait lock cache 500000 500001 look_up",
    "600000 1 span call handle 100000 600000 handle<main",
    "400000 1 span call parse 200000 400000 parse<handle<main",
    "700000 1 span mark answered 700000 700000",
    "800000 0 span mark warm 800000 800000",
    "850000 1 wake work submit:7<main",
    "0 2 begin 1", "0 2 name worker", "0 2 in 1", "10000 2 out", "860000 2 in 1", "1000000 2 end",
    "860000 2 wait condition work 10000 860000 take:3<serve",
    "0 0 counter resident_bytes 1048576", "500000 0 counter resident_bytes 3145728",
];

/** @param {import("playwright-core").Browser} browser */
async function testPauses(browser) {
    // prettier-ignore
    const { page, close } = await open(browser, pageOfStory(
        "switches cpus=2",
        "0 1 begin", "0 1 thread serve", "0 1 in 0", "1000000 1 end",
        "200000 0 pause run", "800000 0 resume run", "800000 1 in 0",
    ));
    await test("paused time is shown, and is in no share", async () => {
        const legend = await page.innerText("#legend");
        assert.match(legend, /running\s+400 µs \(100%\)/);
        assert.match(legend, /paused\s+600 µs\s*$/);
    });
    await test("the lane of a thread without a name of its own gives its role", async () => {
        assert.match(await page.innerText("#labels"), /\w \((serve|main)\)/);
    });
    await close();
}

/** @param {import("playwright-core").Browser} browser */
export async function testTracks(browser) {
    const { page, close } = await open(browser, pageOfStory(...STORY));
    const explain = async (/** @type {string} */ label, /** @type {number} */ time, below = 0) => {
        const { x, y } = await pointAt(page, label, time);
        await page.mouse.move(x, y + below);
        return page.innerText("#tooltip");
    };

    await test("nested spans stand beneath their parents, and marks name their instants", async () => {
        assert.match(await explain("call", 300000), /^handle\s+call, 500 µs from/);
        assert.match(await explain("call", 300000, 17), /^parse\s+call, 200 µs from/);
        assert.match(await explain("mark", 800000), /^warm\s+mark, at 0.000800 s/);
    });

    await test("a counter's track gives the reading that stood at an instant", async () => {
        assert.match(await explain("resident_bytes", 250000), /1.00 MiB/);
        assert.match(await explain("resident_bytes", 750000), /3.00 MiB/);
    });

    await test("one nanosecond of waiting shows in a pixel of a thousand", async () => {
        const point = await pointAt(page, "server", 500000);
        const columns = [];
        for (const x of [-1, 0, 1])
            columns.push(await colorsAt(page, { ...point, x: point.x + x }, 11));
        assert(columns.some((colors) => colors.includes(LOCK) && colors.includes(RUNNING)));
    });

    await test("a wait on a condition shows the stack of its waker", async () => {
        const { x, y } = await pointAt(page, "worker", 400000);
        await page.mouse.click(x, y);
        assert.match(
            await page.innerText("#details"),
            /Waiter worker 2.*take.*Woken by server.* 1.*submit/s,
        );
    });
    await close();
    await testPauses(browser);
}
