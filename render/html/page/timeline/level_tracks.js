// Tracks that show a level over time, such as the recorded counters.
import { readings, scene } from "#page/recording.js";
import { offsetsOf } from "#page/sheets.js";
import { moment } from "#page/time_of_day.js";
import { cssColor } from "#page/timeline/colors.js";
import { Coverage } from "#page/timeline/coverage.js";
import { bytes, count, roundUp } from "#page/units.js";

/** @import { Paint } from "#page/timeline/colors.js" */
/** @import { Frame, Track } from "#page/timeline/frame.js" */

/** @param {number} peak */
const scaleFor = (peak) => (peak < 20 ? Math.max(Math.ceil(peak), 1) : roundUp(peak));

/** @param {number} peak */
const powerOfTwo = (peak) => 2 ** Math.ceil(Math.log2(Math.max(peak, 1)));

/**
 * @param {object} level
 * @param {string} level.name
 * @param {string[]} level.layerNames
 * @param {(frame: Frame) => Coverage} level.cover
 * @param {(frame: Frame) => Paint[]} level.paints
 * @param {number} [level.fullLevel] else the scale follows the peak in view
 * @param {(amount: number) => string} [level.word]
 * @returns {Track}
 */
export function levelTrack({ name, layerNames, cover, paints, fullLevel, word = count }) {
    /** @type {Coverage | undefined} */
    let shown;
    let top = 1;
    return {
        name,
        height: 34,
        paint(frame, raster, box) {
            shown = cover(frame);
            top = fullLevel ?? (word === bytes ? powerOfTwo : scaleFor)(shown.peak() * (1 - 1e-9));
            raster.stack(shown, paints(frame), box, top);
        },
        annotate({ context, colors }, box) {
            context.fillStyle = `${cssColor(colors.paper)}cc`;
            context.fillRect(0, box.top, context.measureText(word(top)).width + 6, 13);
            context.fillStyle = cssColor(colors.ink);
            context.fillText(word(top), 3, box.top + 7);
        },
        probe({ time }) {
            if (!shown) return null;
            const { levels, layers, from, perNs } = shown;
            const column = Math.min(Math.floor((time - from) * perNs), shown.count - 1);
            const lines = layerNames.map(
                (layer, i) => `${layer}: ${word(Math.max(levels[column * layers + i], 0))}`,
            );
            return { lines: [name, ...lines, `at ${moment(time)}`] };
        },
    };
}

/**
 * A level holds until the next reading. What adds up is drawn as its rate.
 * @param {number} first
 * @param {number} stop
 * @param {number} rateNs how many nanoseconds a rate is given for; 0 for a level
 * @param {Frame} frame
 */
function coverReadings(first, stop, rateNs, frame) {
    const coverage = new Coverage(frame.columns, 1);
    const { time, value } = readings;
    for (let i = first; i + 1 < stop; i++) {
        const length = time[i + 1] - time[i];
        const rate = ((value[i + 1] - value[i]) * rateNs) / length;
        coverage.add(0, time[i], length, rateNs ? rate : value[i]);
    }
    return coverage.finish();
}

export function counterTracks() {
    const offsets = offsetsOf(readings.counter, scene.counters.length);
    return scene.counters.map(({ name, unit, cumulative }, i) => {
        const [rateName, rateNs] = unit === "time" ? ["Seconds per second", 1] : ["Rate", 1e9];
        const amount = unit === "bytes" ? bytes : count;
        return levelTrack({
            name,
            layerNames: [cumulative ? rateName : "Value"],
            cover: (frame) =>
                coverReadings(offsets[i], offsets[i + 1], cumulative ? rateNs : 0, frame),
            paints: ({ colors }) => [{ color: colors.categories[0] }],
            word: cumulative && unit !== "time" ? (level) => `${amount(level)}/s` : amount,
        });
    });
}
