#include "commands.h"
#include "input.h"
#include "output.h"
#include "predict_changes.h"
#include "report_options.h"
#include "terminal.h"
#include "usage.h"

#include <threadlane/render/predict.h>

static const char description[] =
    "Says what a change would gain, by replaying a recording: the newest one here, unless\n"
    "DIR is given. Changes may be repeated, and combine. With none, it lists the best single\n"
    "changes and the speed-up over 1 to 256 cores.";

static const char examples[] =
    "  threadlane predict                                   what to change first\n"
    "  threadlane predict -o speed-up.png                   how far more cores would help\n"
    "  threadlane predict --split ledger_lock=16 --cores 8\n"
    "  threadlane predict --speed-up parse=4x -o after.png  both timelines on one scale\n";

struct job {
    const char *recording; /* NULL for the newest */
    struct tl_input *input;
    const GArray *alterations;
    const struct tl_picture_format *picture; /* or NULL */
    struct tl_chart_options chart;
    enum tl_report_format format;
    enum tl_outlook_table table;
    struct tl_prediction *prediction; /* for the changes, if there are any */
    struct tl_forecast forecast;
};

static bool choose_table(struct job *job, const char *name, GError **error)
{
    static const char *const names[] = {
        [TL_OUTLOOK_SUGGESTIONS] = "suggestions", [TL_OUTLOOK_SCALING] = "scaling", NULL};

    if (name && (job->format != TL_REPORT_CSV || job->alterations->len)) {
        g_set_error(error, TL_ERROR, TL_ERROR_USAGE,
                    "--table chooses what --format csv writes when no change is given");
        return false;
    }

    int chosen = name ? tl_cli_choose("--table", name, names, error) : 0;

    job->table = MAX(chosen, 0);
    return chosen >= 0;
}

/* The run is replayed once the output is open, so that a wrong path is refused before that work. */
static bool predict(struct job *job, GError **error)
{
    struct tl_forecast *forecast = &job->forecast;

    if (forecast->prediction)
        return true;
    if (!tl_input_load(job->input, job->recording, error))
        return false;
    *forecast = (struct tl_forecast){job->input->results,
                                     (const struct tl_alteration *)job->alterations->data,
                                     job->alterations->len};
    if (forecast->count) {
        job->prediction =
            tl_predict(forecast->results, forecast->alterations, forecast->count, error);
        forecast->prediction = job->prediction;
        return job->prediction != NULL;
    }
    forecast->outlook = tl_outlook_of(forecast->results);
    forecast->prediction = forecast->outlook->unchanged;
    if (forecast->outlook->refusal)
        g_set_error_literal(error, TL_ERROR, TL_ERROR_FAILED, forecast->outlook->refusal);
    return !forecast->outlook->refusal;
}

static bool write_report(FILE *out, void *context, GError **error)
{
    struct job *job = context;
    struct tl_page page = tl_cli_page(out);

    if (!predict(job, error))
        return false;
    tl_forecast_write(&page, &job->forecast, job->format, job->table);
    return true;
}

static bool write_picture(FILE *out, void *context, GError **error)
{
    struct job *job = context;

    if (!predict(job, error))
        return false;

    g_autoptr(tl_chart) chart =
        tl_forecast_draw(&job->forecast, &job->chart, !job->picture->in_page, error);
    g_autoptr(GBytes) file = chart ? job->picture->encode(chart, error) : NULL;

    if (file && job->picture->in_page)
        tl_forecast_write_html(out, &job->forecast, file);
    else if (file)
        fwrite(g_bytes_get_data(file, NULL), 1, g_bytes_get_size(file), out);
    return file != NULL;
}

static int run_job(struct job *job, const char *path)
{
    g_autoptr(GError) error = NULL;
    bool written = (!job->picture || tl_cli_write(path, write_picture, job, &error)) &&
                   tl_cli_write(job->picture ? NULL : path, write_report, job, &error);

    /* The table of the speed-up has no place for them. */
    if (written && job->table == TL_OUTLOOK_SCALING)
        for (guint i = 0; i < job->forecast.outlook->scaling_caveats->len; i++)
            tl_cli_warn("%s", (const char *)job->forecast.outlook->scaling_caveats->pdata[i]);
    g_clear_pointer(&job->prediction, tl_prediction_destroy);
    return written ? TL_EXIT_OK : tl_cli_fail(error);
}

int tl_predict_main(int argc, char **argv)
{
    g_autofree char *format = NULL, *path = NULL, *table = NULL;
    g_auto(tl_input) input = {0};
    g_auto(tl_changes) changes = {0};
    struct job job = {.input = &input, .chart = {TL_CHART_DEFAULT_WIDTH, TL_CHART_DEFAULT_LANES}};
    const GOptionEntry options[] = {
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &format, "text, json, csv or markdown", "FORMAT"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &path,
         "Also draw FILE.png, .svg or .html; any other FILE gets the report", "FILE"},
        {"table", 0, 0, G_OPTION_ARG_FILENAME, &table,
         "What CSV holds when no change is given: suggestions or scaling", "KEY"},
        {"width", 0, 0, G_OPTION_ARG_INT, &job.chart.width,
         "Width of the picture (" G_STRINGIFY(TL_CHART_DEFAULT_WIDTH) ")", "PX"},
        {"lanes", 0, 0, G_OPTION_ARG_INT, &job.chart.max_lanes,
         "Fold like threads beyond N lanes (" G_STRINGIFY(TL_CHART_DEFAULT_LANES) ")", "N"},
        {0},
    };
    const struct tl_usage usage = {"[DIR] [CHANGE...]", description, examples, options,
                                   .max_arguments = 1};
    GOptionGroup *group = tl_input_options(&input);
    g_autoptr(GError) error = NULL;

    tl_changes_add_options(&changes, group);
    if (!tl_cli_parse(&usage, group, &argc, &argv, &error) || !tl_changes_parse(&changes, &error))
        return tl_cli_fail(error);
    job.recording = argc > 1 ? argv[1] : NULL;
    job.alterations = changes.alterations;
    if (!tl_cli_choose_picture(path, format, &job.picture, &error) ||
        !tl_cli_parse_format(format, path, &job.format, &error) ||
        !choose_table(&job, table, &error) || !tl_chart_options_check(&job.chart, &error))
        return tl_cli_fail(error);
    return run_job(&job, path);
}
