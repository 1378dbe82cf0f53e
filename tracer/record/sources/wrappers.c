/*
 * The wrappers inside the program: their library, the memory that they share with the recorder, and
 * the LTTng daemon that takes their events. Without a daemon, all events go through that memory.
 */
#include "tracer/record/capture/source.h"
#include "tracer/record/control/pauses.h"
#include "tracer/record/lttng/audit.h"
#include "tracer/record/lttng/daemon.h"
#include "tracer/record/lttng/session.h"
#include "tracer/record/system/cgroup.h"
#include "tracer/record/system/failure.h"
#include "tracer/record/system/preload_path.h"
#include "tracer/shared/collectors.h"
#include "tracer/shared/layout.h"
#include "tracer/shared/shared.h"
#include "tracer/shared/tight_limits.h"

#include <threadlane/recording.h>

#include <inttypes.h>
#include <sys/resource.h>

struct wrappers {
    char *libraries;
    char *traces;
    struct tl_daemon daemon;
    GError *daemon_error;
    struct tl_shared *shared;
    struct tl_ctf *ctf;
    int stream; /* for what is no definition */
};

static void store_record(void *state, enum tl_record_type type, uint64_t written_ns,
                         const uint8_t *payload, size_t size)
{
    const struct wrappers *self = state;
    int stream = tl_record_classes[type].is_definition ? TL_STREAM_DEFINITIONS : self->stream;

    tl_ctf_write_encoded(self->ctf, (struct tl_place){stream, (int64_t)written_ns}, type, payload,
                         size);
}

#define COLLECTOR_NAME(name) #name,
const char *const tl_collector_names[] = {TL_COLLECTORS(COLLECTOR_NAME) NULL};

/* For LD_PRELOAD. The core comes last, because it finds the real functions by RTLD_NEXT. */
static char *find_libraries(const struct tl_record_options *options, GError **error)
{
    g_autofree char *list = tl_preload_path(TL_PRELOAD_LIBRARY ".so", error);
    g_autofree char *folder = g_path_get_dirname(list ?: "");

    for (int i = 0; list && tl_collector_names[i]; i++) {
        if (!(options->collectors & 1U << i))
            continue;

        g_autofree char *name = g_strdup_printf(TL_PRELOAD_LIBRARY "-%s.so", tl_collector_names[i]);
        g_autofree char *installed = tl_library_path(name, error);
        g_autofree char *rest = list;

        list = installed ? g_strdup_printf("%s/%s:%s", folder, name, rest) : NULL;
    }
    return g_steal_pointer(&list);
}

static bool wanted(const struct tl_capture *capture)
{
    return !capture->options->no_contention && !capture->options->pid;
}

/* The program inherits the recorder's limits, and shares its cgroup. */
static bool has_room_for_wrappers(struct tl_capture *capture)
{
    struct rlimit space = {0};

    getrlimit(RLIMIT_AS, &space);
    if (space.rlim_cur >= TL_MIN_ADDRESS_SPACE_BYTES)
        return true;
    tl_capture_lacks(capture,
                     "There is no lock data, because the wrappers would take %zu MiB of the "
                     "program's address space; raise `ulimit -v` to %zu or more.",
                     sizeof(struct tl_layout) >> 20, (TL_MIN_ADDRESS_SPACE_BYTES >> 10) + 1);
    return false;
}

static bool has_room_for_lttng(GError **error)
{
    g_autofree char *membership = tl_cgroup_membership(0);
    const char *tight_limit = tl_limits_find_tight();

    if (tight_limit)
        return tl_fail(error, "%s", tight_limit);
    return tl_cgroup_count_free_tasks(membership ?: "", TL_CGROUP_ROOT) >= TL_AMPLE_TASKS ||
           tl_fail(error, "its threads would count against the cgroup's pids.max");
}

