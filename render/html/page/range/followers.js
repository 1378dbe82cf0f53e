// The views whose tables the page works out again for a selected range, by their JSON keys. Each
// gives only the cells that it can give exactly, and tests/browser/ holds those to `report`.
import { ioRows } from "#page/range/io.js";
import { coreRows, placementRows, threadRows, utilizationRows } from "#page/range/threads.js";
import { eventList, lockRows, signalRows } from "#page/range/waits.js";
import { blame, scene, waits } from "#page/recording.js";
import { listOf } from "#page/tables/data.js";
import { duration } from "#page/units.js";

/** @import { Range } from "#page/recording.js" */
/** @import { List } from "#page/tables/data.js" */
/** @typedef {(range: Range) => List} Follower */

/** @type {Record<string, Follower>} */
const fromSegments = {
    threads: (range) => listOf(threadRows(range)),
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

/**
 * What a view that follows the range must leave out on this page.
 * @type {Record<string, string | undefined>}
 */
export const omissions = blame.shortestNs
    ? {
          locks: `Holders, hand-off and the most waiters are left out, since the page lacks the stretches of a hold under ${duration(blame.shortestNs)}.`,
      }
    : {};
