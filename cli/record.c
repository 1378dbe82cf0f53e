#include "commands.h"
#include "exhaustion.h"
#include "output_pattern.h"
#include "progress.h"
#include "settings_file.h"
#include "usage.h"

#include "tracer/record/system/failure.h"
#include "tracer/record/system/folder.h"
#include "tracer/record/system/identity.h"

#include <threadlane/analyzer/read.h>
#include <threadlane/analyzer/units.h>

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

static const struct tl_usage usage = {
    .arguments = "-- PROGRAM [ARG...] | --pid PID",
    .description = "Runs a program, and records what its threads do and wait for.\n"
                   "Exits with the program's status, or 125 if recording could not start.",
    .examples = "  threadlane record -- pigz -k big.tar\n"
                "  threadlane record -o before.threadlane -- ./server --threads 8\n"
                "  threadlane record --repeat 5 -o before -- ./server\n"
                "  sudo threadlane record --user $USER -- ./server\n"
                "  threadlane record --sample -- ./server\n"
                "  threadlane record --collect allocations,queries --instrument app -- ./app\n"
                "  threadlane record --config threadlane.conf --target server\n"
                "  threadlane record --pid 4242 --duration 5s\n"
                "  threadlane record --keep 30s --snapshot-on stall=100ms -- ./server\n"
                "  threadlane record --duration 10s -- ./hangs\n"
                "  threadlane record --wait-descendants --duration 1m -- memcached -d\n",
    .max_arguments = G_MAXINT,
    .options_first = true,
};

static void store_symbols(const char *recording_path, const GArray *binary_fds, const void *context)
{
    const struct tl_record_settings *settings = context;
    struct tl_progress progress = tl_progress_begin("Resolving symbols");
    g_autoptr(GStrvBuilder) places = g_strv_builder_new();

    if (settings->symbol_paths)
        g_strv_builder_addv(places, (const char **)settings->symbol_paths);
    for (unsigned i = 0; i < binary_fds->len; i++) {
        g_autofree char *path =
            g_strdup_printf("/proc/self/fd/%d", g_array_index(binary_fds, int, i));

        if (access(path, R_OK) == 0)
            g_strv_builder_add(places, path);
    }

    g_auto(GStrv) symbol_paths = g_strv_builder_end(places);
    struct tl_read_options options = {
        .symbol_paths = (const char *const *)symbol_paths,
        .progress = tl_progress_update,
        .progress_context = &progress,
    };
    g_autoptr(GError) error = NULL;
    /* With --user, the folder may lie where only the recorder's capabilities lead. */
    int folder_fd =
        access(recording_path, X_OK) == 0 ? -1 : open(recording_path, O_PATH | O_CLOEXEC);
    g_autofree char *folder = folder_fd < 0
                                  ? g_strdup(recording_path)
                                  : g_strdup_printf("/proc/%d/fd/%d", getpid(), folder_fd);
    g_autoptr(tl_recording) recording = tl_recording_open(folder, &options, &error);
    bool stored = recording && tl_recording_store_symbols(recording, &error);

    close(folder_fd);
    tl_progress_end(&progress);
    if (!stored)
        tl_cli_warn("symbols are not stored, so keep the binaries: %s", error->message);
}

static void print_summary(const struct tl_record_result *result)
{
    for (char **sentence = result->warnings; *sentence; sentence++)
        tl_cli_warn("%s", *sentence);
    if (result->never_resumed)
        tl_cli_warn("Nothing was collected: --paused needs 'threadlane control DIR resume', or "
                    "threadlane_resume() in the program.");
    for (char **sentence = result->missing; *sentence; sentence++)
        tl_cli_warn("%s", *sentence);
    tl_cli_warn(
        "recorded %s of %s %s (scheduler: %s)%s", tl_figure_duration(result->duration_ns).text,
        tl_figure_count(result->processes).text, result->processes == 1 ? "process" : "processes",
        tl_scheduler_source_names[result->scheduler],
        result->timed_out ? ", until the duration ran out" : "");
    if (result->kept_ns)
        tl_cli_warn("kept the last %s", tl_figure_duration(result->kept_ns).text);
}

static void print_next(const char *command, const char *path, const char *rest)
{
    g_autofree char *quoted = g_shell_quote(path);
    bool plain = path[strcspn(path, " \t\n\"'\\$`&;|<>()*?[]{}~#!")] == '\0';

    tl_cli_warn("next: threadlane %s %s%s", command, plain ? path : quoted, rest);
}

static int fail(const GError *error)
{
    tl_cli_warn("%s", error->message);
    return error->domain == TL_RECORD_ERROR ? error->code : TL_RECORD_FAILED;
}

/* Passes `status` on. */
static int finish(const struct tl_target *target, const char *recording, int status)
{
    g_autoptr(GError) error = NULL;

    if (!tl_target_finish(target, recording, status, &error))
        tl_cli_warn("%s", error->message);
    return status;
}

/* They are read only after the run, which is late to hear of a mistake. */
static bool check_symbol_paths(char *const *paths, GError **error)
{
    for (; paths && *paths; paths++) {
        if (access(*paths, R_OK) != 0)
            return tl_fail_errno(error, "cannot open the symbol path %s", *paths);
    }
    return true;
}

