// The panel that explains what was clicked.
import { partiesTo } from "#page/blame.js";
import { button, element, find } from "#page/dom.js";
import { blame, exactSegments, familyOf, isLockWait, scene, segments } from "#page/recording.js";
import { HANDOFF, spans, threadName, timeByState, waitEnd, waits, whole } from "#page/recording.js";
import { stackElement } from "#page/stacks.js";
import { selectRange, state, update, watch } from "#page/state.js";
import { moment } from "#page/time_of_day.js";
import { fitSelection, rangeOf, showThread } from "#page/timeline/navigation.js";
import { spanName, spanTime } from "#page/timeline/span_tracks.js";
import { segmentLines } from "#page/timeline/thread_tracks.js";
import { bytes, duration, instant, percent, plural } from "#page/units.js";
import { mainStates, waitTitle } from "#page/wording.js";

/** @import { Party } from "#page/blame.js" */
/** @typedef {{title: string, facts: (Node | string)[], parties: HTMLElement[]}} Explanation */

const MOST_HOLDERS = 5;

/** @type {Record<string, string | undefined>} */
const ENDINGS = {
    timeout: "It timed out.",
    failed: "It failed or was interrupted.",
    unfinished: "It had not ended when the recording did.",
};

/**
 * @param {string} role
 * @param {number} thread
 * @param {string} remark
 * @param {number} stack
 */
function partyElement(role, thread, remark, stack) {
    const name = threadName(thread);
    const link = scene.threads[thread].selected
        ? button(name, () => showThread(thread), "link")
        : name;
    const heading = element("h3", "", `${role} `, link);
    return element("div", "party", heading, element("p", "muted", remark), stackElement(stack));
}

/**
 * @param {number} wait
 * @param {Explanation} explanation
 */
function addHolders(wait, { facts, parties }) {
    const all = partiesTo(wait);
    const holders = all.filter(({ holder }) => holder >= 0);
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
        facts.push(`Not listed: ${plural(holders.length - MOST_HOLDERS, "more holder")}.`);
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
    const explanation = {
        title: `${threadName(thread)} waited ${duration(waits.length[wait])}: ${waitTitle(wait)}`,
        facts: [
            `From ${moment(range.from)} to ${instant(range.to)}.`,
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
        const remark = `at ${instant(waitEnd(wait) - lead)}${lead ? `, ${duration(lead)} before the wait ended` : ""}`;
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
        const { title, facts, parties } = EXPLAINERS[pick.kind](pick.row);
        const family = pick.kind === "wait" ? familyOf(pick.row) : -1;
        const heading = element(
            "div",
            "title",
            element("h2", "", title),
            family < 0 ? null : button("Highlight all its waits", () => update({ family })),
            button("Zoom to it", fitSelection),
            button("Select its range", () => selectRange(rangeOf(pick))),
            button("Close", () => update({ pick: null })),
        );
        const sentences = element("p", "", ...facts.flatMap((fact) => [fact, " "]));
        panel.replaceChildren(heading, sentences, element("div", "parties", ...parties));
    });
}
