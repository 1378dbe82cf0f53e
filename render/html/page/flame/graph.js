// The flame graph. Callers stand above their calls, and a box is as wide as its share.
import { beginJump, changed, keep } from "#page/address.js";
import { showSection } from "#page/bar.js";
import { button, copyButton, element, find } from "#page/dom.js";
import { kinds } from "#page/flame/charges.js";
import { treeOf } from "#page/flame/tree.js";
import { meaningOfName } from "#page/meanings.js";
import { shortened } from "#page/names.js";
import { sum } from "#page/range/tally.js";
import { scopeParts } from "#page/scope.js";
import { matches } from "#page/search/matches.js";
import { state, update, watch } from "#page/state.js";
import { percent } from "#page/units.js";

/** @import { Kind } from "#page/flame/charges.js" */
/** @import { CallNode } from "#page/flame/tree.js" */

/** Of the graph's width. Narrower boxes appear once a caller is chosen, and Tab passes the slim. */
const [NARROWEST, SLIM] = [0.003, 0.05];
const HUES = 7;
const [LETTER_PX, LEAST_LETTERS] = [6.2, 2];

const [firstKind = ""] = kinds.keys();
let chosen = firstKind;
let graphPx = 0;
/** @type {string[]} the names that lead to the box which fills the width */
let focus = [];
/** @type {Map<Kind, CallNode>} for the present range */
const trees = new Map();

/** @param {Kind} kind */
function treeFor(kind) {
    const tree = trees.get(kind) ?? treeOf(kind.charge(kind.follows ? state.range : null));
    trees.set(kind, tree);
    return tree;
}

/**
 * @param {string} kind
 * @param {string[]} names
 */
function choose(kind, names) {
    [chosen, focus] = [kinds.has(kind) ? kind : firstKind, names];
    draw();
    changed();
}

/** @param {CallNode} node */
const namesTo = (node) => node.line.slice(1).map(({ name }) => name);

/**
 * @param {CallNode} node
 * @param {Kind} kind
 */
const amountOf = (node, kind) =>
    `${kind.word(node.amount)} (${percent(node.amount / node.line[0].amount)})`;

/**
 * @param {CallNode} node
 * @param {Kind} kind
 * @param {number} left as a share of the graph's width
 * @param {number} width
 */
function boxElement(node, kind, left, width) {
    const zoom = () => {
        beginJump();
        choose(chosen, namesTo(node));
        find("#flames .chosen").focus({ preventScroll: true });
    };
    const letters = (width * graphPx) / LETTER_PX - 1;
    const box = button(letters < LEAST_LETTERS ? "" : shortened(node.name, letters), zoom, "box");
    const hue =
        [...node.name].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) % 1009, 0) %
        HUES;
    box.style.cssText = `left: ${left * 100}%; width: ${width * 100}%; --depth: ${node.depth}; --hue: ${hue}`;
    box.title = `${node.name}\n${amountOf(node, kind)}\n${meaningOfName(node.name)}`.trim();
    box.dataset.value = String(node.amount);
    box.tabIndex = width < SLIM ? -1 : 0;
    box.classList.toggle("root", node.depth < 2);
    box.classList.toggle("match", node.depth > 0 && matches().has(node.name));
    return box;
}

/**
 * @param {CallNode} top
 * @param {Kind} kind
 */
function graphElement(top, kind) {
    const graph = element(
        "div",
        `flames ${chosen}`,
        ...top.line.map((node) => boxElement(node, kind, 0, 1)),
    );
    let deepest = top.depth;
    /** @type {(parent: CallNode, left: number) => void} */
    const addCalls = (parent, left) => {
        for (const node of parent.children) {
            const width = node.amount / top.amount;
            if (width < NARROWEST) break;
            graph.append(boxElement(node, kind, left, width));
            deepest = Math.max(deepest, node.depth);
            addCalls(node, left);
            left += width;
        }
    };
    graph.lastElementChild?.classList.add("chosen");
    addCalls(top, 0);
    graph.style.setProperty("--depth", String(deepest + 1));
    return graph;
}

/**
 * @param {CallNode} top
 * @param {Kind} kind
 */
function captionElement(top, kind) {
    const { text, stacks, has } = matches();
    const matching = text
        ? top.charges.filter(({ root, stack }) => stacks[stack] || has(root))
        : [];
    const share = sum(matching.map(({ amount }) => amount)) / top.amount;
    const highlight = () => {
        showSection(find("#timeline"));
        update({ search: top.name, family: -1 });
    };
    return element(
        "p",
        "caption",
        element("b", "", top.name),
        top.depth ? copyButton(top.name) : null,
        ` ${amountOf(top, kind)}. `,
        text ? `The search matches ${percent(share)} of it. ` : null,
        top.depth ? button("Find on the timeline", highlight) : "Click a box to zoom into it.",
    );
}

function draw() {
    const kind = kinds.get(chosen);
    if (!kind) return;
    const top = treeFor(kind).descend(focus);
    graphPx = document.body.clientWidth;
    for (const tab of find("#flame-kinds").querySelectorAll("button"))
        tab.setAttribute("aria-pressed", String(tab.value === chosen));
    find("#flames").replaceChildren(
        element("p", "muted", kind.about),
        element("p", "scope", ...scopeParts(kind.view, kind.follows)),
        ...(top.amount
            ? [captionElement(top, kind), graphElement(top, kind)]
            : [element("p", "muted", "None.")]),
    );
}

/**
 * Shows where the largest of some stacks stands. False if no graph has any of them.
 * @param {Uint8Array} stacks 1 for each that is wanted
 */
export function showInFlameGraph(stacks) {
    for (const [name, kind] of kinds) {
        const wanted = (/** @type {CallNode} */ node) =>
            node.charges.some(({ stack }) => stacks[stack]);
        if (!wanted(treeFor(kind))) continue;
        let node = treeFor(kind);
        for (let next; (next = node.children.find(wanted));) {
            if (next.depth > 1 && matches().has(next.name)) break;
            node = next;
        }
        beginJump();
        choose(name, namesTo(node));
        showSection(find("#flame"));
        find("#flames .chosen").scrollIntoView({ block: "center" });
        return true;
    }
    return false;
}

export function startFlameGraph() {
    find("#flame").hidden = !kinds.size;
    for (const [name, { title }] of kinds) {
        const tab = button(title, () => {
            beginJump();
            choose(name, []);
        });
        find("#flame-kinds").append(Object.assign(tab, { value: name }));
    }
    keep("flame", {
        read: () => (chosen === firstKind && !focus.length ? "" : [chosen, ...focus].join("\n")),
        restore: (text) => choose(text.split("\n")[0], text.split("\n").slice(1)),
    });
    watch(["range"], () => trees.clear());
    watch(["range", "search"], draw);
}