static bool start(void *state, struct tl_capture *capture, GError **error)
{
    struct wrappers *self = state;

    self->traces = g_build_filename(capture->path, TL_PROGRAM_TRACES_DIR, NULL);

    if (capture->executable.obstacle)
        tl_capture_lacks(capture, "There is no lock data for %s, because %s.", capture->command[0],
                         capture->executable.obstacle);
    if (capture->executable.refuses_preload || !has_room_for_wrappers(capture))
        return true;
    self->libraries = find_libraries(capture->options, error);
    /* A window needs its definitions and counts restated, so all events must pass the recorder. */
    if (self->libraries && !tl_options_keep_window(capture->options) &&
        (capture->options->events.program || has_room_for_lttng(&self->daemon_error)))
        tl_daemon_launch(&self->daemon, self->traces, capture->options, capture->machine.cpu_count,
                         &self->daemon_error);
    return self->libraries;
}

static void set_variable(struct tl_capture *capture, const char *name, const char *value)
{
    capture->environment = g_environ_setenv(capture->environment, name, value, true);
}

static void begin(void *state, struct tl_capture *capture)
{
    struct wrappers *self = state;
    g_autoptr(GError) error = NULL;

    if (!self->libraries)
        return;
    self->ctf = capture->ctf;
    self->stream = TL_STREAM_SHARED;
    if (self->daemon_error ||
        (self->daemon.home && !tl_daemon_await(&self->daemon, &self->daemon_error))) {
        tl_daemon_clear(&self->daemon);
        tl_capture_warn(capture, "Recorded without LTTng, so a flood of events is lost sooner: %s.",
                        self->daemon_error->message);
    }

    struct tl_shared_options options = {
        .load_everywhere = capture->options->load_everywhere,
        .wants_last_clocks = capture->reads_clocks,
        /* A library with tracepoints of its own must find LTTng unloaded, or miss its descriptors.
         */
        .lttng_processes_left =
            self->daemon.home && !capture->options->events.program ? self->daemon.max_processes : 0,
        .lttng_home = self->daemon.home,
        .lttng_descriptor_count = self->daemon.process_descriptor_count,
        .keeps_window = tl_options_keep_window(capture->options),
        .stall_ns = capture->options->stall_ns,
        .stalls = capture->stalls,
        .programs = capture->options->only,
        .pause_notes = tl_pauses_inbox(capture->pauses),
        .call_rules = capture->options->call_rules,
        .binary_fds = capture->binary_fds,
    };

    if (strstr(self->libraries, "/" TL_PRELOAD_LIBRARY "-calls.so") &&
        !tl_call_rules_have(&options.call_rules, TL_GLOB_MODULE))
        tl_call_rules_add(&options.call_rules, TL_GLOB_MODULE, "*");
    self->shared = tl_shared_create(&options, store_record, self, &error);
    if (!self->shared) {
        tl_capture_lacks(capture, "There is no lock data: %s.", error->message);
        return;
    }

    const char *others = g_environ_getenv(capture->environment, "LD_PRELOAD");
    g_autofree char *libraries = g_strjoin(":", self->libraries, others, NULL);
    /* A program's own __asan_default_options() displaces that of the wrappers. */
    g_autofree char *asan_options =
        g_strjoin(":", "verify_asan_link_order=0",
                  g_environ_getenv(capture->environment, "ASAN_OPTIONS"), NULL);

    tl_pauses_connect(capture->pauses, self->shared);
    set_variable(capture, "LD_PRELOAD", libraries);
    set_variable(capture, "ASAN_OPTIONS", asan_options);
    if (self->daemon.home) {
        capture->buffer_bytes = self->daemon.buffer_bytes;
        capture->environment = tl_daemon_add_to_environment(&self->daemon, capture->environment);
    }
    capture->environment = tl_shared_add_to_environment(self->shared, capture->environment);
    capture->has_wrappers = true;
}

static void note_startup(const struct wrappers *self, struct tl_capture *capture, int64_t now_ns)
{
    struct tl_startup startup;

    if (!capture->startup.end_ns &&
        tl_shared_read_startup(self->shared, &startup.begin_ns, &startup.end_ns) &&
        startup.begin_ns >= capture->start_ns && startup.end_ns <= now_ns)
        capture->startup = startup;
}

