// Building and finding elements. Text enters the page only as text nodes, never as markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string | null)[]} children
 */
export function element(tag, className = "", ...children) {
    const made = document.createElement(tag);
    if (className) made.className = className;
    made.append(...children.filter((child) => child !== null));
    return made;
}

/**
 * @param {string} label
 * @param {() => void} action
 */
export function button(label, action, className = "") {
    const made = element("button", className, label);
    made.type = "button";
    made.addEventListener("click", (event) => {
        event.stopPropagation();
        action();
    });
    return made;
}

/**
 * @template {Element} Type
 * @param {string} selector
 * @param {new () => Type} type
 */
export function findAs(selector, type) {
    const found = document.querySelector(selector);
    if (!(found instanceof type)) throw new Error(`the page has no ${selector}`);
    return found;
}

/** @param {string} selector */
export const find = (selector) => findAs(selector, HTMLElement);

/**
 * Reads a block that tl_html_data wrote.
 * @param {string} name
 * @returns {unknown}
 */
export const readData = (name) => JSON.parse(find(`script[data-name="${name}"]`).textContent);

/** @param {HTMLCanvasElement} canvas */
export function contextOf(canvas) {
    const context = canvas.getContext("2d");
    if (!context) throw new Error("this browser cannot draw on a canvas");
    return context;
}
