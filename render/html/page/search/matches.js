// What the search text names, and which waits are highlighted for it or for a chosen lock.
import { familyOf, scene, selectedThreads, spans, waits } from "#page/recording.js";
import { frames, framesOf, stackCount } from "#page/stacks.js";
import { state } from "#page/state.js";

/**
 * For each stack, 1 if it has a frame that passes a test.
 * @param {(frame: (typeof frames)[0]) => boolean} passes
 */
export function stacksThrough(passes) {
    const passing = frames.map(passes);
    const through = new Uint8Array(stackCount);
    const any = passing.includes(true);
    for (let stack = 0; any && stack < stackCount; stack++)
        through[stack] = Number(framesOf(stack).some((frame) => passing[frame]));
    return through;
}

/** @param {string} text in lower case */
function search(text) {
    const has = (/** @type {string | null | undefined} */ name) =>
        Boolean(text && name?.toLowerCase().includes(text));
    const distinct = (/** @type {(string | null)[]} */ names) =>
        [...new Set(names)].filter(has).map(String);
    const instances = scene.objects.filter(({ name }) => has(name)).map(({ family }) => family);
    const families = [...scene.families.keys()].filter((i) => has(scene.families[i].name));
    return {
        text,
        has,
        threads: selectedThreads
            .filter(({ label, tid, role }) => has(`${label} ${tid} ${role}`))
            .map(({ id }) => id),
        families: [...new Set([...families, ...instances])],
        functions: distinct(text ? frames.map(({ name }) => name) : []),
        sources: distinct(text ? frames.map(({ file }) => file) : []),
        spans: distinct(text ? [...new Set(spans.label)].map((label) => scene.texts[label]) : []),
        stacks: stacksThrough(({ name, file }) => has(name) || has(file)),
    };
}

let found = search("");

export function matches() {
    const text = state.search.trim().toLowerCase();
    if (found.text !== text) found = search(text);
    return found;
}

/**
 * A chosen lock, else the search. A wait matches by its object, its stack or that of its waker,
 * who for a lock is its last holder.
 */
function highlight() {
    const { has, stacks, families, functions, sources } = matches();
    const chosen = state.family;
    if (chosen < 0 && !families.length && !functions.length && !sources.length) return null;
    const named = scene.objects.map(
        ({ name, family }) => has(name) || has(scene.families[family].name),
    );
    return new Uint8Array(waits.rows).map((_, wait) =>
        Number(
            chosen >= 0
                ? familyOf(wait) === chosen
                : named[waits.object[wait]] ||
                      stacks[waits.stack[wait]] ||
                      stacks[waits.wakerStack[wait]],
        ),
    );
}

let last = { found, family: -1, waits: highlight() };

/** For each wait, 1 if it is highlighted; null if there is no highlight. */
export function highlighted() {
    if (last.found !== matches() || last.family !== state.family)
        last = { found, family: state.family, waits: highlight() };
    return last.waits;
}
