// The toolbar, and the form for the range.
import { find, findAs } from "#page/dom.js";
import { familyOf, overlap, scene, waits, whole } from "#page/recording.js";
import { selectRange, state, update, watch } from "#page/state.js";
import { parseTimeOfDay, timeOfDay } from "#page/time_of_day.js";
import { bringIntoView, fitSelection, glideTo, showAll } from "#page/timeline/navigation.js";
import { zoomed } from "#page/timeline/navigation.js";
import { isStepping, stepByLength } from "#page/timeline/steps.js";
import { duration, exactTime, parseTime } from "#page/units.js";

/** Of each class, in the menu. Any other can still be chosen from its table or from a wait. */
const MOST_FAMILIES = 100;
const CLASS_TITLES = { lock: "Locks", signal: "Conditions and their kin", file: "Files" };

/** @type {Record<string, () => void>} */
const ACTIONS = {
    "zoom-in": () => glideTo(zoomed(2)),
    "zoom-out": () => glideTo(zoomed(1 / 2)),
    fit: fitSelection,
    reset: showAll,
    next: () => stepByLength(1),
    previous: () => stepByLength(-1),
    path: () => update({ path: !state.path }),
    wakes: () => update({ wakes: !state.wakes }),
    "select-view": () => selectRange(state.view),
    "select-all": () => selectRange(whole),
};

function startFamilyMenu() {
    const menu = findAs("#family", HTMLSelectElement);
    const waitNs = new Float64Array(scene.families.length);
    for (let wait = 0; wait < waits.rows; wait++)
        if (waits.object[wait] >= 0)
            waitNs[familyOf(wait)] += overlap(waits.start[wait], waits.length[wait], whole);
    const worstFirst = [...waitNs.keys()].sort((a, b) => waitNs[b] - waitNs[a]);
    const optionFor = (/** @type {number} */ i) => new Option(scene.families[i].name, String(i));

    menu.append(new Option("Highlight a lock…", "-1"));
    for (const [name, label] of Object.entries(CLASS_TITLES)) {
        const group = Object.assign(document.createElement("optgroup"), { label });
        const members = worstFirst.filter((i) => scene.families[i].class === name);
        group.append(...members.slice(0, MOST_FAMILIES).map(optionFor));
        if (members.length) menu.append(group);
    }
    menu.addEventListener("change", () => update({ family: Number(menu.value) }));
    watch(["family"], () => {
        if (!menu.querySelector(`[value="${state.family}"]`)) menu.append(optionFor(state.family));
        menu.value = String(state.family);
    });
}

/** @param {string} text */
const parseEdge = (text) => (text.includes(":") ? parseTimeOfDay(text) : parseTime(text));

function startRangeForm() {
    const form = find("#range");
    const [from, to] = ["from", "to"].map((name) => findAs(`[name=${name}]`, HTMLInputElement));
    form.addEventListener("submit", (event) => {
        const range = { from: parseEdge(from.value), to: parseEdge(to.value) };
        event.preventDefault();
        if (range.from < range.to && range.from < whole.to && range.to > whole.from) {
            selectRange(range);
            // The keys are shortcuts again.
            for (const input of [from, to]) input.blur();
            return bringIntoView(state.range ?? whole);
        }
        const limits = `${exactTime(whole.from)} and ${exactTime(whole.to)}`;
        const example = timeOfDay(whole.from) || "200ms";
        to.setCustomValidity(
            `Give a start and a later end between ${limits}, such as 1.5s or ${example}.`,
        );
        to.reportValidity();
    });
    form.addEventListener("input", () => to.setCustomValidity(""));
    watch(["range"], () => {
        from.value = exactTime((state.range ?? whole).from);
        to.value = exactTime((state.range ?? whole).to);
        to.setCustomValidity("");
        form.classList.toggle("selected", Boolean(state.range));
        find("#select-all").toggleAttribute("disabled", !state.range);
    });
}

export function startControls() {
    for (const [id, action] of Object.entries(ACTIONS))
        find(`#${id}`).addEventListener("click", action);
    if (scene.stuck.length)
        Object.assign(find("#path"), {
            textContent: "Stuck threads",
            title: "Draw the waits that never ended (C)",
        });
    for (const key of /** @type {const} */ (["path", "wakes"]))
        watch([key], () => find(`#${key}`).setAttribute("aria-pressed", String(state[key])));
    watch(["pick", "range"], () =>
        find("#fit").toggleAttribute("disabled", !state.pick && !state.range),
    );
    watch(["pick", "range", "family", "search"], () => {
        const stepping = isStepping();
        find("#next").textContent = stepping ? "Next shorter" : "Longest wait";
        find("#previous").toggleAttribute("disabled", !stepping);
    });
    watch(["view"], () => {
        const { from, to } = state.view;
        const since = timeOfDay(from) && `, from ${timeOfDay(from)}`;
        find("#span").textContent = `${duration(Math.round(to - from))} in view${since}`;
        Object.assign(find("#span").dataset, { from, to });
    });
    startFamilyMenu();
    startRangeForm();
}
