// Instants as the recording machine's clock showed them, as in analyzer/common/time_of_day.c.
import { scene } from "#page/recording.js";
import { instant } from "#page/units.js";

const DAY_NS = 86400e9;

/** @param {string} text such as "14:03" or "14:03:07.250". NaN for anything else. */
function sinceMidnight(text) {
    const match = /^\s*([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?\s*$/.exec(text);
    if (!match) return NaN;
    const seconds = Number((match[3] ?? "0").replace(",", "."));
    return Math.round((Number(match[1]) * 3600 + Number(match[2]) * 60 + seconds) * 1e9);
}

const startNs = sinceMidnight(/T([\d:.]+)/.exec(scene.startedAt ?? "")?.[1] ?? "");

/**
 * "14:03:07.250", or nothing where the recording does not tell.
 * @param {number} ns
 */
export const timeOfDay = (ns) =>
    Number.isNaN(startNs) ? "" : new Date((startNs + ns) / 1e6).toISOString().slice(11, 23);

/**
 * An instant, with its time of day where that is known.
 * @param {number} ns
 * @param {number} [lengthNs] as for `instant`
 */
export const moment = (ns, lengthNs) =>
    instant(ns, lengthNs) + (timeOfDay(ns) && ` (${timeOfDay(ns)})`);

/**
 * The first such time in the page's range, or else the nearest to it. NaN for any other text.
 * @param {string} text
 */
export function parseTimeOfDay(text) {
    const { from, to } = scene;
    const next = from + ((((sinceMidnight(text) - startNs - from) % DAY_NS) + DAY_NS) % DAY_NS);
    return next - to > from - (next - DAY_NS) ? next - DAY_NS : next;
}
