// Starts the page that compares two runs: a plain document, with both on one timeline.
import { startAddress } from "#page/address.js";
import { addSectionLink, startBar } from "#page/bar.js";
import { element } from "#page/dom.js";
import { startSearch } from "#page/search/box.js";
import { watch, state } from "#page/state.js";
import { placeTables } from "#page/tables/grid.js";
import { startTheme } from "#page/theme.js";
import { startTimelineSection } from "#page/timeline/section.js";

startTheme();
placeTables();
addSectionLink("Timelines", "timeline");
document.querySelectorAll("body > h2").forEach((heading, i) => {
    const scope = element("p", "scope");
    watch(["range"], () =>
        scope.replaceChildren(
            state.range ? element("b", "", "All that was compared, not the selected range") : "",
        ),
    );
    heading.after(scope);
    heading.id = `part-${i}`;
    // The lists within a view, and the further views of the samples, follow one that has a link.
    if (!/:|^What /.test(heading.textContent))
        addSectionLink(heading.textContent.split(",")[0], heading.id);
});
startTimelineSection();
startSearch();
startBar();
startAddress();
document.body.dataset.ready = "true";
