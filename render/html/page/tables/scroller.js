// A table that is wider than the page scrolls sideways. A figure that an edge would cut is blanked,
// since a part of it reads as another figure.
import { button, element } from "#page/dom.js";
import { plural } from "#page/units.js";

/** Of the width, that a press of "more columns" scrolls by. */
const STRIDE = 0.6;

/**
 * The scroller, and a line above it that tells of the columns out of sight.
 * @param {HTMLTableElement} table
 */
export function scrollerElements(table) {
    const scroller = element("div", "scroller", table);
    const [earlier, later] = [-1, 1].map((sign) =>
        button("", () => scroller.scrollBy(sign * STRIDE * scroller.clientWidth, 0)),
    );
    const hint = element("p", "more", earlier, later);

    function review() {
        const { left, right } = scroller.getBoundingClientRect();
        const lines = [...table.rows].filter((line) => line.cells.length > 2 || line.className);
        const boxes = [...(lines.at(-1)?.cells ?? [])].map((cell) => cell.getBoundingClientRect());
        const before = boxes.map((box, i) => i > 0 && box.left < left - 1);
        const after = boxes.map((box) => box.right > right + 1);
        for (const line of lines)
            for (const cell of line.querySelectorAll(":scope > .figure"))
                if (cell instanceof HTMLTableCellElement)
                    cell.classList.toggle("cut", before[cell.cellIndex] || after[cell.cellIndex]);
        const [back, ahead] = [before, after].map((cut) => cut.filter(Boolean).length);
        Object.assign(earlier, { textContent: `← ${plural(back, "more column")}`, hidden: !back });
        Object.assign(later, { textContent: `${plural(ahead, "more column")} →`, hidden: !ahead });
        hint.classList.toggle("needed", back + ahead > 0);
        if (back + ahead) scroller.tabIndex = 0;
        else scroller.removeAttribute("tabindex");
    }

    // Showing the hint resizes any table around this one, which an observer's callback must not.
    const resizing = new ResizeObserver(() => requestAnimationFrame(review));
    resizing.observe(scroller);
    resizing.observe(table);
    new MutationObserver(() => requestAnimationFrame(review)).observe(table, { childList: true });
    scroller.addEventListener("scroll", review);
    return [hint, scroller];
}
