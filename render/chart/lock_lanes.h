/* For each of the top locks: who held it while others waited, and how many those were. */
#pragma once

#include <threadlane/render/swimlanes.h>

/* The room that their labels need. */
double tl_lock_lanes_label_px(struct tl_chart *chart, struct tl_results *results);

/*
 * Adds nothing where no lock deserves it. A holder is named after its place among `lanes`, of
 * struct tl_lane. Returns the entries of the legend, for tl_draw_holder_legend to free.
 */
GArray *tl_draw_lock_lanes(const struct tl_timeline *timeline, struct tl_results *results,
                           const GPtrArray *lanes);
void tl_draw_holder_legend(const struct tl_timeline *timeline, GArray *entries);
