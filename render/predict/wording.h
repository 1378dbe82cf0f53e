/* The words of a forecast, the same in reports, on charts and on pages. Callers free them. */
#pragma once

#include <threadlane/analyzer/units.h>
#include <threadlane/render/predict.h>

/* As a shell takes it: "--shorten 'Cache::lock[]=2'". */
char *tl_alteration_spell(const struct tl_alteration *alteration);

/* "1.75×". */
struct tl_figure tl_figure_ratio(double ratio);

/* The baseline over `time_ns`: how many times as fast a run of that length is. */
double tl_prediction_pace(const struct tl_prediction *prediction, int64_t time_ns);
/* Whether the gain, or the loss, is large enough to be put in figures. */
bool tl_prediction_differs(const struct tl_prediction *prediction);
/* "42% less time", "12% slower", or for a timed run "1.72× throughput". */
char *tl_prediction_describe_gain(const struct tl_prediction *prediction);
/* "1.10 s to 1.32 s", or for a timed run "1.52× to 1.82×". */
char *tl_prediction_describe_range(const struct tl_prediction *prediction);

/* Whole sentences: the result, what limits the run then, and how well the replay fits. */
char *tl_forecast_statement(const struct tl_forecast *forecast);
char *tl_forecast_limit(const struct tl_forecast *forecast);
char *tl_forecast_self_check(const struct tl_forecast *forecast);

/* Those of the prediction and of any speed-up, each once. Free only the array. */
GPtrArray *tl_forecast_caveats(const struct tl_forecast *forecast, bool with_suggestions);

/* Whole sentences: how far the speed-up goes, and what ends it. */
char *tl_scaling_statement(const struct tl_outlook *outlook);
char *tl_scaling_limit(const struct tl_outlook *outlook);

static inline const struct tl_scaling_point *tl_scaling_at(const struct tl_outlook *outlook,
                                                           guint index)
{
    return &g_array_index(outlook->scaling, struct tl_scaling_point, index);
}
