// Figures as people read them, in the words of analyzer/units.c.

/**
 * @param {number} amount
 * @param {number} step
 * @param {string[]} units
 */
function scaled(amount, step, units) {
    let unit = 0;
    for (; Math.abs(amount) >= 999.5 && unit + 1 < units.length; unit++) amount /= step;
    const size = Math.abs(amount);
    const decimals = unit === 0 || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2;
    return `${amount.toFixed(decimals)} ${units[unit]}`;
}

/** @param {number} ns */
export const duration = (ns) => (ns ? scaled(ns, 1000, ["ns", "µs", "ms", "s"]) : "0");

/** @param {number} amount */
export const bytes = (amount) => scaled(amount, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);

export const count = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 }).format;

/**
 * @param {number} amount
 * @param {string} noun
 */
export const plural = (amount, noun) => `${count(amount)} ${noun}${amount === 1 ? "" : "s"}`;

/** @param {number} share */
export function percent(share) {
    const value = share * 100;
    if (value > 0 && value < 0.05) return "<0.1%";
    return `${value.toFixed(value !== 0 && Math.abs(value) < 9.95 ? 1 : 0)}%`;
}

/** The ends of a shorter stretch are given to the nanosecond. */
const BRIEF_NS = 100_000;

/**
 * @param {number} ns
 * @param {number} lengthNs of the stretch that it is an end of
 */
export const instant = (ns, lengthNs = BRIEF_NS) =>
    `${(ns / 1e9).toFixed(lengthNs < BRIEF_NS ? 9 : 6)} s`;

/**
 * To the nanosecond, as --from and --to take it.
 * @param {number} ns
 */
export const exactTime = (ns) => `${(ns / 1e9).toFixed(9).replace(/\.?0+$/, "")}s`;

/** @type {Record<string, number>} */
const UNIT_NS = { ns: 1, us: 1e3, µs: 1e3, ms: 1e6, s: 1e9, m: 6e10 };

/**
 * Reads "1.5s" or "200ms"; a bare number is seconds. NaN for anything else.
 * @param {string} text
 */
export function parseTime(text) {
    const match = /^\s*([\d.]+)\s*(ns|us|µs|ms|s|m)?\s*$/.exec(text);
    return match ? Math.round(Number(match[1]) * UNIT_NS[match[2] ?? "s"]) : NaN;
}

/**
 * The least of 1, 2, 5, 10, 20… that is at least `amount`.
 * @param {number} amount
 */
export function roundUp(amount) {
    const power = 10 ** Math.floor(Math.log10(Math.max(amount, 1)));
    return power * ([1, 2, 5].find((factor) => power * factor >= amount) ?? 10);
}
