// One drawing of the timeline, and what a track must offer to be part of it.
import { shortened } from "#page/names.js";
import { textColorOn } from "#page/timeline/colors.js";

/** @import { Range } from "#page/recording.js" */
/** @import { Colors } from "#page/timeline/colors.js" */
/** @import { Columns, Raster } from "#page/timeline/coverage.js" */

/**
 * @typedef {{top: number, height: number}} Box
 * @typedef {{time: number, pixel: Range}} Spot
 * @typedef {{lines: (Node | string | null)[], pick?: import("#page/state.js").Pick}} Probe
 *
 * @typedef {object} Track one row of the timeline
 * @property {string} name
 * @property {number} height
 * @property {string} [detail] beside the name
 * @property {number} [depth] of its indent
 * @property {number} [rank] of its thread's colour on the cores
 * @property {string} [foldKey] it can be folded and unfolded
 * @property {boolean} [open]
 * @property {number[]} [threads] whose states it shows
 * @property {(frame: Frame, raster: Raster, box: Box) => void} [paint]
 * @property {(frame: Frame, box: Box) => void} [annotate] draws over the picture
 * @property {(spot: Spot) => Probe | null} [probe] explains what is under the pointer
 */

export const FONT = "11px system-ui, sans-serif";
/** Narrower stretches get no caption. */
export const CAPTION_PX = 44;

export class Frame {
    /**
     * @param {CanvasRenderingContext2D} context
     * @param {Range} view
     * @param {{width: number, height: number}} size
     * @param {Colors} colors
     */
    constructor(context, view, { width, height }, colors) {
        this.context = context;
        this.view = view;
        this.width = width;
        this.height = height;
        this.colors = colors;
        this.nsPerPx = Math.max(view.to - view.from, 1) / width;
        /** @type {Columns} those of the picture, once it is drawn */
        this.columns = { ...view, stepNs: this.nsPerPx, count: width };
    }

    /**
     * Canvases misdraw far beyond their edges, so such times come to lie just outside.
     * @param {number} time
     */
    x(time) {
        return Math.min(Math.max((time - this.view.from) / this.nsPerPx, -8), this.width + 8);
    }

    /**
     * Writes on a stretch, as much as fits.
     * @param {string} text
     * @param {Range} range
     * @param {Box} box
     * @param {number} background
     */
    caption(text, { from, to }, box, background) {
        const left = Math.max(this.x(from), 0) + 4;
        const room = Math.min(this.x(to), this.width) - left - 4;
        if (room <= 0) return;
        text = shortened(text, (text.length * room) / this.context.measureText(text).width);
        const width = this.context.measureText(text).width;
        const fitting = Math.floor((text.length * room) / width) - 2;
        if (width > room && fitting < 4) return;
        this.context.fillStyle = textColorOn(background);
        const shown = width > room ? `${text.slice(0, fitting).toWellFormed()}…` : text;
        this.context.fillText(shown, left, box.top + box.height / 2 + 1, room);
    }
}
