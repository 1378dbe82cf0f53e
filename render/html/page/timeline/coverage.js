// How much of each column of pixels some stretches cover, and the picture of that. Where stretches
// meet in a column it shows their shares, and none that is present gets less than a pixel.
import { whole } from "#page/recording.js";
import { mix } from "#page/timeline/colors.js";

/** @import { Paint } from "#page/timeline/colors.js" */
/** @typedef {{from: number, to: number, stepNs: number, count: number}} Columns */

/** Below this, a share is what rounding left over. */
const NOTHING = 1e-9;

export class Coverage {
    /**
     * @param {Columns} columns
     * @param {number} layers
     */
    constructor(columns, layers) {
        this.from = columns.from;
        this.perNs = 1 / columns.stepNs;
        this.count = columns.count;
        this.layers = layers;
        /** Where the page's range begins and ends, in columns. */
        this.left = Math.max((whole.from - columns.from) * this.perNs, 0);
        this.right = Math.min((whole.to - columns.from) * this.perNs, columns.count);
        /** By column and then layer. Until `finish`, only what covers part of a column. */
        this.levels = new Float64Array((columns.count + 1) * layers);
        /** The change in what covers whole columns, so that a long stretch costs no more. */
        this.steps = new Float64Array((columns.count + 1) * layers);
    }

    /**
     * @param {number} layer
     * @param {number} start
     * @param {number} length
     */
    add(layer, start, length, level = 1) {
        let left = (start - this.from) * this.perNs;
        let right = (start + length - this.from) * this.perNs;
        if (left < this.left) left = this.left;
        if (right > this.right) right = this.right;
        if (right <= left) return;
        const first = left | 0;
        const last = right | 0;
        const at = first * this.layers + layer;
        if (first === last) {
            this.levels[at] += (right - left) * level;
            return;
        }
        this.levels[at] += (first + 1 - left) * level;
        this.levels[last * this.layers + layer] += (right - last) * level;
        this.steps[at + this.layers] += level;
        this.steps[last * this.layers + layer] -= level;
    }

    finish() {
        const { levels, steps, layers } = this;
        for (let at = layers; at < levels.length; at++) {
            steps[at] += steps[at - layers];
            levels[at] += steps[at];
        }
        // A column at either end lies partly outside the range. Its level is that of the rest.
        for (const column of new Set([Math.floor(this.left), Math.floor(this.right)])) {
            const inside = Math.min(column + 1, this.right) - Math.max(column, this.left);
            for (let i = 0; inside > 0 && i < layers; i++) levels[column * layers + i] /= inside;
        }
        return this;
    }

    /** @param {number} column */
    total(column) {
        let total = 0;
        for (let i = 0; i < this.layers; i++) total += this.levels[column * this.layers + i];
        return total;
    }

    peak() {
        let peak = 0;
        for (let column = 0; column < this.count; column++)
            peak = Math.max(peak, this.total(column));
        return peak;
    }
}

/** @param {number} color */
const pixelOf = (color) => 0xff000000 | ((color & 255) << 16) | (color & 0xff00) | (color >> 16);

/** The picture of all tracks, with one pixel across for each column. */
export class Raster {
    /**
     * @param {number} width
     * @param {number} height
     */
    constructor(width, height) {
        this.image = new ImageData(width, height);
        this.pixels = new Int32Array(this.image.data.buffer);
    }

    /**
     * Stacks the layers from the bottom of a box up.
     * @param {Coverage} coverage
     * @param {Paint[]} paints one for each layer
     * @param {{top: number, height: number}} box
     * @param {number} fullLevel what reaches the top; 0 fills each column that has anything
     */
    stack(coverage, paints, { top, height }, fullLevel, leastPx = 1) {
        const { width, height: limit } = this.image;
        const plain = paints.map(({ color }) => pixelOf(color));
        const stripe = paints.map(({ color, hatched }) =>
            pixelOf(hatched ? mix(color, 0x808080, 0.7) : color),
        );
        const heights = new Int32Array(coverage.layers);
        for (let x = 0; x < coverage.count; x++) {
            divide(coverage, x, heights, { height, fullLevel, leastPx });
            for (let layer = 0, y = top + height; layer < heights.length; layer++) {
                if (!heights[layer]) continue;
                const stop = Math.min(y, limit);
                y -= heights[layer];
                for (let row = Math.max(y, top, 0); row < stop; row++)
                    this.pixels[row * width + x] = (x + row) & 3 ? plain[layer] : stripe[layer];
            }
        }
    }
}

/**
 * Gives each layer of a column its pixels. The tallest pays for those too rare to earn one, as far
 * as it can: the column as a whole stays true to its level.
 * @param {Coverage} coverage
 * @param {number} column
 * @param {Int32Array} heights
 * @param {{height: number, fullLevel: number, leastPx: number}} scale
 */
function divide({ levels, layers }, column, heights, { height, fullLevel, leastPx }) {
    const at = column * layers;
    let total = 0;
    let tallest = 0;
    for (let layer = 0; layer < layers; layer++) {
        total += levels[at + layer];
        if (levels[at + layer] > levels[at + tallest]) tallest = layer;
    }
    heights.fill(0);
    if (total <= NOTHING) return;
    const totalPx = Math.max(leastPx, Math.round((height * total) / Math.max(fullLevel, total)));
    for (let layer = 0, passed = 0, given = 0; layer < layers; layer++) {
        passed += levels[at + layer];
        heights[layer] = Math.round((totalPx * passed) / total) - given;
        given += heights[layer];
    }
    for (let layer = 0; layer < layers; layer++) {
        if (heights[layer] || levels[at + layer] <= NOTHING || heights[tallest] < 2) continue;
        heights[layer]++;
        heights[tallest]--;
    }
}
