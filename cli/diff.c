#include "commands.h"
#include "diff_gate.h"
#include "diff_runs.h"
#include "output.h"
#include "report_options.h"
#include "terminal.h"
#include "usage.h"

static const char description[] =
    "Says whether a change helped. BEFORE and AFTER are each a recording, or a folder\n"
    "of repeated runs, which adds confidence intervals.";

static const char examples[] =
    "  threadlane record --repeat 5 -o before -- ./server    and the same for after\n"
    "  threadlane diff before after\n"
    "  threadlane diff before after -o diff.png              both timelines on one scale\n"
    "  threadlane diff before after --format markdown --fail-above 10\n"
    "  threadlane diff before after --fail-on request-p99=20 --fail-on cpu=10\n";

struct job {
    char *const *paths;
    struct tl_input *input;
    const struct tl_picture_format *picture; /* or NULL */
    const char *picture_path;                /* or NULL */
    struct tl_chart_options chart;
    enum tl_report_format format;
    size_t top;
    const GArray *limits; /* of the gates */
    struct tl_diff_runs *runs;
};

/* The runs are read once the output is open, so that a wrong path is refused before that work. */
static bool compare(const struct job *job, GError **error)
{
    return job->runs->diff ||
           tl_diff_runs_compare(job->runs, job->input, job->paths, job->picture, error);
}

static bool write_report(FILE *out, void *context, GError **error)
{
    const struct job *job = context;
    struct tl_page page = tl_cli_page(out);

    if (!compare(job, error))
        return false;
    tl_diff_write(&page, job->runs->diff, job->format, job->top ? job->top : TL_DIFF_DEFAULT_TOP,
                  job->picture_path);
    return true;
}

static bool write_picture(FILE *out, void *context, GError **error)
{
    const struct job *job = context;

    if (!compare(job, error))
        return false;

    struct tl_results *const typical[] = {job->runs->typical[TL_BEFORE].results,
                                          job->runs->typical[TL_AFTER].results};

    if (job->picture->in_page) {
        tl_diff_write_html(out, job->runs->diff, typical, &job->chart, job->top);
        return true;
    }

    g_autoptr(tl_chart) chart = tl_diff_draw(job->runs->diff, typical, &job->chart);
    g_autoptr(GBytes) file = job->picture->encode(chart, error);

    if (file)
        fwrite(g_bytes_get_data(file, NULL), 1, g_bytes_get_size(file), out);
    return file != NULL;
}

static int run_job(struct job *job, const char *path)
{
    g_autoptr(GError) error = NULL;

    if ((job->picture && !tl_cli_write(path, write_picture, job, &error)) ||
        !tl_cli_write(job->picture ? NULL : path, write_report, job, &error))
        return tl_cli_fail(error);

    const struct tl_diff *diff = job->runs->diff;

    /* CSV has no place for these. */
    if (job->format == TL_REPORT_CSV && diff->filter)
        tl_cli_warn("the figures are filtered by %s", diff->filter);
    for (guint i = 0; job->format == TL_REPORT_CSV && i < diff->warnings->len; i++)
        tl_cli_warn("%s", (const char *)diff->warnings->pdata[i]);
    return tl_gate_apply(job->limits, diff);
}

int tl_diff_main(int argc, char **argv)
{
    g_autofree char *format = NULL, *path = NULL, *top = NULL, *limit = NULL;
    g_auto(GStrv) measures = NULL;
    g_autoptr(GArray) limits = NULL;
    g_auto(tl_input) input = {0};
    g_auto(tl_diff_runs) runs = {0};
    struct job job = {
        .input = &input, .runs = &runs, .chart = {TL_CHART_DEFAULT_WIDTH, TL_CHART_DEFAULT_LANES}};
    const GOptionEntry options[] = {
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &format, "text, json, csv or markdown", "FORMAT"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &path,
         "Also draw FILE.png, .svg or .html; any other FILE gets the report", "FILE"},
        {"fail-above", 0, 0, G_OPTION_ARG_FILENAME, &limit,
         "Exit 3 if wall time or lock wait rose by more than this", "PERCENT"},
        {"fail-on", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &measures,
         "Exit 3 if wall, cpu, lock-wait, longest-wait, request-p50, request-p99 or request-max "
         "rose by more than this; may be repeated",
         "MEASURE=PERCENT"},
        {"top", 0, 0, G_OPTION_ARG_FILENAME, &top,
         "Rows of a table (" G_STRINGIFY(
             TL_DIFF_DEFAULT_TOP) "); all adds the unchanged, in a page too",
         "N|all"},
        {"width", 0, 0, G_OPTION_ARG_INT, &job.chart.width,
         "Width of the picture (" G_STRINGIFY(TL_CHART_DEFAULT_WIDTH) ")", "PX"},
        {"lanes", 0, 0, G_OPTION_ARG_INT, &job.chart.max_lanes,
         "Fold like threads beyond N lanes (" G_STRINGIFY(TL_CHART_DEFAULT_LANES) ")", "N"},
        {0},
    };
    const struct tl_usage usage = {"BEFORE AFTER", description, examples, options, 2, 2};
    g_autoptr(GError) error = NULL;

    if (!tl_cli_parse(&usage, tl_input_options(&input), &argc, &argv, &error) ||
        !tl_cli_choose_picture(path, format, &job.picture, &error) ||
        !tl_cli_parse_format(format, path, &job.format, &error) ||
        !tl_cli_parse_top(top, &job.top, &error) || !tl_chart_options_check(&job.chart, &error))
        return tl_cli_fail(error);
    job.limits = limits = tl_gate_parse(limit, measures, &error);
    if (!limits)
        return tl_cli_fail(error);
    job.paths = argv + 1;
    job.picture_path = job.picture ? path : NULL;
    return run_job(&job, path);
}
