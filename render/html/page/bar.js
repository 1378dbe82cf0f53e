// The bar that stays at the top of the window, and its links to the sections.
import { beginJump } from "#page/address.js";
import { element, find } from "#page/dom.js";

/** @param {Element} section */
export function showSection(section) {
    beginJump();
    section.scrollIntoView();
}

/**
 * @param {string} name
 * @param {string} id of the section
 */
export function addSectionLink(name, id) {
    const link = element("a", "", name);
    link.href = `#at=${id}`;
    link.addEventListener("click", (event) => {
        event.preventDefault();
        showSection(find(`#${id}`));
    });
    find("#contents").append(link);
}

/** The styles leave room for the bar, however many lines it takes. */
export function startBar() {
    const bar = find("nav");
    const measure = () =>
        document.documentElement.style.setProperty("--bar-height", `${bar.offsetHeight}px`);
    document.body.prepend(bar);
    measure();
    new ResizeObserver(measure).observe(bar);
}
