// Unpacks what render/html/sheet.c stored.

/**
 * @typedef {object} StoredSheet
 * @property {number} rows
 * @property {number} shortestNs
 * @property {Record<string, {delta: boolean, data: string}>} columns
 */

/**
 * Rows shorter than `shortestNs` were left out.
 * @template {string} Name
 * @typedef {Record<Name, Float64Array> & {rows: number, shortestNs: number}} Sheet
 */

/** @param {string} base64 */
async function inflate(base64) {
    const text = atob(base64);
    const bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
    const { readable, writable } = new DecompressionStream("deflate");
    const writer = writable.getWriter();
    const reading = new Response(readable).arrayBuffer();
    await writer.write(bytes);
    await writer.close();
    return new Uint8Array(await reading);
}

/**
 * Times pass 32 bits, so this multiplies where one would shift.
 * @param {Uint8Array} bytes
 * @param {number} rows
 * @param {boolean} delta
 */
function readVarints(bytes, rows, delta) {
    const values = new Float64Array(rows);
    for (let row = 0, at = 0, last = 0; row < rows; row++) {
        let byte = bytes[at++];
        const negative = byte & 1;
        let size = (byte & 0x7f) >> 1;
        for (let weight = 64; byte & 0x80; weight *= 128) {
            byte = bytes[at++];
            size += (byte & 0x7f) * weight;
        }
        values[row] = last + (negative ? -size - 1 : size);
        if (delta) last = values[row];
    }
    return values;
}

/**
 * @template {string} Name
 * @param {StoredSheet} stored
 * @param {Name[]} names
 * @returns {Promise<Sheet<Name>>}
 */
export async function readSheet({ rows, shortestNs, columns }, names) {
    const read = names.map(async (name) => {
        const { data, delta } = columns[name];
        return [name, readVarints(await inflate(data), rows, delta)];
    });
    return { rows, shortestNs, ...Object.fromEntries(await Promise.all(read)) };
}

/**
 * The first index from `low` up to `high` that passes a test which all later ones pass too.
 * @param {number} low
 * @param {number} high
 * @param {(index: number) => boolean} passes
 */
export function firstWhere(low, high, passes) {
    while (low < high) {
        const middle = (low + high) >>> 1;
        if (passes(middle)) high = middle;
        else low = middle + 1;
    }
    return low;
}

/**
 * For an ascending column of owners: where each owner's rows begin, and where the last one's end.
 * @param {Float64Array} owners
 * @param {number} ownerCount
 */
export const offsetsOf = (owners, ownerCount) =>
    Uint32Array.from({ length: ownerCount + 1 }, (_, owner) =>
        firstWhere(0, owners.length, (row) => owners[row] >= owner),
    );
