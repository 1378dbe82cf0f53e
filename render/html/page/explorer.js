// Starts the page that explores a recording.
import { startAddress } from "#page/address.js";
import { addSectionLink, startBar } from "#page/bar.js";
import { find } from "#page/dom.js";
import { showInFlameGraph, startFlameGraph } from "#page/flame/graph.js";
import { startSearch } from "#page/search/box.js";
import { startTheme } from "#page/theme.js";
import { startTimelineSection } from "#page/timeline/section.js";
import { showViews } from "#page/views.js";

startTheme();
startFlameGraph();
addSectionLink("Findings", "view-findings");
addSectionLink("Timeline", "timeline");
if (!find("#flame").hidden) addSectionLink("Flame graph", "flame");
addSectionLink("Best changes", "predictions");
showViews();
startTimelineSection();
startSearch(showInFlameGraph);
startBar();
startAddress();
document.body.dataset.ready = "true";
