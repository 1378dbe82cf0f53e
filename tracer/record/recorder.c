#include "recorder.h"

#include "tracer/record/capture/manifest.h"
#include "tracer/record/capture/roster.h"
#include "tracer/record/control/pauses.h"
#include "tracer/record/control/remote.h"
#include "tracer/record/flight/flight.h"
#include "tracer/record/program/attachment.h"
#include "tracer/record/program/launch.h"
#include "tracer/record/program/supervisor.h"
#include "tracer/record/sources/sources.h"
#include "tracer/record/system/clock.h"
#include "tracer/record/system/failure.h"
#include "tracer/record/system/folder.h"
#include "tracer/record/system/procfs.h"

#include <threadlane/recording.h>

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    /* Collection stops while this much of the disk, or a quarter of what was free, is left. */
    DISK_MARGIN_BYTES = 64 << 20,
    /* Held back for the last manifest, in case something else fills the disk. */
    RESERVE_BYTES = 256 << 10,
    /* Where allowed: a recorder that waits behind a crowd of busy threads loses their events. */
    RECORDER_NICENESS = -15,
    IDLE_STEP_MS = 50,
};

struct recorder {
    struct tl_capture capture;
    struct tl_launch launch;
    struct tl_attachment attachment; /* in place of the launch and the supervisor */
    struct tl_signal_catcher signals;
    struct tl_supervisor supervisor;
    struct tl_sources *sources; /* NULL once collection has stopped */
    struct tl_flight *flight;   /* NULL unless only a window is kept */
    struct tl_remote *remote;
    bool never_resumed;
    int64_t disk_margin_bytes;
    int reserve_fd;
    struct rlimit former_files;
};

/* After the fork, so that the program inherits none of it. */
static void widen_own_limits(struct recorder *recorder)
{
    recorder->capture.former_niceness = getpriority(PRIO_PROCESS, 0);
    setpriority(PRIO_PROCESS, 0, MIN(recorder->capture.former_niceness, RECORDER_NICENESS));
    getrlimit(RLIMIT_NOFILE, &recorder->former_files);
    setrlimit(RLIMIT_NOFILE,
              &(struct rlimit){recorder->former_files.rlim_max, recorder->former_files.rlim_max});
}

