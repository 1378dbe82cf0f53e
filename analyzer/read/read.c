#include <threadlane/analyzer/read.h>

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analyzer/read/traces/inventory.h"
#include "analyzer/symbols/debuginfod.h"
#include "manifest.h"
#include "reader.h"

/* The manifest is written last, after LTTng's daemons have handed over all events. */
#define LAUNCH_SLACK_NS (INT64_C(60) * 1000000000)

struct tl_recording {
    char *path;
    const struct tl_read_options *options;
    GMappedFile *manifest; /* NULL for a foreign trace */
    int64_t recorded_at_ns;
    struct tl_symbols *symbols; /* of the latest pass */
};

static bool check_directory(const char *path, GError **error)
{
    g_autofree char *inside = g_build_filename(path, ".", NULL);

    if (access(inside, R_OK | X_OK) == 0 && *path)
        return true;
    if (errno == ENOTDIR)
        g_set_error(error, TL_ERROR, TL_ERROR_FAILED,
                    "%s is a file, and a recording is a directory", path);
    else
        g_set_error(error, TL_ERROR, TL_ERROR_FAILED, "cannot open %s: %s", path,
                    g_strerror(*path ? errno : ENOENT));
    return false;
}

static bool has_entry(const struct tl_recording *recording, const char *name, GFileTest test)
{
    g_autofree char *path = g_build_filename(recording->path, name, NULL);

    return g_file_test(path, test);
}

static struct tl_run *start_run(const struct tl_recording *recording, GError **error)
{
    if (!recording->manifest)
        return tl_run_create();

    struct tl_run *run = tl_manifest_parse(g_mapped_file_get_contents(recording->manifest),
                                           g_mapped_file_get_length(recording->manifest), error);

    if (!run)
        g_prefix_error(error, "%s ", recording->path);
    return run;
}

static bool open_manifest(struct tl_recording *recording, GError **error)
{
    g_autofree char *path = g_build_filename(recording->path, TL_MANIFEST_FILE, NULL);
    struct stat status;

    if (stat(path, &status) == 0)
        recording->recorded_at_ns = tl_stamp_ns(status.st_mtim);
    recording->manifest = g_mapped_file_new(path, false, error);

    g_autoptr(tl_run) run = recording->manifest ? start_run(recording, error) : NULL;

    return run != NULL;
}

static bool check_foreign(const struct tl_recording *recording, GError **error)
{
    if (has_entry(recording, TL_RECORDER_TRACE_DIR "/metadata", G_FILE_TEST_EXISTS)) {
        g_set_error(error, TL_ERROR, TL_ERROR_FAILED,
                    "%s is a damaged recording: its " TL_MANIFEST_FILE " is missing",
                    recording->path);
        return false;
    }

    g_autoptr(tl_traces) traces = tl_traces_find(recording->path);

    for (guint i = 0; i < traces->list->len; i++) {
        const char *trace = tl_traces_at(traces, i)->path;
        g_autofree char *parent = g_path_get_dirname(trace);
        g_autofree char *manifest = g_build_filename(parent, TL_MANIFEST_FILE, NULL);

        if (g_str_has_suffix(trace, "/" TL_RECORDER_TRACE_DIR) &&
            g_file_test(manifest, G_FILE_TEST_EXISTS)) {
            g_set_error(error, TL_ERROR, TL_ERROR_FAILED,
                        "%s is not a recording itself; name one, such as %s", recording->path,
                        parent);
            return false;
        }
    }
    if (traces->list->len == 0)
        g_set_error(error, TL_ERROR, TL_ERROR_FAILED,
                    "%s is not a recording: it has no " TL_MANIFEST_FILE
                    " and holds no LTTng trace",
                    recording->path);
    return traces->list->len > 0;
}

struct tl_recording *tl_recording_open(const char *path, const struct tl_read_options *options,
                                       GError **error)
{
    static const struct tl_read_options defaults;
    g_autoptr(tl_recording) recording = g_new0(struct tl_recording, 1);

    recording->path = g_strdup(path);
    recording->options = options = options ? options : &defaults;
    for (const char *const *folder = options->symbol_paths; folder && *folder; folder++) {
        if (access(*folder, R_OK) != 0) {
            g_set_error(error, TL_ERROR, TL_ERROR_FAILED, "cannot open the symbol path %s: %s",
                        *folder, g_strerror(errno));
            return NULL;
        }
    }
    if (!check_directory(path, error) ||
        (options->debuginfod_seconds > 0 && !tl_debuginfod_check(error)))
        return NULL;
    if (has_entry(recording, TL_MANIFEST_FILE, G_FILE_TEST_IS_REGULAR)
            ? !open_manifest(recording, error)
            : !check_foreign(recording, error))
        return NULL;
    return g_steal_pointer(&recording);
}

