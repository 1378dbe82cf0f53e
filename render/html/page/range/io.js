// The table of I/O, for a program whose transfers are all waits.
import { groupBy, measure, sum, timeByLevel, waitSites, waitsOf } from "#page/range/tally.js";
import { familyOf, scene, waitEnd, waits } from "#page/recording.js";
import { listOf } from "#page/tables/data.js";

/** @import { Range } from "#page/recording.js" */

/** @param {number} wait */
const kindOf = (wait) => scene.waitKinds[waits.kind[wait]];

/**
 * @param {number} family
 * @param {number[]} calls
 * @param {Range} range
 */
function fileRow(family, calls, range) {
    const { lengths, started, count, ns } = measure(calls, range);
    const bytesOf = (/** @type {number[]} */ list) => sum(list.map((call) => waits.bytes[call]));
    return {
        name: scene.families[family]?.name ?? "(unknown file)",
        operations: count,
        bytes: bytesOf(started),
        time_ns: ns,
        max_ns: lengths.reduce((a, b) => Math.max(a, b)),
        caller: waitSites(calls, waits.stack, range, ns)[0].caller,
        read_bytes: bytesOf(started.filter((call) => kindOf(call).name === "read")),
        written_bytes: bytesOf(started.filter((call) => kindOf(call).name === "write")),
    };
}

/** @param {Range} range */
export function ioRows(range) {
    const calls = waitsOf(range, (wait) => scene.states[kindOf(wait).state].name === "io");
    const starts = calls.map((call) => Math.max(waits.start[call], range.from));
    const levelNs = timeByLevel(starts, calls.map(waitEnd), range);
    const files = [...groupBy(calls, familyOf)].map(([file, own]) => fileRow(file, own, range));
    const row = {
        busy_ns: sum(levelNs.slice(1)),
        max_in_flight: levelNs.length - 1,
        files: listOf(files.sort((a, b) => b.time_ns - a.time_ns)),
    };
    return [row];
}