static void poll_memory(void *state, struct tl_capture *capture, int64_t now_ns)
{
    struct wrappers *self = state;

    if (!self->shared)
        return;
    note_startup(self, capture, now_ns);
    tl_shared_scan(self->shared);
}

/* From the packets that were not yet handed over, until the processes had noticed the death. */
static void note_unwritten(const struct wrappers *self, struct tl_capture *capture,
                           int64_t last_packet_ns)
{
    int64_t margin_ns = TL_SESSION_HANDOVER_US * INT64_C(1000), death_ns = self->daemon.death_ns;
    struct tl_loss_record loss = {
        .begin_ns = CLAMP(last_packet_ns - margin_ns, capture->start_ns, capture->end_ns),
        .end_ns = death_ns ? MIN(death_ns + margin_ns, capture->end_ns) : capture->end_ns,
        .source = TL_LOSS_WRAPPERS,
    };

    tl_ctf_write_record(capture->ctf, (struct tl_place){TL_STREAM_POLLED, capture->end_ns},
                        TL_RECORD_loss, &loss);
}

static void finish_daemon(struct wrappers *self, struct tl_capture *capture)
{
    g_autoptr(GError) error = NULL;
    bool finished = tl_daemon_finish(&self->daemon, &error);
    struct tl_audit audit = {0};

    tl_audit_traces(self->traces, &audit);
    if (!finished) {
        tl_capture_lacks(capture, "Some of the wrappers' events are absent: %s.", error->message);
        note_unwritten(self, capture, audit.last_packet_ns);
    }
    if (audit.unreadable_traces)
        tl_capture_lacks(capture,
                         "LTTng lost the wrappers' events of %u of the processes, as it does when "
                         "/dev/shm is full; lower --buffer-size.",
                         audit.unreadable_traces);
    if (audit.discarded_events)
        tl_capture_lacks(capture,
                         "LTTng discarded %" PRIu64 " events of the wrappers; raise --buffer-size.",
                         audit.discarded_events);
}

static void checkpoint(void *state, struct tl_capture *capture G_GNUC_UNUSED,
                       int64_t now_ns G_GNUC_UNUSED)
{
    struct wrappers *self = state;

    if (self->shared)
        tl_shared_checkpoint(self->shared);
}

static void note_missing(const struct wrappers *self, struct tl_capture *capture)
{
    g_auto(GStrv) missing = tl_shared_list_missing(self->shared);

    for (char **sentence = missing; *sentence; sentence++)
        tl_capture_lacks(capture, "%s", *sentence);
    capture->has_wrappers = tl_shared_count_images(self->shared) > 0;
    if (!capture->has_wrappers && !capture->executable.obstacle &&
        !*capture->options->only.globs[0])
        tl_capture_lacks(capture, "There is no lock data, because %s never loaded the wrappers.",
                         capture->command[0]);
}

static void close_snapshot(void *state, struct tl_capture *snapshot)
{
    struct wrappers *self = state;

    if (!self->shared)
        return;
    tl_shared_read_notes(self->shared);
    self->stream = TL_STREAM_CLOSING;
    tl_shared_state_unfinished(self->shared, snapshot->end_ns);
    self->stream = TL_STREAM_SHARED;
    note_missing(self, snapshot);
}

static void stop(void *state, struct tl_capture *capture)
{
    struct wrappers *self = state;

    if (!self->shared)
        return;
    note_startup(self, capture, capture->end_ns);
    tl_shared_drain(self->shared, capture->end_ns);
    tl_ctf_flush(capture->ctf);
    if (self->daemon.home)
        finish_daemon(self, capture);
    note_missing(self, capture);
}

static void clear(void *state)
{
    struct wrappers *self = state;

    tl_daemon_clear(&self->daemon);
    tl_shared_destroy(self->shared);
    g_clear_error(&self->daemon_error);
    g_free(self->libraries);
    g_free(self->traces);
}

const struct tl_source tl_wrappers_source = {sizeof(struct wrappers),
                                             wanted,
                                             start,
                                             begin,
                                             poll_memory,
                                             stop,
                                             .clear = clear,
                                             .checkpoint = checkpoint,
                                             .close = close_snapshot};
