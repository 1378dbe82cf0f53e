// The tables that come from segments: threads, cores, placement and utilization.
import { quantile, sum, timeByLevel } from "#page/range/tally.js";
import { exactSegments, overlap, scene, segments, switched } from "#page/recording.js";
import { segmentStart, segmentsIn, selectedThreads, timeByState } from "#page/recording.js";
import { PREEMPTED, READY, RUNNING } from "#page/recording.js";
import { listOf } from "#page/tables/data.js";

/** @import { Range } from "#page/recording.js" */

const HELD_UP = ["preempted", "ready", "lock", "io", "memory"];

/** @param {Range} range */
const aliveIn = ({ from, to }) =>
    selectedThreads.filter(
        ({ start, end }) => (start < to || to === scene.duration) && (end > from || start >= from),
    );

/** @param {Range} range */
const pausedIn = (range) =>
    sum(scene.pauses.map(({ from, to }) => overlap(from, to - from, range)));

/**
 * A part of the range's collected time; null where it has none.
 * @param {number} ns
 * @param {Range} range
 */
function shareOf(ns, range) {
    const collectedNs = range.to - range.from - pausedIn(range);
    return collectedNs > 0 ? ns / collectedNs : null;
}

/**
 * A segment that began before the range brings no switch and no migration into it.
 * @param {number} thread
 * @param {Range} range
 * @param {(segment: number, ns: number, switches: number, migrations: number) => void} visit
 */
function walk(thread, range, visit) {
    const [first, stop] = segmentsIn(thread, range);
    for (let i = first; i < stop; i++) {
        const inside = Number(segmentStart[i] >= range.from);
        const ns = overlap(segmentStart[i], segments.length[i], range);
        visit(i, ns, inside * segments.switches[i], inside * segments.migrations[i]);
    }
}

/**
 * @param {number} thread
 * @param {Range} range
 */
function placementOf(thread, range) {
    const counts = { running_ns: 0, context_switches: 0, migrations: 0, preemptions: 0 };
    const cpus = new Set();
    /** @type {number[]} */
    const latencies = [];
    walk(thread, range, (segment, ns, switches, migrations) => {
        const state = segments.state[segment];
        counts.context_switches += switches;
        counts.migrations += migrations;
        if (state === PREEMPTED) counts.preemptions += switches;
        if (state === READY) latencies.push(ns);
        if (state === RUNNING) counts.running_ns += ns;
        if (state === RUNNING && segments.cpu[segment] >= 0) cpus.add(segments.cpu[segment]);
    });
    return { counts: { ...counts, cores: cpus.size }, latencies };
}

/** @param {Range} range */
export function threadRows(range) {
    const rows = aliveIn(range).map(({ id, tid, label }) => {
        const stateNs = timeByState(id, range);
        const { counts } = placementOf(id, range);
        const states = scene.states.map((state, i) => [
            `states.${state.name}`,
            stateNs[i] || (state.measured ? 0 : null),
        ]);
        return {
            ...{ id, tid, label, life_ns: sum(stateNs) },
            ...Object.fromEntries(states),
            context_switches: switched ? counts.context_switches : null,
            migrations: switched ? counts.migrations : null,
            heldUp: sum(stateNs.filter((_, i) => HELD_UP.includes(scene.states[i].name))),
        };
    });
    return rows.sort((a, b) => b.heldUp - a.heldUp);
}

/** @param {number[]} latencies */
function latencyCells(latencies) {
    const sorted = Float64Array.from(latencies).sort();
    return {
        wakeups: sorted.length || (scene.scheduler === "tracepoints" ? 0 : null),
        median_latency_ns: quantile(sorted, 0.5),
        p99_latency_ns: quantile(sorted, 0.99),
        max_latency_ns: quantile(sorted, 1),
    };
}

/** @param {Range} range */
export function placementRows(range) {
    const rows = aliveIn(range).map(({ id, tid, label: name }) => {
        const { counts, latencies } = placementOf(id, range);
        const { migrations, context_switches: switches } = counts;
        return {
            ...{ id, tid, name, ...counts },
            migration_share: switches ? Math.min(migrations, switches) / switches : null,
            ...(exactSegments ? latencyCells(latencies) : {}),
        };
    });
    return rows.sort(
        (a, b) => b.migrations - a.migrations || b.context_switches - a.context_switches,
    );
}

/** @param {Range} range */
export function coreRows(range) {
    /** @type {{cpu: number, running_ns: number, context_switches: number, migrations: number, ran: Set<number>}[]} */
    const cores = [];
    for (const { id } of selectedThreads)
        walk(id, range, (segment, ns, switches, migrations) => {
            const cpu = segments.cpu[segment];
            if (cpu < 0) return;
            cores[cpu] ??= {
                cpu,
                running_ns: 0,
                context_switches: 0,
                migrations: 0,
                ran: new Set(),
            };
            cores[cpu].context_switches += switches;
            if (segments.state[segment] !== RUNNING) return;
            cores[cpu].running_ns += ns;
            cores[cpu].migrations += migrations;
            cores[cpu].ran.add(id);
        });
    return cores
        .filter((core) => core.ran.size || core.context_switches)
        .map(({ ran, ...core }) => ({
            ...core,
            threads: ran.size,
            busy: shareOf(core.running_ns, range),
        }));
}

/** @param {Range} range */
export function utilizationRows(range) {
    const stateNs = scene.states.map(() => 0);
    /** @type {[number[], number[]]} */
    const [starts, ends] = [[], []];
    for (const { id } of selectedThreads)
        walk(id, range, (segment, ns) => {
            const start = Math.max(segmentStart[segment], range.from);
            stateNs[segments.state[segment]] += ns;
            if (segments.state[segment] !== RUNNING) return;
            starts.push(start);
            ends.push(start + ns);
        });
    // Estimated stays on a core can overlap by a little.
    const levels = timeByLevel(starts, ends, range, switched ? Infinity : scene.cpus)
        .map((ns, running) => (running ? ns : ns - pausedIn(range)))
        .map((ns, running) => ({ running, ns, share: shareOf(ns, range) }));
    const meanCores = shareOf(stateNs[RUNNING], range);
    const row = {
        cpus: scene.cpus,
        capacity: scene.capacity,
        mean_cores: meanCores,
        share: meanCores === null ? null : meanCores / scene.capacity,
        program_ns: stateNs[RUNNING],
        queued_ns: stateNs[PREEMPTED] + stateNs[READY],
        levels: exactSegments ? listOf(levels) : undefined,
    };
    return [row];
}
