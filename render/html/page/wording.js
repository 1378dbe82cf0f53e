// States and waits in words.
import { STATES } from "#page/meanings.js";
import { scene, waits } from "#page/recording.js";
import { percent } from "#page/units.js";

/** @param {number} state */
export const meaningOf = (state) => STATES[scene.states[state].name] ?? "";

/**
 * The states that have any time, largest first.
 * @param {number[]} stateNs
 */
export function sharesOf(stateNs) {
    const total = stateNs.reduce((sum, ns) => sum + ns, 0);
    const shares = stateNs.map((ns, state) => ({ state, ns, share: ns / total }));
    return shares.filter(({ ns }) => ns > 0).sort((a, b) => b.ns - a.ns);
}

/**
 * "preempted 81%, running 17%"
 * @param {number[]} stateNs
 */
export const mainStates = (stateNs) =>
    sharesOf(stateNs)
        .filter(({ share }, rank) => rank < 2 && share >= 0.05)
        .map(({ state, share }) => `${scene.states[state].name} ${percent(share)}`)
        .join(", ");

/**
 * What a wait was for: its object, else the kernel's call, else its kind.
 * @param {number} wait
 */
export const subjectOf = (wait) =>
    scene.objects[waits.object[wait]]?.name ??
    scene.texts[waits.call[wait]] ??
    scene.waitKinds[waits.kind[wait]].name;

/**
 * "lock ledger_lock", or just "sleep"
 * @param {number} wait
 */
export function waitTitle(wait) {
    const [kind, subject] = [scene.waitKinds[waits.kind[wait]].name, subjectOf(wait)];
    return subject.startsWith(kind) ? subject : `${kind.replace("_", " ")} ${subject}`;
}
