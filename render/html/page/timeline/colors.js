// The charts' palette, as the theme changes it.
import { element } from "#page/dom.js";
import { scene } from "#page/recording.js";

/** @typedef {{color: number, hatched?: boolean}} Paint the colour is 0xRRGGBB */

/** @param {number} color */
export const cssColor = (color) => `#${color.toString(16).padStart(6, "0")}`;

/**
 * @param {number} first
 * @param {number} second
 * @param {number} share of the second
 */
export function mix(first, second, share) {
    const channel = (/** @type {number} */ shift) =>
        Math.round(((first >> shift) & 255) * (1 - share) + ((second >> shift) & 255) * share);
    return (channel(16) << 16) | (channel(8) << 8) | channel(0);
}

/** @param {number} color */
export function textColorOn(color) {
    const luma = 0.299 * (color >> 16) + 0.587 * ((color >> 8) & 255) + 0.114 * (color & 255);
    return luma > 128 ? "#1b2028" : "#ffffff";
}

export function readColors() {
    const style = getComputedStyle(document.documentElement);
    const read = (/** @type {string} */ name, fallback = 0) => {
        const value = style.getPropertyValue(`--${name}`).trim();
        return value ? parseInt(value.slice(1), 16) : fallback;
    };
    const dark = document.documentElement.dataset.theme === "dark";
    return {
        ...{ paper: read("paper"), track: read("track"), rule: read("rule"), ink: read("ink") },
        ...{ neutral: read("neutral"), muted: read("muted"), accent: read("accent") },
        ...{ path: read("path"), finding: read("finding"), lockWait: read("lock-wait") },
        /** @type {Paint[]} */
        states: scene.states.map(({ name, color, hatched }) => ({
            color: read(`state-${name}`, color),
            hatched,
        })),
        categories: scene.categoryColors.map((color) =>
            dark ? mix(color, 0xffffff, 0.15) : color,
        ),
    };
}

/** @typedef {ReturnType<typeof readColors>} Colors */

/** @param {string} background */
export function swatch(background) {
    const made = element("span", "swatch");
    made.style.backgroundColor = background;
    return made;
}

/**
 * A line of a legend or a tooltip that starts with a state's colour and name.
 * @param {number} state
 * @param {string} remark
 */
export function stateEntry(state, remark) {
    const { name, color, hatched } = scene.states[state];
    const sample = swatch(`var(--state-${name}, ${cssColor(color)})`);
    sample.classList.toggle("hatched", hatched);
    return element("div", "entry", sample, name, element("span", "muted", remark));
}
