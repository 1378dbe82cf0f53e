// Light and dark. The page follows the system until the reader chooses.
import { changed, keep } from "#page/address.js";
import { button, find } from "#page/dom.js";

/** Adds the switch to the header. Each change is a "theme" event on the document. */
export function startTheme() {
    const root = document.documentElement;
    const system = matchMedia("(prefers-color-scheme: dark)");
    const toggle = button("", () => choose(root.dataset.theme === "dark" ? "light" : "dark"));
    let chosen = "";

    /** @param {string} theme anything but "light" and "dark" follows the system */
    function choose(theme) {
        chosen = ["light", "dark"].includes(theme) ? theme : "";
        root.dataset.theme = chosen || (system.matches ? "dark" : "light");
        toggle.textContent = root.dataset.theme === "dark" ? "Light theme" : "Dark theme";
        document.dispatchEvent(new Event("theme"));
        changed();
    }

    find("header").append(toggle);
    system.addEventListener("change", () => choose(chosen));
    keep("theme", { read: () => chosen, restore: choose, lasting: true });
    choose("");
}
