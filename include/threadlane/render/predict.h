/* What a replay predicts, as a report in any format and as a picture. */
#pragma once

#include <threadlane/analyzer/predict.h>
#include <threadlane/render/chart_view.h>
#include <threadlane/render/html.h>
#include <threadlane/render/report.h>

/* The prediction for some changes or, where there are none, the outlook. It owns nothing. */
struct tl_forecast {
    struct tl_results *results;
    const struct tl_alteration *alterations;
    unsigned count;
    const struct tl_prediction *prediction; /* with no change, that of the unchanged replay */
    const struct tl_outlook *outlook;       /* NULL with changes; never one with a refusal */
};

/* The tables of an outlook, of which CSV holds one. */
enum tl_outlook_table {
    TL_OUTLOOK_SUGGESTIONS,
    TL_OUTLOOK_SCALING,
};

void tl_forecast_write(struct tl_page *page, const struct tl_forecast *forecast,
                       enum tl_report_format format, enum tl_outlook_table csv_table);

/*
 * The predicted timeline under the recorded one, or the outlook's speed-up curve. A page has no
 * need of a `headed` chart.
 */
struct tl_chart *tl_forecast_draw(const struct tl_forecast *forecast,
                                  const struct tl_chart_options *options, bool headed,
                                  GError **error);

void tl_forecast_write_html(FILE *out, const struct tl_forecast *forecast, GBytes *svg);

/* Adds the best changes and the speed-up curve to another page, or why there are none. */
void tl_html_outlook(struct tl_html *html, struct tl_results *results);
