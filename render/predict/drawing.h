/* The two pictures of a forecast. Each takes its place at the bottom of the chart. */
#pragma once

#include <threadlane/render/predict.h>

void tl_draw_speed_up(struct tl_chart *chart, const struct tl_outlook *outlook);

/* `segments` is what tl_predict_timeline gave. */
void tl_draw_predicted_lanes(struct tl_chart *chart, const struct tl_forecast *forecast,
                             const GArray *segments, unsigned max_lanes);
