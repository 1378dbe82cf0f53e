/* The first finding on the thread chart: a flag above the rows, and a line down to where it
 * happens. */
#pragma once

#include <threadlane/render/causes.h>
#include <threadlane/render/swimlanes.h>

/* Adds to the bottom of the chart, and returns where the line begins. */
int tl_draw_finding_flag(struct tl_timeline *timeline, const struct tl_finding_mark *mark);
/* After the lanes. */
void tl_draw_finding_spots(const struct tl_swimlanes *swimlanes, const struct tl_finding_mark *mark,
                           int top);
