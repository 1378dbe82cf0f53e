#include "manifest.h"

#include <threadlane/analyzer/time_of_day.h>
#include <threadlane/recording.h>

#include "analyzer/common/json_fields.h"

#define DAMAGED "has a damaged " TL_MANIFEST_FILE ": "

static bool check_version(json_object *root, GError **error)
{
    int64_t version = tl_json_integer(root, "version", 0);

    if (!g_str_equal(tl_json_text(root, "format", ""), "threadlane"))
        g_set_error(error, TL_ERROR, TL_ERROR_FAILED,
                    "is not a recording: its " TL_MANIFEST_FILE " was not written by threadlane");
    else if (version < 1)
        g_set_error(error, TL_ERROR, TL_ERROR_FAILED, DAMAGED "it has no valid \"version\"");
    else if (version > TL_FORMAT_VERSION)
        g_set_error(error, TL_ERROR, TL_ERROR_FAILED,
                    "has format version %" G_GINT64_FORMAT ", and this threadlane reads up to "
                    "version %d; use a newer threadlane",
                    version, TL_FORMAT_VERSION);
    else
        return true;
    return false;
}

static bool read_scheduler(json_object *root, struct tl_run *run)
{
    for (run->scheduler = 0; run->scheduler <= TL_SCHEDULER_TRACEPOINTS; run->scheduler++)
        if (g_str_equal(tl_scheduler_name(run->scheduler), tl_json_text(root, "scheduler", "")))
            return true;
    return false;
}

/* Returns the key of a value that the analyzer cannot do without, or NULL. */
static const char *read_essentials(json_object *root, struct tl_run *run)
{
    int64_t cpus = tl_json_integer(root, "cpus", 0);

    run->cpus = cpus;
    run->start_ns = tl_json_integer(root, "start_ns", -1);
    run->end_ns = tl_json_integer(root, "end_ns", TL_UNMEASURED);
    if (cpus < 1 || cpus > UINT16_MAX)
        return "cpus";
    if (run->start_ns < 0 || run->start_ns > INT64_MAX / 2)
        return "start_ns";
    if (run->end_ns != TL_UNMEASURED &&
        (run->end_ns < run->start_ns || run->end_ns > INT64_MAX / 2))
        return "end_ns";
    return read_scheduler(root, run) ? NULL : "scheduler";
}

static GStrv read_texts(json_object *root, const char *key)
{
    json_object *list = tl_json_member(root, key, json_type_array);
    GStrv texts = g_new0(char *, tl_json_length(list) + 1);

    for (size_t i = 0; i < tl_json_length(list); i++) {
        const char *text = json_object_get_string(json_object_array_get_idx(list, i));

        texts[i] = g_strdup(text ? text : "");
    }
    return texts;
}

static bool read_flag(json_object *root, const char *key)
{
    return json_object_get_boolean(tl_json_member(root, key, json_type_boolean));
}

static void read_sampling(json_object *root, struct tl_run *run)
{
    json_object *sampling = tl_json_member(root, "sampling", json_type_object);
    g_autofree char *event = g_utf8_make_valid(tl_json_text(sampling, "event", ""), -1);
    g_autofree char *note = g_utf8_make_valid(tl_json_text(root, "sampling_note", ""), -1);
    int64_t period = tl_json_integer(sampling, "period", 0);

    if (*event && period > 0 && period <= INT32_MAX)
        run->sampling = (struct tl_run_sampling){g_intern_string(event),
                                                 period,
                                                 g_str_equal(event, "cpu-clock"),
                                                 read_flag(sampling, "kernel"),
                                                 MAX(tl_json_integer(sampling, "lost", 0), 0),
                                                 .light = read_flag(sampling, "light")};
    run->sampling.too_deep = MAX(tl_json_integer(sampling, "too_deep", 0), 0);
    run->sampling.note = *note ? g_intern_string(note) : NULL;
}

