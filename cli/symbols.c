#include "commands.h"
#include "input.h"
#include "output.h"
#include "terminal.h"
#include "usage.h"

#include <errno.h>

#define DEFAULT_DOWNLOAD_SECONDS 120

static const struct tl_column columns[] = {
    {.key = "module", .title = "Module", .type = TL_TEXT},
    {.key = "addresses", .title = "Addresses", .type = TL_COUNT},
    {.key = "named", .title = "Named", .type = TL_COUNT},
    {.key = "with_lines", .title = "With lines", .type = TL_COUNT},
    {.key = "build_id", .title = "Build id", .type = TL_TEXT},
    {0},
};

static bool print_coverage(FILE *out, void *recording, GError **error G_GNUC_UNUSED)
{
    g_autoptr(GArray) modules = tl_recording_symbol_coverage(recording);
    g_autoptr(tl_table) table = tl_table_create(columns);
    struct tl_page page = tl_cli_page(out);

    for (guint i = 0; i < modules->len; i++) {
        const struct tl_module_coverage *module =
            &g_array_index(modules, struct tl_module_coverage, i);
        g_autofree char *name = g_filename_display_basename(module->path);

        TL_TABLE_ADD(table, tl_table_printf(table, "%s", name), tl_integer(module->addresses),
                     tl_integer(module->named), tl_integer(module->with_lines),
                     tl_text(module->build_id));
    }
    page.wide_tables = true;
    tl_page_list(&page, table, SIZE_MAX);
    return true;
}

/* That the servers lack some modules is usual, and no failure. */
static bool check_downloads(const struct tl_recording *recording, GError **error)
{
    g_autoptr(GArray) modules = tl_recording_symbol_coverage(recording);
    unsigned asked = 0, absent = 0, failed = 0;
    int cause = 0;

    for (guint i = 0; i < modules->len; i++) {
        int outcome = g_array_index(modules, struct tl_module_coverage, i).download;

        asked += outcome >= 0;
        absent += outcome == ENOENT;
        if (outcome > 0 && outcome != ENOENT && failed++ == 0)
            cause = outcome;
    }
    if (absent)
        tl_cli_warn(
            "the servers lack %u of %u debug files; debuginfod remembers that for 10 minutes",
            absent, asked);
    if (failed)
        g_set_error(error, TL_ERROR, TL_ERROR_FAILED, "%u of %u downloads failed: %s", failed,
                    asked,
                    cause == ETIME ? "the time ran out; run it again, or raise --timeout"
                                   : g_strerror(cause));
    return !failed;
}

static bool add_symbols(const char *named, const struct tl_read_options *options, GError **error)
{
    g_autofree char *path = named ? g_strdup(named) : tl_input_find_newest(error);
    g_autoptr(tl_recording) recording = path ? tl_recording_open(path, options, error) : NULL;

    return recording && tl_recording_store_symbols(recording, error) &&
           tl_cli_write(NULL, print_coverage, recording, error) &&
           check_downloads(recording, error);
}

int tl_symbols_main(int argc, char **argv)
{
    g_auto(GStrv) paths = NULL;
    gboolean download = false;
    int seconds = DEFAULT_DOWNLOAD_SECONDS;
    const GOptionEntry entries[] = {
        {"symbol-path", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &paths,
         "Search this folder or file for debug files; may be repeated", "PATH"},
        {"debuginfod", 0, 0, G_OPTION_ARG_NONE, &download,
         "Download debug files from the servers in DEBUGINFOD_URLS", NULL},
        {"timeout", 0, 0, G_OPTION_ARG_INT, &seconds,
         "Allow this long for all downloads together (" G_STRINGIFY(DEFAULT_DOWNLOAD_SECONDS) ")",
         "SECONDS"},
        {0},
    };
    const struct tl_usage usage = {
        .arguments = "[DIR]",
        .description =
            "Looks for debug files by build id, and stores the names that they give in a\n"
            "recording: the newest one here, unless DIR is given. No name is ever lost.",
        .examples =
            "  threadlane symbols                       after installing a -dbgsym package\n"
            "  threadlane symbols --symbol-path build   use the unstripped build\n"
            "  threadlane symbols --debuginfod          ask the servers in DEBUGINFOD_URLS\n",
        .options = entries,
        .max_arguments = 1,
    };
    g_autoptr(GError) error = NULL;

    if (!tl_cli_parse(&usage, NULL, &argc, &argv, &error))
        return tl_cli_fail(error);
    if (seconds < 1) {
        tl_cli_warn("--timeout must be at least 1 second");
        return TL_EXIT_USAGE;
    }

    struct tl_read_options options = {.symbol_paths = (const char *const *)paths,
                                      .debuginfod_seconds = download ? seconds : 0};

    return add_symbols(argc > 1 ? argv[1] : NULL, &options, &error) ? TL_EXIT_OK
                                                                    : tl_cli_fail(error);
}
