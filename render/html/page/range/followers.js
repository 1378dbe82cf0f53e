// The views whose tables the page works out again for a selected range, by their JSON keys. Each
// gives only the cells that it can give exactly, and tests/browser/ holds those to `report`.
import { ioRows } from "#page/range/io.js";
import { coreRows, placementRows, threadRows, utilizationRows } from "#page/range/threads.js";
import { eventList, lockRows, signalRows } from "#page/range/waits.js";
import { scene, waits } from "#page/recording.js";
import { listOf } from "#page/table_data.js";

/** @import { Range } from "#page/recording.js" */
/** @import { List } from "#page/table_data.js" */
/** @typedef {(range: Range, all: List) => List} Follower */

/** @type {Record<string, Follower>} */
const fromSegments = {
    threads: (range, all) => listOf(threadRows(range, all)),
    cores: (range) => listOf(coreRows(range)),
    placement: (range) => listOf(placementRows(range)),
    utilization: (range) => listOf(utilizationRows(range)),
};

/** @type {Record<string, Follower>} */
const fromWaits = {
    locks: (range) => listOf(lockRows(range)),
    waits: (range) => listOf(signalRows(range)),
    events: eventList,
    ...(scene.hasTransfers ? {} : { io: (range) => listOf(ioRows(range)) }),
};

/** @type {Record<string, Follower | undefined>} */
export const followers = { ...fromSegments, ...(waits.shortestNs ? {} : fromWaits) };
