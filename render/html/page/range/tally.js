// What the tables of a range have in common: quantiles, groups, and time charged to code.
import { overlap, selectedThreads, waits, waitsIn } from "#page/recording.js";
import { callerOf, codeOf, isRecorded } from "#page/stacks.js";

/** @import { Range } from "#page/recording.js" */

/**
 * By nearest rank; null for no values.
 * @param {Float64Array} sorted
 * @param {number} share
 */
export const quantile = (sorted, share) =>
    sorted.length ? sorted[Math.max(Math.ceil(share * sorted.length), 1) - 1] : null;

/** @param {Iterable<number>} values */
export function sum(values) {
    let total = 0;
    for (const value of values) total += value;
    return total;
}

/**
 * @template Item, Key
 * @param {Item[]} items
 * @param {(item: Item) => Key} keyOf
 */
export function groupBy(items, keyOf) {
    /** @type {Map<Key, Item[]>} */
    const groups = new Map();
    for (const item of items) {
        const key = keyOf(item);
        if (!groups.get(key)?.push(item)) groups.set(key, [item]);
    }
    return groups;
}

/**
 * @param {Range} range
 * @param {(wait: number) => boolean} wanted
 */
export function waitsOf(range, wanted) {
    const found = [];
    for (const { id } of selectedThreads) {
        const [first, stop] = waitsIn(id, range);
        for (let wait = first; wait < stop; wait++) if (wanted(wait)) found.push(wait);
    }
    return found;
}

/**
 * Durations are clipped to the range, and a wait counts where it starts.
 * @param {number[]} list of waits
 * @param {Range} range
 */
export function measure(list, range) {
    const lengths = list.map((wait) => overlap(waits.start[wait], waits.length[wait], range));
    const started = list.filter(
        (wait) => waits.start[wait] >= range.from && !waits.continued[wait],
    );
    return { lengths, started, count: started.length, ns: sum(lengths) };
}

/**
 * Rows for the callers of some stacks, costliest first. Each shows its costliest stack.
 * @template {{stack: number, ns: number, count: number}} Charge
 * @param {Charge[]} charges one for each stack
 * @param {number} totalNs
 * @param {(charges: Charge[]) => import("#page/tables/data.js").Row} moreCells
 */
export function siteRows(charges, totalNs, moreCells = () => ({})) {
    charges.sort((a, b) => b.ns - a.ns || b.count - a.count);
    const sites = groupBy(charges, ({ stack }) => {
        const caller = callerOf(stack);
        return `${caller?.name} ${caller?.file} ${caller?.line}`;
    });
    const rows = [...sites.values()].map((parts) => {
        const ns = Math.round(sum(parts.map((part) => part.ns)));
        const [{ stack }] = parts;
        return {
            caller: codeOf(stack),
            wait_ns: ns,
            share: totalNs ? ns / totalNs : null,
            count: sum(parts.map((part) => part.count)),
            stack: isRecorded(stack) ? stack : null,
            ...moreCells(parts),
        };
    });
    return rows.sort((a, b) => b.wait_ns - a.wait_ns);
}

/**
 * @param {number[]} list of waits
 * @param {Float64Array} stackOf the column that names the code to charge
 * @param {Range} range
 * @param {number} totalNs
 */
export function waitSites(list, stackOf, range, totalNs) {
    const byStack = [...groupBy(list, (wait) => stackOf[wait])];
    return siteRows(
        byStack.map(([stack, group]) => ({ stack, ...measure(group, range) })),
        totalNs,
    );
}

/**
 * For each number, how long just that many stretches went on at once.
 * @param {number[]} starts of some stretches
 * @param {number[]} ends
 * @param {Range} range
 */
export function timeByLevel(starts, ends, { from, to }, highest = Infinity) {
    const [ups, downs] = [starts, ends].map((times) => Float64Array.from(times).sort());
    /** @type {number[]} */
    const levelNs = [];
    for (let up = 0, down = 0, now = from; now < to;) {
        const next = Math.min(ups[up] ?? to, downs[down] ?? to, to);
        const level = Math.min(up - down, highest);
        if (next > now) levelNs[level] = (levelNs[level] ?? 0) + next - now;
        if (ups[up] === next) up++;
        else down++;
        now = next;
    }
    return Array.from(levelNs, (ns = 0) => ns);
}
