// The panel that explains what was clicked.
import { holdersOf, partiesTo } from "#page/blame.js";
import { button, copyButton, element, find, link } from "#page/dom.js";
import { blame, exactSegments, familyOf, isLockWait, scene, segments } from "#page/recording.js";
import { HANDOFF, spans, threadName, timeByState, waitEnd, waits, whole } from "#page/recording.js";
import { codeOf, isRecorded, stackElement } from "#page/stacks.js";
import { selectRange, state, update, watch } from "#page/state.js";
import { moment } from "#page/time_of_day.js";
import { fitSelection, rangeOf, showThread } from "#page/timeline/navigation.js";
import { spanName, spanTime } from "#page/timeline/span_tracks.js";
import { segmentLines } from "#page/timeline/thread_tracks.js";
import { bytes, duration, instant, percent, plural } from "#page/units.js";
import { mainStates, waitTitle } from "#page/wording.js";

/** @import { Party } from "#page/blame.js" */
/** @typedef {{title: string, cause?: (Node | string)[], facts: (Node | string)[], parties: HTMLElement[]}} Explanation */

const MOST_HOLDERS = 5;

/** @type {Record<string, string | undefined>} */
const ENDINGS = {
    timeout: "It timed out.",
    failed: "It failed or was interrupted.",
    unfinished: "It had not ended when the recording did.",
};

/** @param {number} thread */
const threadLink = (thread) =>
    scene.threads[thread].selected
        ? link(threadName(thread), () => showThread(thread))
        : threadName(thread);

/**
 * The line that tells the most, which stays in sight however far the panel is scrolled.
 * @param {string} role
 * @param {number} thread
 * @param {number} stack
 */
const causeParts = (role, thread, stack) => [
    `${role} `,
    threadLink(thread),
    ...(isRecorded(stack)
        ? [" in ", element("b", "", codeOf(stack)), copyButton(codeOf(stack))]
        : []),
];

/**
 * @param {string} role
 * @param {number} thread
 * @param {string} remark
 * @param {number} stack
 */
function partyElement(role, thread, remark, stack) {
    const heading = element("h3", "", `${role} `, threadLink(thread));
    return element("div", "party", heading, element("p", "muted", remark), stackElement(stack));
}

/**
 * @param {number} wait
 * @param {Explanation} explanation
 */
function addHolders(wait, explanation) {
    const { facts, parties } = explanation;
    const [all, holders] = [partiesTo(wait), holdersOf(wait)];
    if (holders.length)
        explanation.cause = causeParts(
            holders.length > 1 ? "Held longest by" : "Held by",
            holders[0].holder,
            holders[0].stack,
        );
    const part = (/** @type {Party} */ { ns }) =>
        `${duration(Math.round(ns))} (${percent(ns / waits.length[wait])})`;
    for (const party of holders.slice(0, MOST_HOLDERS)) {
        const doing = mainStates(party.stateNs);
        const remark = `for ${part(party)} of the wait${doing ? `; meanwhile ${doing}` : ""}`;
        parties.push(partyElement("Held by", party.holder, remark, party.stack));
    }
    for (const party of all.filter(({ holder }) => holder < 0))
        facts.push(
            party.holder === HANDOFF
                ? `For ${part(party)} the lock was free and being handed over.`
                : `For ${part(party)} no holder was recorded.`,
        );
    if (holders.length > MOST_HOLDERS)
        facts.push(
            `Not listed: ${plural(holders.length - MOST_HOLDERS, "more stack")} of holders.`,
        );
    if (blame.shortestNs)
        facts.push(`Holders' times leave out stretches under ${duration(blame.shortestNs)}.`);
    return holders;
}

/**
 * @param {number} wait
 * @returns {Explanation}
 */
function explainWait(wait) {
    const [thread, waker, range] = [
        waits.thread[wait],
        waits.waker[wait],
        rangeOf({ kind: "wait", row: wait }),
    ];
    const doing = exactSegments ? mainStates(timeByState(thread, range)) : "";
    /** @type {Explanation} */
    const explanation = {
        title: `${threadName(thread)} waited ${duration(waits.length[wait])}: ${waitTitle(wait)}`,
        facts: [
            `From ${moment(range.from, waits.length[wait])} to ${instant(range.to, waits.length[wait])}.`,
            ENDINGS[scene.outcomes[waits.outcome[wait]]] ?? "",
            waits.bytes[wait] ? `It moved ${bytes(waits.bytes[wait])}.` : "",
            range.from < whole.from || range.to > whole.to
                ? "The page covers only part of it."
                : "",
        ],
        parties: [partyElement("Waiter", thread, doing && `meanwhile ${doing}`, waits.stack[wait])],
    };
    const holders = isLockWait(wait) ? addHolders(wait, explanation) : [];
    // Whoever released a lock last is often only the previous one in its queue.
    if (waker >= 0 && !holders.length) {
        const lead = waits.wakeLead[wait];
        const remark = `at ${instant(waitEnd(wait) - lead, waits.length[wait])}${lead ? `, ${duration(lead)} before the wait ended` : ""}`;
        explanation.cause = causeParts("Woken by", waker, waits.wakerStack[wait]);
        explanation.parties.push(partyElement("Woken by", waker, remark, waits.wakerStack[wait]));
    }
    return explanation;
}

/** @type {Record<import("#page/state.js").Pick["kind"], (row: number) => Explanation>} */
const EXPLAINERS = {
    wait: explainWait,
    segment: (row) => ({
        title: threadName(segments.thread[row]),
        facts: segmentLines(row),
        parties: [],
    }),
    span: (row) => ({
        title: spanName(row),
        facts: [`${scene.spanSources[spans.source[row]].name}, ${spanTime(row)}`],
        parties:
            spans.stack[row] < 0 || spans.thread[row] < 0
                ? []
                : [partyElement("Begun by", spans.thread[row], "", spans.stack[row])],
    }),
};

export function startDetails() {
    const panel = find("#details");
    watch(["pick"], () => {
        const { pick } = state;
        panel.hidden = !pick;
        if (!pick) return;
        const { title, cause = [], facts, parties } = EXPLAINERS[pick.kind](pick.row);
        const family = pick.kind === "wait" ? familyOf(pick.row) : -1;
        const heading = element(
            "div",
            "title",
            element("h2", "", title, copyButton(title)),
            family < 0 ? null : button("Highlight all", () => update({ family })),
            button("Zoom to it", fitSelection),
            button("Select its range", () => selectRange(rangeOf(pick))),
            button("Close", () => update({ pick: null, thread: -1 })),
        );
        const sentences = element("p", "", ...facts.flatMap((fact) => [fact, " "]));
        const body = element("div", "body", sentences, element("div", "parties", ...parties));
        panel.replaceChildren(heading, element("p", "cause", ...cause), body);
    });
}