/* Returns the exit status. `last` tells that no further run should follow. */
static int record_once(const struct tl_record_settings *settings, const struct tl_target *target,
                       bool *last)
{
    g_autoptr(GError) error = NULL;

    *last = true;
    tl_cli_exit_on_exhaustion(TL_RECORD_FAILED);
    if (!tl_target_begin(target, &error))
        return fail(error);

    g_auto(GStrv) command = check_symbol_paths(settings->symbol_paths, &error)
                                ? tl_target_locate(target, &error)
                                : NULL;
    g_autoptr(tl_record_result) result =
        command ? tl_record(&settings->recorder, command, &error) : NULL;

    *last = !result || result->interrupted;
    if (!result)
        return finish(target, NULL, fail(error));

    /* The program's status must come through, whatever becomes of what is still to be written. */
    sighandler_t on_pipe = signal(SIGPIPE, SIG_IGN), on_size = signal(SIGXFSZ, SIG_IGN);
    int status = result->timed_out ? TL_EXIT_OK : result->exit_status;

    tl_cli_exit_on_exhaustion(status);
    store_symbols(result->path, result->binary_fds, settings);
    print_summary(result);
    if (!settings->repeat)
        print_next("report", result->path, "");
    /* The next run's program inherits them. */
    signal(SIGPIPE, on_pipe);
    signal(SIGXFSZ, on_size);
    return finish(target, result->path, status);
}

/* The status is that of the first run that failed. */
static int record_repeatedly(const struct tl_record_settings *settings,
                             const struct tl_target *target)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *folder =
        tl_folder_create_recording(settings->recorder.output, target->command[0], &error);
    struct tl_record_settings run = *settings;
    int status = TL_EXIT_OK;
    bool last = false;

    if (!folder)
        return fail(error);
    for (unsigned number = 1; number <= settings->repeat && !last; number++) {
        g_autofree char *path = g_strdup_printf("%s/run-%u.threadlane", folder, number);

        run.recorder.output = path;

        int run_status = record_once(&run, target, &last);

        status = status ? status : run_status;
    }
    signal(SIGPIPE, SIG_IGN);
    /* That succeeds only where not even the first run started. */
    if (tl_identity_remove_folder(folder) != 0)
        print_next("diff", folder, " AFTER");
    return status;
}

static bool has_collector(const struct tl_record_options *options, const char *name)
{
    for (int i = 0; tl_collector_names[i]; i++) {
        if (g_str_equal(tl_collector_names[i], name))
            return options->collectors & 1U << i;
    }
    return false;
}

static const char *find_window_conflict(const struct tl_record_options *options)
{
    if (!options->stall_ns && (options->snapshot_interval_ns || options->max_snapshots))
        return "--snapshot-interval and --max-snapshots need --snapshot-on";
    if (!tl_options_keep_window(options))
        return options->stall_ns ? "--snapshot-on needs --keep or --keep-size" : NULL;
    if (has_collector(options, "allocations") || has_collector(options, "calls"))
        return "allocations and calls are totalled over the whole run, so they do not go with "
               "--keep or --keep-size";
    if (options->events.program)
        return "--keep and --keep-size take only the kernel's tracepoints with --event, as root";
    if (options->buffer_bytes || options->load_everywhere)
        return "--buffer-size and --load-everywhere are for LTTng, which --keep and --keep-size do "
               "not use";
    return NULL;
}

static const char *find_conflict(const struct tl_record_settings *settings, bool has_command)
{
    const struct tl_record_options *options = &settings->recorder;

    if (options->collectors && (options->pid || options->no_contention))
        return "collectors work inside a launched program, so not with --pid or --no-contention";
    if (tl_record_settings_was_typed(settings, "no-sample") && options->no_sample &&
        (options->sample_event || options->sample_period || options->sample_stack_bytes))
        return "--no-sample does not go with --sample-event, --sample-period or "
               "--sample-stack-size";
    if (!options->pid)
        return has_command ? NULL : "expected -- PROGRAM [ARG...], or --pid PID";
    if (has_command)
        return "give either a program or --pid, not both";
    if (*options->only.globs[0])
        return "--only chooses among launched programs, so it does not go with --pid";
    if (settings->repeat || options->wait_descendants || options->load_everywhere ||
        options->buffer_bytes)
        return "--repeat, --wait-descendants, --load-everywhere and --buffer-size need a program "
               "to launch";
    return NULL;
}

int tl_record_main(int argc, char **argv)
{
    g_auto(tl_record_settings) settings = {0};
    g_auto(tl_target) target = {0};
    g_autoptr(GError) error = NULL;
    bool last;

    if (!tl_record_settings_parse(&settings, &usage, &argc, &argv, &error) ||
        !tl_settings_file_apply(&settings, argv + 1, &target, &error))
        return fail(error);

    const char *conflict = find_conflict(&settings, target.command != NULL)
                               ?: find_window_conflict(&settings.recorder);

    if (conflict) {
        tl_cli_warn("%s; see '%s --help'", conflict, g_get_prgname());
        return TL_RECORD_FAILED;
    }
    if (settings.user && !tl_target_run_as(&target, settings.user, &error))
        return fail(error);
    if (target.output_pattern &&
        !(settings.recorder.output = tl_output_pattern_expand(&target, &error)))
        return fail(error);
    settings.recorder.store_symbols = store_symbols;
    settings.recorder.symbols_context = &settings;
    settings.recorder.directory = target.directory;
    settings.recorder.environment = target.environment;
    return settings.repeat ? record_repeatedly(&settings, &target)
                           : record_once(&settings, &target, &last);
}
