/* A forecast in every format. People get the same parts on a terminal, in markdown and in HTML. */
#include "tables.h"
#include "wording.h"

#include <threadlane/render/csv.h>
#include <threadlane/render/json.h>

#define SUGGESTIONS_TITLE "Best single changes"
#define SCALING_TITLE "Speed-up over one core"
/* Of the curve within the page that explores a recording. */
#define CURVE_PX 900

static void write_scaling(struct tl_page *page, const struct tl_outlook *outlook)
{
    g_autofree char *statement = tl_scaling_statement(outlook), *limit = tl_scaling_limit(outlook);
    g_autoptr(tl_table) points = tl_scaling_table(outlook);

    tl_page_heading(page, SCALING_TITLE);
    tl_page_text(page, "%s %s", statement, limit);
    tl_page_list(page, points, SIZE_MAX);
}

static void write_page(struct tl_page *page, const struct tl_forecast *forecast)
{
    const struct tl_outlook *outlook = forecast->outlook;
    g_autofree char *statement = tl_forecast_statement(forecast);
    g_autofree char *check = tl_forecast_self_check(forecast), *limit = tl_forecast_limit(forecast);
    g_autoptr(GPtrArray) caveats = tl_forecast_caveats(forecast, true);

    tl_page_heading(page, "%s", statement);
    tl_page_text(page, "%s", check);
    tl_page_text(page, "%s", limit);
    if (outlook && outlook->suggestions->len) {
        g_autoptr(tl_table) suggestions = tl_suggestions_table(outlook);

        tl_page_heading(page, SUGGESTIONS_TITLE);
        tl_page_list(page, suggestions, SIZE_MAX);
    }
    if (outlook)
        write_scaling(page, outlook);
    if (caveats->len)
        tl_page_heading(page, "Caveats");
    for (guint i = 0; i < caveats->len; i++)
        tl_page_item(page, "-", "%s", (const char *)caveats->pdata[i]);
    tl_page_footnotes(page);
}

static void write_json(FILE *out, const struct tl_forecast *forecast)
{
    g_autoptr(tl_json) json = tl_json_create(out);
    g_autoptr(tl_table) document = tl_forecast_table(forecast);

    tl_json_write_record(json, document);
    fputc('\n', out);
}

static void write_csv(FILE *out, const struct tl_forecast *forecast, enum tl_outlook_table chosen)
{
    g_autoptr(tl_table) table = !forecast->outlook ? tl_forecast_table(forecast)
                                : chosen == TL_OUTLOOK_SCALING
                                    ? tl_scaling_table(forecast->outlook)
                                    : tl_suggestions_table(forecast->outlook);

    tl_csv_write(out, table);
}

void tl_forecast_write(struct tl_page *page, const struct tl_forecast *forecast,
                       enum tl_report_format format, enum tl_outlook_table csv_table)
{
    if (format == TL_REPORT_MARKDOWN) {
        page->markup = TL_MARKUP_MARKDOWN;
        page->styled = false;
    }
    if (format == TL_REPORT_JSON)
        write_json(page->out, forecast);
    else if (format == TL_REPORT_CSV)
        write_csv(page->out, forecast, csv_table);
    else
        write_page(page, forecast);
}

static void add_suggestions(struct tl_html *html, const struct tl_outlook *outlook)
{
    g_autoptr(tl_table) suggestions = tl_suggestions_table(outlook);

    if (outlook->suggestions->len)
        tl_html_list(html, suggestions);
}

static void add_scaling(struct tl_html *html, const struct tl_outlook *outlook, GBytes *svg)
{
    g_autofree char *statement = tl_scaling_statement(outlook), *limit = tl_scaling_limit(outlook);

    tl_html_heading(html, SCALING_TITLE);
    tl_html_text(html, "%s %s", statement, limit);
    tl_html_chart(html, svg);
}

static void add_checks(struct tl_html *html, const struct tl_forecast *forecast)
{
    g_autofree char *check = tl_forecast_self_check(forecast), *limit = tl_forecast_limit(forecast);

    tl_html_text(html, "%s", check);
    tl_html_text(html, "%s", limit);
}

static void add_caveats(struct tl_html *html, const struct tl_forecast *forecast)
{
    g_autoptr(GPtrArray) caveats = tl_forecast_caveats(forecast, true);

    for (guint i = 0; i < caveats->len; i++)
        tl_html_warning(html, "%s", (const char *)caveats->pdata[i]);
}

void tl_forecast_write_html(FILE *out, const struct tl_forecast *forecast, GBytes *svg)
{
    const struct tl_outlook *outlook = forecast->outlook;
    char *const *command = forecast->results->model->run->command;
    g_autofree char *program = g_path_get_basename(command[0] ? command[0] : "LTTng trace");
    g_autofree char *title = g_strconcat(program, ", predicted", NULL);
    g_autofree char *statement = tl_forecast_statement(forecast);
    struct tl_html *html = tl_html_begin(out, title);

    tl_html_verdict(html, "%s", statement);
    add_checks(html, forecast);
    if (outlook) {
        g_autoptr(tl_table) points = tl_scaling_table(outlook);

        if (outlook->suggestions->len)
            tl_html_heading(html, SUGGESTIONS_TITLE);
        add_suggestions(html, outlook);
        add_scaling(html, outlook, svg);
        tl_html_list(html, points);
    } else {
        tl_html_chart(html, svg);
    }
    add_caveats(html, forecast);
    tl_html_end(html);
}

void tl_html_outlook(struct tl_html *html, struct tl_results *results)
{
    const struct tl_outlook *outlook = tl_outlook_of(results);

    tl_html_heading(html, SUGGESTIONS_TITLE);
    if (outlook->refusal) {
        tl_html_text(html, "No prediction: %s", outlook->refusal);
        return;
    }

    const struct tl_forecast forecast = {results, .prediction = outlook->unchanged,
                                         .outlook = outlook};
    g_autofree char *statement = tl_forecast_statement(&forecast);
    g_autoptr(tl_chart) curve =
        tl_forecast_draw(&forecast, &(struct tl_chart_options){CURVE_PX}, false, NULL);
    g_autoptr(GBytes) svg = tl_chart_to_svg(curve, NULL);

    tl_html_text(html, "%s",
                 outlook->suggestions->len
                     ? "Predicted by replaying all that this page covers. threadlane predict takes "
                       "these options, alone or together."
                     : statement);
    add_suggestions(html, outlook);
    add_checks(html, &forecast);
    add_scaling(html, outlook, svg);
    add_caveats(html, &forecast);
}
