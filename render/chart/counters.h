/* The recorded counters, as tracks under a timeline. */
#pragma once

#include <threadlane/render/timeline.h>

/* The room that their labels and scales need; 0 if there are none. */
double tl_counters_label_px(struct tl_chart *chart, struct tl_results *results);
void tl_draw_counters(const struct tl_timeline *timeline, struct tl_results *results);
