// The flag of the first finding, above the place that overlays.js frames.
import { find } from "#page/dom.js";
import { scene } from "#page/recording.js";
import { state, watch } from "#page/state.js";
import { showSpot } from "#page/timeline/navigation.js";

export function startFlag() {
    if (!scene.spot) return;
    const { caption, places } = scene.spot;
    const [{ from, to }] = places;
    const flag = find("#flag button");
    find("#flag").hidden = false;
    flag.addEventListener("click", showSpot);
    watch(["view"], () => {
        const { view } = state;
        const share = (from - view.from) / (view.to - view.from);
        flag.textContent = `${to < view.from ? "← " : ""}${caption}${from > view.to ? " →" : ""}`;
        find("#flag").style.setProperty("--place", `${100 * Math.min(Math.max(share, 0), 1)}%`);
    });
}
