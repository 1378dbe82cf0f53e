/*
 * The program's own LTTng-UST tracepoints, for `--event`. The wrappers' daemon records them. Where
 * there are no wrappers, this source runs the daemon itself.
 */
#include "tracer/record/capture/source.h"
#include "tracer/record/lttng/audit.h"
#include "tracer/record/lttng/daemon.h"
#include "tracer/record/perf/tracefs.h"
#include "tracer/record/system/failure.h"

#include <threadlane/recording.h>

struct program_events {
    char *traces;
    struct tl_daemon daemon;
};

static bool wanted(const struct tl_capture *capture)
{
    return capture->options->events.program;
}

static bool start(void *state, struct tl_capture *capture, GError **error)
{
    struct program_events *self = state;
    const struct tl_record_options *options = capture->options;

    if (options->pid)
        return tl_fail(error,
                       "--event %s is no kernel tracepoint that you can read, and the "
                       "program's own cannot be recorded with --pid",
                       *options->events.program);
    self->traces = g_build_filename(capture->path, TL_PROGRAM_TRACES_DIR, NULL);
    if (!options->no_contention && !capture->executable.refuses_preload)
        return true;
    if (!tl_daemon_launch(&self->daemon, self->traces, options, capture->machine.cpu_count,
                          error) ||
        !tl_daemon_await(&self->daemon, error))
        return false;
    capture->environment = tl_daemon_add_to_environment(&self->daemon, capture->environment);
    return true;
}

static gboolean match(void *name, void *unused G_GNUC_UNUSED, void *pattern)
{
    return !g_str_has_prefix(name, "threadlane:") && g_pattern_match_simple(pattern, name);
}

static void finish_daemon(struct program_events *self, struct tl_capture *capture)
{
    g_autoptr(GError) error = NULL;
    struct tl_audit audit = {0};

    if (!tl_daemon_finish(&self->daemon, &error))
        tl_capture_lacks(capture, "The program's later events may be absent: %s.", error->message);
    tl_audit_traces(self->traces, &audit);
    if (audit.discarded_events)
        tl_capture_lacks(capture,
                         "LTTng discarded some of the program's events; raise --buffer-size.");
}

/* This follows the wrappers' stop, so the traces are whole. */
static void stop(void *state, struct tl_capture *capture)
{
    struct program_events *self = state;
    g_autoptr(GHashTable) declared = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    if (self->daemon.home)
        finish_daemon(self, capture);
    tl_audit_traces(self->traces, &(struct tl_audit){.declared_events = declared});
    for (char **pattern = capture->options->events.program; *pattern; pattern++) {
        if (!g_hash_table_find(declared, match, *pattern))
            tl_capture_lacks(
                capture, "--event '%s' matched no LTTng-UST tracepoint of the program%s.", *pattern,
                **pattern == '*'    ? ""
                : tl_tracefs_root() ? ", and none of the kernel"
                                    : "; " TL_TRACEFS_NEEDS);
    }
}

static void clear(void *state)
{
    struct program_events *self = state;

    tl_daemon_clear(&self->daemon);
    g_free(self->traces);
}

const struct tl_source tl_program_events_source = {sizeof(struct program_events), .wanted = wanted,
                                                   .start = start, .stop = stop, .clear = clear};
