// The search box. It marks the matches in all text, and steps through the things that they name.
import { find, findAs } from "#page/dom.js";
import { shortened } from "#page/names.js";
import { groupBy } from "#page/range/tally.js";
import { familyOf, scene, spans, threadName, waits } from "#page/recording.js";
import { matches, stacksThrough } from "#page/search/matches.js";
import { state, update, watch } from "#page/state.js";
import { showPick, showThread, showWait } from "#page/timeline/navigation.js";
import { longestWait } from "#page/timeline/steps.js";
import { plural } from "#page/units.js";

/** @typedef {{kind: string, name: string, show: () => boolean | void}} Step false if it is nowhere */
/** @typedef {(stacks: Uint8Array) => boolean} CodeShower */

const STATUS_LETTERS = 24;
const MARKED_TEXT = "td.text, .stack li, .finding h3 .link, #labels .name";

/** @param {import("#page/recording.js").Family} family */
const kindOf = (family) => (family.class !== "signal" ? family.class : family.kind);

/** @param {(wait: number) => boolean} wanted */
function showLongest(wanted) {
    const wait = longestWait(wanted);
    if (wait >= 0) showWait(wait);
    return wait >= 0;
}

/** @param {string} name */
function showSpan(name) {
    const rows = [...spans.label.keys()].filter((i) => scene.texts[spans.label[i]] === name);
    showPick({
        kind: "span",
        row: rows.reduce((a, b) => (spans.length[b] > spans.length[a] ? b : a)),
    });
}

/**
 * @param {CodeShower} showElsewhere
 * @returns {Step[]}
 */
function listSteps(showElsewhere) {
    const found = matches();
    /** @type {(kind: string, key: "name" | "file") => (name: string) => Step} */
    const codeStep = (kind, key) => (name) => ({
        kind,
        name,
        show() {
            const stacks = stacksThrough((frame) => frame[key] === name);
            const through = (/** @type {number} */ i) =>
                stacks[waits.stack[i]] + stacks[waits.wakerStack[i]] > 0;
            return showLongest(through) || showElsewhere(stacks);
        },
    });
    return [
        ...found.threads.map((id) => ({
            kind: "thread",
            name: threadName(id),
            show: () => showThread(id),
        })),
        ...found.families.map((family) => ({
            kind: kindOf(scene.families[family]),
            name: scene.families[family].name,
            show: () => showLongest((wait) => familyOf(wait) === family),
        })),
        ...found.functions.map(codeStep("function", "name")),
        ...found.sources.map(codeStep("source file", "file")),
        ...found.spans.map((name) => ({ kind: "span", name, show: () => showSpan(name) })),
    ];
}

function markText() {
    const { has, text } = matches();
    for (const item of document.querySelectorAll(text ? MARKED_TEXT : ".match:not(.box)"))
        item.classList.toggle("match", has(item.textContent));
}

/** @param {CodeShower} showElsewhere shows code that no wait passes through, if it can */
export function startSearch(showElsewhere = () => false) {
    const box = findAs("#search", HTMLInputElement);
    const tell = (/** @type {string} */ text) =>
        Object.assign(find("#found"), { textContent: text, title: text });
    /** @type {Step[]} */
    let steps = [];
    let place = -1;

    /** @param {1 | -1} direction */
    function step(direction) {
        if (!steps.length) return;
        place = direction > 0 ? (place + 1) % steps.length : (place > 0 ? place : steps.length) - 1;
        const { kind, name, show } = steps[place];
        const remark = show() === false ? ", in no wait here" : "";
        tell(
            `${place + 1} of ${steps.length}${remark}: ${kind} ${shortened(name, STATUS_LETTERS)}`,
        );
    }

    watch(["search"], () => {
        box.value = state.search;
        [steps, place] = [listSteps(showElsewhere), -1];
        const counts = [...groupBy(steps, ({ kind }) => kind)].map(([kind, all]) =>
            plural(all.length, kind),
        );
        tell(matches().text ? counts.join(", ") || "No match" : "");
        find("#matches").hidden = !matches().text;
        markText();
    });
    box.addEventListener("input", () => update({ search: box.value, family: -1, thread: -1 }));
    box.addEventListener("keydown", ({ key, shiftKey, repeat }) => {
        if (key === "Enter" && !repeat) step(shiftKey ? -1 : 1);
        if (key === "Escape") update({ search: "" });
    });
    find("#next-match").addEventListener("click", () => step(1));
    find("#previous-match").addEventListener("click", () => step(-1));
    const observer = new MutationObserver(() => matches().text && markText());
    for (const part of document.querySelectorAll(".grid, .view, #details, #labels"))
        observer.observe(part, { childList: true, subtree: true });
}
