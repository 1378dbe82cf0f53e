// The verdict, and a card for each finding.
import { button, copyButton, element, find, link } from "#page/dom.js";
import { linker, toNamed } from "#page/links.js";
import { scene } from "#page/recording.js";
import { scopeElement } from "#page/scope.js";
import { stackElement } from "#page/stacks.js";
import { asList } from "#page/tables/data.js";
import { tableElement } from "#page/tables/grid.js";
import { showSpot } from "#page/timeline/navigation.js";
import { duration, percent } from "#page/units.js";

/** @import { Row, Table } from "#page/tables/data.js" */

/**
 * The threads of a deadlock or a hang, with the stacks that they stand in, or those of a stall.
 * @param {Row} finding
 * @param {Table} table
 */
function stuckElement(finding, table) {
    const key = { hang: "groups", stall: "stalled" }[String(finding.kind)] ?? "cycle";
    const list = asList(finding[key]);
    const columns = (table.columns.find((column) => column.key === key)?.columns ?? []).map(
        (column) => (column.type === "stack" ? { ...column, title: "Where it is stuck" } : column),
    );
    return list.count
        ? tableElement({ columns, record: false, list }, { linker, path: `findings/${key}` })
        : null;
}

/**
 * @param {Row} finding
 * @param {Table} table
 */
function findingElement(finding, table) {
    const subject = String(finding.subject);
    const action = toNamed("subject")(finding);
    const cost =
        typeof finding.cost_ns === "number"
            ? `costs about ${duration(finding.cost_ns)} (${percent(Number(finding.share))})`
            : "";
    const stuck = stuckElement(finding, table);
    const marked = scene.spot && finding === table.list.rows[0];
    const kind = String(finding.kind)
        .replaceAll("_", " ")
        .replace(/\bio\b/, "I/O");
    const name = element("span", "", action ? link(subject, action) : subject, copyButton(subject));
    return element(
        "li",
        stuck ? "finding wide" : "finding",
        element(
            "h3",
            "",
            element("span", "kind", kind),
            name,
            element("span", "muted", cost),
            marked ? button("Show where", showSpot) : null,
        ),
        element("p", "", String(finding.message)),
        stuck,
        typeof finding.stack === "number"
            ? element("p", "", element("b", "", "Where its cause lay:"))
            : null,
        typeof finding.stack === "number" ? stackElement(finding.stack) : null,
        element("p", "", element("b", "", "Fix: "), String(finding.advice)),
    );
}

/**
 * @param {Table} findings
 * @param {Table} verdict
 */
export function showFindings(findings, verdict) {
    find("#view-findings").append(
        element("p", "verdict", String(verdict.list.rows[0].message)),
        element(
            "ol",
            "",
            ...findings.list.rows.map((finding) => findingElement(finding, findings)),
        ),
        scopeElement("findings", false),
    );
}
