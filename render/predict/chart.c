/* The picture of a forecast: its statement, then timelines or the speed-up curve, then caveats. */
#include "drawing.h"
#include "wording.h"

#include <threadlane/render/chart_parts.h>

static void conclude_prediction(struct tl_chart *chart, const struct tl_forecast *forecast)
{
    const struct tl_prediction *prediction = forecast->prediction;
    g_autofree char *statement = tl_forecast_statement(forecast);
    g_autofree char *check = tl_forecast_self_check(forecast), *limit = tl_forecast_limit(forecast);
    g_autofree char *detail = g_strjoin(" ", limit, check, NULL);
    tl_color accent = tl_state_paint(prediction->gain > 0 ? TL_STATE_RUNNING : TL_STATE_LOCK).color;

    tl_chart_heading(chart, forecast->results->selection, "Predicted timeline");
    tl_chart_finding(chart, tl_prediction_differs(prediction) ? accent : TL_COLOR_NEUTRAL,
                     statement, detail);
}

static void conclude_outlook(struct tl_chart *chart, const struct tl_forecast *forecast)
{
    g_autofree char *statement = tl_scaling_statement(forecast->outlook);
    g_autofree char *limit = tl_scaling_limit(forecast->outlook);

    tl_chart_heading(chart, forecast->results->selection, "Predicted speed-up");
    tl_chart_finding(chart, TL_COLOR_WAKE, statement, limit);
}

static void draw_caveats(struct tl_chart *chart, const struct tl_forecast *forecast)
{
    g_autoptr(GPtrArray) caveats = tl_forecast_caveats(forecast, false);

    chart->height += caveats->len ? 10 : 0;
    for (guint i = 0; i < caveats->len; i++)
        tl_chart_paragraph(chart, TL_PART_LEGEND, TL_CHART_MARGIN, TL_FONT(12, TL_COLOR_WARNING), 4,
                           caveats->pdata[i]);
}

struct tl_chart *tl_forecast_draw(const struct tl_forecast *forecast,
                                  const struct tl_chart_options *options, bool headed,
                                  GError **error)
{
    const struct tl_outlook *outlook = forecast->outlook;
    g_autoptr(GArray) segments =
        outlook
            ? NULL
            : tl_predict_timeline(forecast->results, forecast->alterations, forecast->count, error);

    if (!outlook && !segments)
        return NULL;

    struct tl_chart *chart = tl_chart_create(options->width);

    if (headed) {
        (outlook ? conclude_outlook : conclude_prediction)(chart, forecast);
        tl_chart_warnings(chart, forecast->results->model);
    }
    if (outlook)
        tl_draw_speed_up(chart, outlook);
    else
        tl_draw_predicted_lanes(chart, forecast, segments, options->max_lanes);
    if (headed)
        draw_caveats(chart, forecast);
    tl_chart_finish(chart);
    return chart;
}
