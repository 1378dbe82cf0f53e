// Light and dark. The page follows the system until the reader chooses.
import { button, find } from "#page/dom.js";

/** Adds the switch to the header. Each change is a "theme" event on the document. */
export function startTheme() {
    const root = document.documentElement;
    const system = matchMedia("(prefers-color-scheme: dark)");
    const toggle = button("", () => apply(root.dataset.theme !== "dark"));

    /** @param {boolean} dark */
    function apply(dark) {
        root.dataset.theme = dark ? "dark" : "light";
        toggle.textContent = dark ? "Light theme" : "Dark theme";
        document.dispatchEvent(new Event("theme"));
    }

    find("header").append(toggle);
    system.addEventListener("change", () => apply(system.matches));
    apply(system.matches);
}
