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
 * Text that leads somewhere. Unlike a button's, it can be selected.
 * @param {string} text
 * @param {() => void} action
 */
export function link(text, action) {
    const made = element("span", "link", text);
    Object.assign(made, { role: "link", tabIndex: 0 });
    made.addEventListener("click", (event) => {
        event.stopPropagation();
        if (!getSelection()?.toString() || !getSelection()?.containsNode(made, true)) action();
    });
    made.addEventListener("keydown", ({ key }) => key === "Enter" && action());
    return made;
}

/**
 * Its label comes from the styles, and so is no part of the text around it.
 * @param {string} text
 */
export function copyButton(text) {
    const copy = () => navigator.clipboard.writeText(text).then(() => (made.dataset.done = "true"));
    const made = button("", copy, "copy");
    made.setAttribute("aria-label", "Copy");
    for (const leaving of ["blur", "pointerleave"])
        made.addEventListener(leaving, () => delete made.dataset.done);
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