void tl_recording_close(struct tl_recording *recording)
{
    if (!recording)
        return;
    tl_symbols_destroy(recording->symbols);
    g_clear_pointer(&recording->manifest, g_mapped_file_unref);
    g_free(recording->path);
    g_free(recording);
}

static void load_symbols(struct tl_recording *recording, bool improve, struct tl_run *run)
{
    const struct tl_read_options *options = recording->options;
    struct tl_symbol_options symbol_options = {
        .paths = options->symbol_paths,
        .debuginfod_seconds = options->debuginfod_seconds,
        .improve = improve || options->debuginfod_seconds > 0 ||
                   (options->symbol_paths && *options->symbol_paths),
        .recorded_at_ns = recording->recorded_at_ns,
        .launched_at_ns =
            run->attached || run->end_ns == TL_UNMEASURED
                ? 0
                : recording->recorded_at_ns - (run->end_ns - run->start_ns) - LAUNCH_SLACK_NS,
    };
    g_autofree char *path = g_build_filename(recording->path, TL_SYMBOLS_FILE, NULL);
    g_autoptr(GError) error = NULL;

    tl_symbols_destroy(recording->symbols);
    recording->symbols = tl_symbols_create(&symbol_options);
    if (!recording->manifest || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return;

    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, &error);

    if (!file || !tl_symbols_load(recording->symbols, g_mapped_file_get_contents(file),
                                  g_mapped_file_get_length(file), &error))
        tl_run_add_missing(run,
                           TL_SYMBOLS_FILE
                           " cannot be read (%s), so names come from the binaries "
                           "that are still here; `threadlane symbols` stores them again.",
                           error->message);
}

static struct tl_traces *find_traces(const struct tl_recording *recording, struct tl_run *run)
{
    if (!recording->manifest)
        return tl_traces_find(recording->path);

    GHashTable *sizes = tl_manifest_list_files(g_mapped_file_get_contents(recording->manifest),
                                               g_mapped_file_get_length(recording->manifest));

    return tl_inventory_find_traces(recording->path, sizes, run);
}

typedef bool read_function(struct tl_reader *reader, GError **error);

static struct tl_run *run_pass(struct tl_recording *recording, read_function *read,
                               tl_event_handler *handler, void *context, GError **error)
{
    g_autoptr(tl_run) run = start_run(recording, error);

    if (!run)
        return NULL;

    guint known_missing = run->missing->len;
    g_autoptr(tl_traces) traces = find_traces(recording, run);

    load_symbols(recording, read == tl_resolve_recorded, run);
    tl_traces_screen(traces, run);

    struct tl_reader reader = {.traces = traces,
                               .run = run,
                               .symbols = recording->symbols,
                               .options = recording->options,
                               .handler = handler,
                               .context = context};

    if (!read(&reader, error)) {
        g_prefix_error(error, "cannot read %s: ", recording->path);
        return NULL;
    }
    run->damaged = run->missing->len > known_missing;
    return g_steal_pointer(&run);
}

struct tl_run *tl_recording_read(struct tl_recording *recording, tl_event_handler *handler,
                                 void *context, GError **error)
{
    return run_pass(recording, recording->manifest ? tl_read_recorded : tl_read_foreign, handler,
                    context, error);
}

bool tl_recording_store_symbols(struct tl_recording *recording, GError **error)
{
    if (!recording->manifest) {
        g_set_error(error, TL_ERROR, TL_ERROR_FAILED,
                    "%s is a plain LTTng trace, and only a recording stores symbols",
                    recording->path);
        return false;
    }

    g_autoptr(tl_run) run = run_pass(recording, tl_resolve_recorded, NULL, NULL, error);
    g_autofree char *path = g_build_filename(recording->path, TL_SYMBOLS_FILE, NULL);

    return run && tl_symbols_save(recording->symbols, path, error);
}

GArray *tl_recording_symbol_coverage(const struct tl_recording *recording)
{
    return tl_symbols_coverage(recording->symbols);
}