static bool create_recording(struct recorder *recorder, GError **error)
{
    struct tl_capture *capture = &recorder->capture;

    capture->path =
        tl_folder_create_recording(capture->options->output, capture->command[0], error);
    if (!capture->path)
        return false;

    g_autofree char *trace = g_build_filename(capture->path, TL_RECORDER_TRACE_DIR, NULL);

    recorder->reserve_fd = open(capture->path, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    fallocate(recorder->reserve_fd, 0, 0, RESERVE_BYTES);
    recorder->disk_margin_bytes = MIN(DISK_MARGIN_BYTES, tl_folder_free_bytes(capture->path) / 4);
    capture->ctf = tl_ctf_create(trace, capture->machine.cpu_count, error);
    capture->roster = tl_roster_create(capture->ctf, &capture->options->only);
    return capture->ctf && (!tl_options_keep_window(capture->options) ||
                            (recorder->flight = tl_flight_create(capture, error)));
}

static void join_program(struct recorder *recorder)
{
    struct tl_capture *capture = &recorder->capture;
    int64_t duration_ns = capture->options->duration_ns;

    tl_sources_join(recorder->sources);
    recorder->attachment.deadline_ns = duration_ns ? capture->start_ns + duration_ns : 0;
    recorder->supervisor.exit_status = -1;
}

/* After the helpers are forked, or they would keep the socket open for a recorder that has died. */
static void open_remote(struct recorder *recorder)
{
    struct tl_capture *capture = &recorder->capture;
    g_autoptr(GError) error = NULL;

    recorder->remote = tl_remote_create(capture->path, recorder->signals.fd, &error);
    if (error)
        tl_capture_warn(capture, "'threadlane control' could not be used: %s.", error->message);
}

/* Yama lets only an ancestor read that file, unless it is root. */
static bool can_see_locks(const struct tl_capture *capture)
{
    g_autofree char *call = tl_procfs_read(capture->pid, capture->pid, "syscall");

    return !capture->options->pid || call || tl_capture_traces_futexes(capture);
}

static bool start_program(struct recorder *recorder, GError **error)
{
    struct tl_capture *capture = &recorder->capture;

    recorder->sources = tl_sources_start(capture, error);
    if (!recorder->sources)
        return false;
    if (capture->options->stall_ns && !can_see_locks(capture))
        return tl_fail(
            error,
            "--snapshot-on may not see what process %d waits for; use sudo, or launch the program",
            capture->pid);
    tl_sources_begin(recorder->sources);
    open_remote(recorder);
    capture->start_ns = tl_now_ns();
    if (capture->options->pid) {
        join_program(recorder);
        return tl_manifest_write(capture, -1, error);
    }
    if (!tl_manifest_write(capture, -1, error))
        return false;
    tl_supervisor_init(&recorder->supervisor, capture->options, &recorder->signals, capture->pid);
    capture->start_ns = tl_now_ns();
    return tl_launch_release(&recorder->launch, capture->command, capture->environment, error);
}

static void stop_collecting(struct recorder *recorder)
{
    tl_sources_stop(recorder->sources);
    recorder->never_resumed =
        recorder->capture.options->paused && !tl_pauses_saw_resume(recorder->capture.pauses);
    g_clear_pointer(&recorder->sources, tl_sources_destroy);
    if (recorder->flight)
        tl_flight_stop(recorder->flight);
}

static void stop_early(struct recorder *recorder, const char *reason)
{
    struct tl_capture *capture = &recorder->capture;

    stop_collecting(recorder);
    tl_capture_lacks(capture, "Collection stopped after %.2f s, while the program ran on: %s.",
                     (double)(capture->end_ns - capture->start_ns) / TL_SECOND_NS, reason);
    tl_manifest_write(capture, -1, NULL);
}

/* The program may need the disk too, so the recording never takes the last of it. */
static void tend_files(struct recorder *recorder)
{
    struct tl_capture *capture = &recorder->capture;
    int cause = tl_ctf_error(capture->ctf);
    g_autoptr(GError) error = NULL;

    if (cause)
        stop_early(recorder, g_strerror(cause));
    else if (tl_folder_free_bytes(capture->path) <= recorder->disk_margin_bytes)
        stop_early(recorder, "the disk was nearly full");
    else if (recorder->flight && !tl_flight_poll(recorder->flight, recorder->sources, &error))
        stop_early(recorder, error->message);
}

static char *take_snapshot(struct recorder *recorder, GError **error)
{
    if (recorder->flight)
        return tl_flight_snapshot(recorder->flight, recorder->sources, error);
    tl_fail(error, "only a recording with --keep or --keep-size has snapshots");
    return NULL;
}

static char *obey(void *context, enum tl_remote_verb verb, const char *text, GError **error)
{
    struct recorder *recorder = context;
    struct tl_capture *capture = &recorder->capture;
    int64_t now_ns = tl_now_ns();

    if (!recorder->sources) {
        if (verb != TL_REMOTE_STOP)
            tl_fail(error, "its collection has stopped");
        return NULL;
    }
    if (verb == TL_REMOTE_SNAPSHOT)
        return take_snapshot(recorder, error);
    if (verb == TL_REMOTE_STOP) {
        stop_collecting(recorder);
        if (!tl_manifest_write(capture, -1, NULL))
            tl_fail(error, "its manifest cannot be written");
        return NULL;
    }
    if (verb == TL_REMOTE_MARK)
        tl_ctf_write_record(
            capture->ctf, (struct tl_place){TL_STREAM_POLLED, now_ns}, TL_RECORD_span,
            &(struct tl_span_record){
                .begin_ns = now_ns, .end_ns = now_ns, .kind = TL_SPAN_MARK, .name = text});
    else
        tl_pauses_command_run(capture->pauses, verb == TL_REMOTE_PAUSE);
    tl_pauses_drain(capture->pauses);
    tl_ctf_flush(capture->ctf);
    return NULL;
}

static void note_loose_ends(struct tl_capture *capture)
{
    g_autoptr(GHashTable) living = tl_roster_living_processes(capture->roster, false);
    unsigned count = g_hash_table_size(living);

    if (tl_ctf_error(capture->ctf))
        tl_capture_lacks(capture, "The last events could not be written: %s.",
                         g_strerror(tl_ctf_error(capture->ctf)));
    if (*capture->options->only.globs[0] && !capture->roster->processes_begun &&
        !capture->has_wrappers)
        tl_capture_lacks(capture, "No process ran a program that --only names.");
    if (count && !capture->options->pid)
        tl_capture_lacks(capture,
                         "%u %s outlived the program; --wait-descendants records until all end.",
                         count, count == 1 ? "process" : "processes");
}

static void follow_program(struct recorder *recorder)
{
    while (recorder->capture.options->pid
               ? recorder->sources && tl_attachment_lasts(&recorder->attachment, &recorder->signals)
               : tl_supervisor_step(&recorder->supervisor)) {
        if (recorder->sources) {
            tl_sources_poll(recorder->sources);
            recorder->supervisor.startup_ns = tl_capture_startup_ns(&recorder->capture);
            tend_files(recorder);
        }
        tl_remote_serve(recorder->remote, obey, recorder);
        if (recorder->flight)
            recorder->supervisor.helpers = tl_flight_helpers(recorder->flight);
        if (recorder->sources)
            tl_sources_wait(recorder->sources, tl_remote_fd(recorder->remote));
        else
            poll(&(struct pollfd){tl_remote_fd(recorder->remote), POLLIN, 0}, 1, IDLE_STEP_MS);
    }
    g_clear_pointer(&recorder->remote, tl_remote_destroy);
    if (recorder->sources) {
        stop_collecting(recorder);
        note_loose_ends(&recorder->capture);
    }
}

static struct tl_record_result *conclude(struct recorder *recorder)
{
    struct tl_capture *capture = &recorder->capture;
    struct tl_record_result *result = g_new(struct tl_record_result, 1);
    g_autoptr(GError) error = NULL;

    close(recorder->reserve_fd);
    recorder->reserve_fd = -1;
    capture->timed_out = recorder->supervisor.timed_out;
    capture->handled_signals = recorder->supervisor.handled_signals;
    if (!tl_manifest_write(capture, recorder->supervisor.exit_status, &error))
        tl_capture_lacks(capture, "The manifest could not be finished: %s.", error->message);
    g_ptr_array_add(capture->missing, NULL);
    g_ptr_array_add(capture->warnings, NULL);
    *result = (struct tl_record_result){
        .path = g_steal_pointer(&capture->path),
        .scheduler = capture->scheduler,
        .exit_status = MAX(recorder->supervisor.exit_status, 0),
        .timed_out = recorder->supervisor.timed_out,
        .interrupted = recorder->supervisor.interrupted,
        .duration_ns = capture->end_ns - capture->start_ns,
        .kept_ns =
            capture->window.start_ns ? MAX(capture->end_ns - capture->window.start_ns, 1) : 0,
        .processes = capture->roster->processes_begun,
        .samples_kernel = capture->sampling.kernel,
        .sampling_note = g_steal_pointer(&capture->sampling.note),
        .buffer_bytes = capture->buffer_bytes,
        .scheduler_buffer_bytes = capture->scheduler_buffer_bytes,
        .binary_fds = g_array_ref(capture->binary_fds),
        .never_resumed = recorder->never_resumed,
        .missing = g_strdupv((char **)capture->missing->pdata),
        .warnings = g_strdupv((char **)capture->warnings->pdata),
    };
    return result;
}

static void clear_recorder(struct recorder *recorder)
{
    struct tl_capture *capture = &recorder->capture;

    tl_launch_abandon(&recorder->launch);
    tl_attachment_clear(&recorder->attachment);
    tl_remote_destroy(recorder->remote);
    tl_sources_destroy(recorder->sources);
    if (recorder->supervisor.pid)
        tl_supervisor_clear(&recorder->supervisor);
    tl_flight_destroy(recorder->flight);
    tl_roster_destroy(capture->roster);
    tl_ctf_destroy(capture->ctf);
    close(recorder->reserve_fd);
    if (capture->path)
        tl_folder_remove(capture->path);
    g_free(capture->path);
    g_ptr_array_unref(capture->warnings);
    g_free(capture->sampling.note);
    g_strfreev(capture->environment);
    g_ptr_array_unref(capture->missing);
    g_array_unref(capture->binary_fds);
    setrlimit(RLIMIT_NOFILE, &recorder->former_files);
    setpriority(PRIO_PROCESS, 0, recorder->capture.former_niceness);
    tl_signals_restore(&recorder->signals);
}

static void close_descriptor(void *fd)
{
    close(*(int *)fd);
}

struct tl_record_result *tl_record(const struct tl_record_options *options, char *const *command,
                                   GError **error)
{
    struct recorder recorder = {.reserve_fd = -1};
    struct tl_record_result *result = NULL;
    struct tl_sampling sampling = {0};

    if (!tl_sampling_plan(options, &sampling, error) ||
        !(options->pid ? tl_attachment_open(&recorder.attachment, options->pid, error)
                       : tl_launch_hold(&recorder.launch, command, options->directory, error)))
        return NULL;
    recorder.capture = (struct tl_capture){
        .options = options,
        .command = recorder.attachment.command ?: command,
        .executable = options->pid ? (struct tl_executable){0} : tl_executable_inspect(command[0]),
        .pid = options->pid ?: recorder.launch.pid,
        .sampling = sampling,
        .environment = g_strdupv(options->environment) ?: g_get_environ(),
        .missing = g_ptr_array_new_with_free_func(g_free),
        .warnings = g_ptr_array_new_with_free_func(g_free),
        .binary_fds = g_array_new(false, false, sizeof(int)),
        .steal_ns = -1,
    };
    g_array_set_clear_func(recorder.capture.binary_fds, close_descriptor);
    tl_machine_inspect(&recorder.capture.machine, options->pid);
    widen_own_limits(&recorder);
    if (tl_signals_take(&recorder.signals, error) && create_recording(&recorder, error) &&
        start_program(&recorder, error)) {
        follow_program(&recorder);
        result = conclude(&recorder);
    }
    clear_recorder(&recorder);
    return result;
}

void tl_record_result_destroy(struct tl_record_result *result)
{
    if (!result)
        return;
    g_free(result->path);
    g_strfreev(result->warnings);
    g_free(result->sampling_note);
    g_array_unref(result->binary_fds);
    g_strfreev(result->missing);
    g_free(result);
}