static void read_startup(json_object *root, struct tl_run *run)
{
    int64_t begin_ns = tl_json_integer(root, "startup_begin_ns", 0);
    int64_t end_ns = tl_json_integer(root, "startup_end_ns", 0);

    if (begin_ns > 0 && begin_ns < end_ns && end_ns >= run->start_ns && end_ns <= run->end_ns) {
        run->startup_begin_ns = begin_ns;
        run->startup_end_ns = end_ns;
    }
}

static void read_details(json_object *root, struct tl_run *run)
{
    g_auto(GStrv) missing = read_texts(root, "missing");
    double quota = json_object_get_double(json_object_object_get(root, "cpu_quota"));
    int64_t steal_ns = tl_json_integer(root, "steal_ns", -1);

    g_strfreev(run->command);
    run->command = read_texts(root, "command");
    run->host = g_strdup(tl_json_text(root, "host", NULL));
    if (tl_json_member(root, "outside_pipes", json_type_array))
        run->outside_pipes = read_texts(root, "outside_pipes");
    run->pid = (int32_t)tl_json_integer(root, "pid", 0);
    run->cpu_quota = quota > 0 && quota <= UINT16_MAX ? quota : 0;
    run->exit_status = tl_json_integer(root, "exit_status", TL_UNMEASURED);
    run->steal_ns = steal_ns >= 0 ? steal_ns : TL_UNMEASURED;
    read_sampling(root, run);
    if (run->scheduler == TL_SCHEDULER_NONE && read_flag(root, "thread_clocks"))
        run->scheduler = TL_SCHEDULER_CLOCKS;
    read_startup(root, run);
    tl_run_parse_start(run, tl_json_text(root, "started_at", ""));
    run->timed_out = read_flag(root, "timed_out");
    run->handled_signals = read_flag(root, "handled_signals");
    run->attached = read_flag(root, "attached");
    run->is_window = read_flag(root, "window");
    run->is_snapshot = read_flag(root, "snapshot");
    run->contention = read_flag(root, "contention");
    for (size_t i = 0; missing[i]; i++)
        g_ptr_array_add(run->missing, g_strdup(missing[i]));
    run->complete = read_flag(root, "complete");
    run->unfinished = !read_flag(root, "finished");
    if (run->unfinished)
        tl_run_add_missing(run,
                           "The recorder was killed or is still running, so the last events, "
                           "the %scounts of acquisitions and the exit status are absent.",
                           run->is_window ? "last seconds' " : "");
}

struct tl_run *tl_manifest_parse(const char *text, size_t size, GError **error)
{
    g_autoptr(json_object) root = tl_json_parse(text, size, error);
    g_autoptr(tl_run) run = tl_run_create();

    if (!root) {
        g_prefix_error(error, DAMAGED);
        return NULL;
    }
    if (!check_version(root, error))
        return NULL;

    const char *fault = read_essentials(root, run);

    if (fault) {
        g_set_error(error, TL_ERROR, TL_ERROR_FAILED, DAMAGED "it has no valid \"%s\"", fault);
        return NULL;
    }
    read_details(root, run);
    return g_steal_pointer(&run);
}

GHashTable *tl_manifest_list_files(const char *text, size_t size)
{
    g_autoptr(json_object) root = tl_json_parse(text, size, NULL);
    json_object *files = tl_json_member(root, "files", json_type_object);

    if (!files || json_object_object_length(files) == 0)
        return NULL;

    GHashTable *sizes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    json_object_object_foreach(files, escaped, bytes)
    {
        g_autofree char *path = g_uri_unescape_string(escaped, NULL);

        if (path && !strstr(path, "/../") &&
            (g_str_has_prefix(path, TL_PROGRAM_TRACES_DIR "/") ||
             g_str_has_prefix(path, TL_RECORDER_TRACE_DIR "/")))
            g_hash_table_insert(sizes, g_steal_pointer(&path),
                                GSIZE_TO_POINTER(json_object_get_uint64(bytes)));
    }
    return sizes;
}
