// Keeps the reader's place after the address's "#", for a reload, a link and the browser's history.
// Each part of the page names the fields that it keeps there.

/**
 * @typedef {object} Field
 * @property {() => string} read empty for the default
 * @property {(text: string) => void} restore may be given any text
 * @property {boolean} [lasting] going back does not undo it
 */

/** Browsers limit how often the address may change. */
const SETTLE_MS = 200;
/** How far a scroll to a section can fall short of it. */
const ROUNDING_PX = 2;

/** @type {Map<string, Field>} */
const fields = new Map();
let timer = 0;
let started = false;
let jumping = false;

/**
 * Fields are restored in the order in which they were named.
 * @param {string} name
 * @param {Field} field
 */
export const keep = (name, field) => fields.set(name, field);

function store() {
    const kept = [...fields].map(([name, { read }]) => [name, read()]).filter(([, text]) => text);
    const hash = kept.length ? `#${new URLSearchParams(kept)}`.replaceAll("%2C", ",") : "";
    clearTimeout(timer);
    if (hash !== location.hash) history.replaceState(null, "", hash || "#");
}

/**
 * Call it when a field has changed.
 * @param {boolean} [continuing] more changes are likely to follow, as in a drag
 */
export function changed(continuing = false) {
    clearTimeout(timer);
    if (started) timer = window.setTimeout(store, continuing && !jumping ? SETTLE_MS : 0);
}

/** Call it before a jump, so that Back returns to here. One click or key is one jump. */
export function beginJump() {
    if (jumping || !started) return;
    store();
    history.pushState(null, "", location.href);
    jumping = true;
    setTimeout(() => {
        jumping = false;
        store();
    });
}

function restore() {
    const given = new URLSearchParams(location.hash.slice(1));
    const first = !started;
    started = false;
    for (const [name, field] of fields) {
        const text = given.get(name) ?? "";
        if (text !== field.read() && (first || !field.lasting)) field.restore(text);
    }
    started = true;
    changed(true);
}

/** How much of the window's top the bar covers. */
const coveredPx = () => document.querySelector("nav")?.offsetHeight ?? 0;

/** The section at the top of the window, and how far that is scrolled into it. */
function readScroll() {
    const pastPx = (/** @type {Element} */ section) =>
        Math.round(coveredPx() - section.getBoundingClientRect().top);
    const section = [...document.querySelectorAll("section[id]")].findLast(
        (shown) => shown.clientHeight && pastPx(shown) >= -ROUNDING_PX,
    );
    if (scrollY < 1) return "";
    return section ? `${section.id},${pastPx(section)}` : `,${Math.round(scrollY)}`;
}

/** @param {string} text */
function restoreScroll(text) {
    const [id, pastPx] = text.split(",");
    const section = document.getElementById(id);
    const top = section ? scrollY + section.getBoundingClientRect().top - coveredPx() : 0;
    scrollTo(0, top + (Number(pastPx) || 0));
}

/** Call it last, when the page has its height. */
export function startAddress() {
    history.scrollRestoration = "manual";
    keep("at", { read: readScroll, restore: restoreScroll });
    restore();
    addEventListener("popstate", restore);
    addEventListener("scroll", () => changed(true), { capture: true });
}
