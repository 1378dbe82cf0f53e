// The tracks' pixels. Painting them walks every segment in view, so the picture reaches beyond the
// view on both sides and a pan only moves it. If it is slow to paint, a zoom stretches it at first.
import { contextOf, element } from "#page/dom.js";
import { scene, whole } from "#page/recording.js";
import { Raster } from "#page/timeline/coverage.js";

/** @import { Columns } from "#page/timeline/coverage.js" */
/** @import { Frame } from "#page/timeline/frame.js" */

/** In widths of the view. */
const MARGIN = 0.5;
const QUICK_MS = 8;
const MOST_STRETCH = 2;

const canvas = element("canvas");
let raster = new Raster(1, 1);
/** @type {Columns | null} */
let columns = null;
let stale = true;
let paintMs = 0;

/** For when anything but the view has changed. */
export const discardPicture = () => (stale = true);

/**
 * Columns are made of whole slots, within which the order of summed segments means nothing.
 * @param {Frame} frame
 */
const stepFor = ({ nsPerPx }) =>
    scene.slotNs > 1 ? Math.ceil(nsPerPx / scene.slotNs) * scene.slotNs : nsPerPx;

/**
 * Columns keep their places in time, so that the shares do not flicker from one picture to the next.
 * @param {Frame} frame
 * @returns {Columns}
 */
function columnsFor(frame) {
    const { view } = frame;
    const [stepNs, marginNs] = [stepFor(frame), MARGIN * (view.to - view.from)];
    const from = Math.floor(Math.max(view.from - marginNs, whole.from) / stepNs) * stepNs;
    const count = Math.floor((Math.min(view.to + marginNs, whole.to) - from) / stepNs) + 1;
    return { from, to: from + count * stepNs, stepNs, count };
}

/**
 * Sets the frame's columns and draws the picture. Returns false if that was only stretched.
 * @param {Frame} frame
 * @param {boolean} hurried
 * @param {(raster: Raster) => void} paint
 */
export function drawPicture(frame, hurried, paint) {
    const { view, height, nsPerPx } = frame;
    const covers = columns && columns.from <= view.from && columns.to >= view.to;
    const stretch =
        columns && covers ? Math.abs(Math.log(columns.stepNs / stepFor(frame))) : Infinity;
    const stretched = stretch > 1e-6;
    const willDo = hurried && !stale && paintMs > QUICK_MS && stretch < Math.log(MOST_STRETCH);
    if (!columns || (stretched && !willDo)) [columns, stale] = [columnsFor(frame), true];
    frame.columns = columns;

    if (stale || canvas.height !== height) {
        const began = performance.now();
        const width = Math.max(canvas.width, columns.count);
        if (raster.image.width !== width || raster.image.height !== height) {
            Object.assign(canvas, { width, height });
            raster = new Raster(width, height);
        }
        raster.pixels.fill(0);
        paint(raster);
        contextOf(canvas).putImageData(raster.image, 0, 0, 0, 0, columns.count, height);
        [stale, paintMs] = [false, performance.now() - began];
    }
    const left = Math.round((columns.from - view.from) / nsPerPx);
    const drawnWidth = Math.round((columns.to - columns.from) / nsPerPx);
    frame.context.drawImage(canvas, 0, 0, columns.count, height, left, 0, drawnWidth, height);
    return !(stretched && willDo);
}
