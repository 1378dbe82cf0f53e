#include "commands.h"
#include "progress.h"
#include "record_options.h"
#include "usage.h"

#include <threadlane/analyzer/read.h>
#include <threadlane/render/units.h>

#include <signal.h>

static const struct tl_usage usage = {
    .arguments = "-- PROGRAM [ARG...]",
    .description = "Runs a program, and records what its threads do and wait for.\n"
                   "Exits with the program's status, or 125 if recording could not start.",
    .examples = "  threadlane record -- pigz -k big.tar\n"
                "  threadlane record -o before.threadlane -- ./server --threads 8\n"
                "  threadlane record --duration 10s -- ./hangs\n"
                "  threadlane record --wait-descendants --duration 1m -- memcached -d\n",
    .min_arguments = 1,
    .max_arguments = G_MAXINT,
    .options_first = true,
};

static void store_symbols(const char *path, const struct tl_record_settings *settings)
{
    struct tl_progress progress = tl_progress_begin("Resolving symbols");
    struct tl_read_options options = {
        .symbol_paths = (const char *const *)settings->symbol_paths,
        .progress = tl_progress_update,
        .progress_context = &progress,
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(tl_recording) recording = tl_recording_open(path, &options, &error);
    bool stored = recording && tl_recording_store_symbols(recording, &error);

    tl_progress_end(&progress);
    if (!stored)
        tl_cli_warn("symbols are not stored, so keep the binaries: %s", error->message);
}

static void print_summary(const struct tl_record_result *result)
{
    g_autofree char *quoted = g_shell_quote(result->path);
    bool plain = result->path[strcspn(result->path, " \t\n\"'\\$`&;|<>()*?[]{}~#!")] == '\0';

    if (result->warning)
        tl_cli_warn("%s", result->warning);
    for (char **sentence = result->missing; *sentence; sentence++)
        tl_cli_warn("%s", *sentence);
    tl_cli_warn(
        "recorded %s of %s %s (scheduler: %s)%s", tl_figure_duration(result->duration_ns).text,
        tl_figure_count(result->processes).text, result->processes == 1 ? "process" : "processes",
        tl_scheduler_source_names[result->scheduler],
        result->timed_out ? ", until the duration ran out" : "");
    tl_cli_warn("next: threadlane report %s", plain ? result->path : quoted);
}

int tl_record_main(int argc, char **argv)
{
    g_auto(tl_record_settings) settings = {0};
    g_autoptr(GError) error = NULL;
    g_autoptr(tl_record_result) result = NULL;

    if (tl_cli_parse(&usage, tl_record_settings_options(&settings), &argc, &argv, &error))
        result = tl_record(&settings.recorder, argv + 1, &error);
    if (!result) {
        tl_cli_warn("%s", error->message);
        return error->domain == TL_RECORD_ERROR ? error->code : TL_RECORD_FAILED;
    }
    /* The program's status must come through, whatever becomes of what is still to be written. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    store_symbols(result->path, &settings);
    print_summary(result);
    return result->timed_out ? TL_EXIT_OK : result->exit_status;
}
