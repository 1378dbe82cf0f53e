#include "commands.h"
#include "input.h"
#include "output.h"
#include "report_options.h"
#include "terminal.h"
#include "usage.h"

#include <threadlane/render/report.h>

static const char examples[] =
    "  threadlane report                                   summarize the newest recording\n"
    "  threadlane report DIR --view locks --lock 'cache*'  one lock's waiters and holders\n"
    "  threadlane report --view events --from 1.5s --to 2s --sort start_ns\n"
    "  threadlane report --view locks --format csv --table holders\n"
    "  threadlane report -o run.json                       everything, for a script\n";

struct job {
    struct tl_results *results;
    struct tl_report_options options;
};

static char *describe_command(void)
{
    GString *text =
        g_string_new("Reports on a recording: the newest one here, unless DIR is given.\n"
                     "Without --view, text is a summary that fits a screen.\n\nViews:");
    const char *last_name = "";

    for (const struct tl_view *const *view = tl_views; *view; last_name = (*view++)->name)
        if ((*view)->summary)
            g_string_append_printf(text, "\n  %-15s%s",
                                   g_str_equal((*view)->name, last_name) ? "" : (*view)->name,
                                   (*view)->summary);
    return g_string_free(text, false);
}

static bool write_report(FILE *out, void *context, GError **error)
{
    const struct job *job = context;
    struct tl_page page = tl_cli_page(out);

    return tl_report_write(&page, job->results, &job->options, error);
}

int tl_report_main(int argc, char **argv)
{
    g_auto(GStrv) views = NULL;
    g_autofree char *format = NULL, *path = NULL, *top = NULL, *sort = NULL, *table = NULL;
    const GOptionEntry options[] = {
        {"view", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &views, "Show this view; may be repeated",
         "VIEW"},
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &format,
         "text, json, csv or markdown; by default as FILE ends, else text", "FORMAT"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &path, "Write to this file", "FILE"},
        {"top", 0, 0, G_OPTION_ARG_FILENAME, &top,
         "Rows of a view in text and markdown (" G_STRINGIFY(TL_DEFAULT_TOP) ")", "N|all"},
        {"sort", 0, 0, G_OPTION_ARG_FILENAME, &sort, "Order a view by this CSV column", "KEY"},
        {"table", 0, 0, G_OPTION_ARG_FILENAME, &table,
         "Write this list within the view as the CSV, such as holders", "KEY"},
        {0},
    };
    g_autofree char *description = describe_command();
    const struct tl_usage usage = {"[DIR]", description, examples, options, .max_arguments = 1};
    g_auto(tl_input) input = {0};
    g_autoptr(GError) error = NULL;

    if (!tl_cli_parse(&usage, tl_input_options(&input), &argc, &argv, &error))
        return tl_cli_fail(error);

    struct job job = {
        .options = {.views = (const char *const *)views, .table = table, .sort = sort}};

    if (!tl_cli_parse_format(format, path, &job.options.format, &error) ||
        !tl_cli_parse_top(top, &job.options.top, &error) ||
        !tl_report_check(&job.options, &error) ||
        !tl_input_load(&input, argc > 1 ? argv[1] : NULL, &error))
        return tl_cli_fail(error);
    job.results = input.results;
    return tl_cli_write(path, write_report, &job, &error) ? TL_EXIT_OK : tl_cli_fail(error);
}
