#include "sources.h"

#include "tracer/record/control/pauses.h"
#include "tracer/record/perf/losses.h"
#include "tracer/record/perf/perf.h"
#include "tracer/record/perf/tracefs.h"
#include "tracer/record/system/clock.h"

#include "tracer/shared/shared.h"

#include <unistd.h>

#define POLL_INTERVAL_NS (TL_SHARED_SCAN_INTERVAL_MS * TL_MILLISECOND_NS)
/* A killed recorder loses at most this much of its events. */
#define FLUSH_INTERVAL_NS (200 * TL_MILLISECOND_NS)

extern const struct tl_source tl_wrappers_source, tl_life_cycle_source, tl_tracepoints_source,
    tl_switches_source, tl_polled_tasks_source, tl_kernel_reasons_source, tl_polled_reasons_source,
    tl_io_uring_source, tl_machine_load_source, tl_present_tasks_source, tl_mappings_source,
    tl_samples_source, tl_futex_calls_source, tl_throttling_source;
extern const struct tl_source tl_process_counters_source, tl_thread_counters_source,
    tl_machine_counters_source, tl_program_events_source, tl_kernel_events_source,
    tl_thread_makers_source, tl_unwatched_cores_source, tl_step_downs_source, tl_go_programs_source;

/* They start and begin in this order, and stop in the opposite one. */
static const struct tl_source *const table[] = {
    &tl_program_events_source,  &tl_wrappers_source,         &tl_life_cycle_source,
    &tl_tracepoints_source,     &tl_switches_source,         &tl_present_tasks_source,
    &tl_polled_tasks_source,    &tl_kernel_reasons_source,   &tl_polled_reasons_source,
    &tl_io_uring_source,        &tl_machine_load_source,     &tl_mappings_source,
    &tl_samples_source,         &tl_futex_calls_source,      &tl_process_counters_source,
    &tl_thread_counters_source, &tl_machine_counters_source, &tl_kernel_events_source,
    &tl_throttling_source,      &tl_thread_makers_source,    &tl_unwatched_cores_source,
    &tl_step_downs_source,      &tl_go_programs_source,
};

enum {
    SOURCE_COUNT = G_N_ELEMENTS(table),
    /* The rows before this do not depend on the scheduler, and start only once. */
    FIRST_SCHEDULER_ROW = 2,
};

const char *const tl_scheduler_source_names[] = {"auto", "tracepoints", "switches", "none", NULL};

struct tl_sources {
    struct tl_capture *capture;
    void *states[SOURCE_COUNT]; /* NULL for a source that is not in use */
    int64_t next_poll_ns, next_flush_ns;
};

static bool start_rows(struct tl_sources *sources, int first, int end, GError **error)
{
    for (int i = first; i < end; i++) {
        if (table[i]->wanted && !table[i]->wanted(sources->capture))
            continue;
        sources->states[i] = g_malloc0(MAX(table[i]->state_size, 1));
        if (table[i]->start && !table[i]->start(sources->states[i], sources->capture, error))
            return false;
    }
    return true;
}

static void clear_rows(struct tl_sources *sources, int first)
{
    g_clear_pointer(&sources->capture->perf, tl_perf_destroy);
    for (int i = SOURCE_COUNT - 1; i >= first; i--) {
        if (sources->states[i] && table[i]->clear)
            table[i]->clear(sources->states[i]);
        g_clear_pointer(&sources->states[i], g_free);
    }
}

static bool start_scheduler_rows(struct tl_sources *sources, GError **error)
{
    struct tl_capture *capture = sources->capture;
    int missing_before = (int)capture->missing->len;

    capture->names_blocks = false;
    capture->perf = tl_perf_create(capture);
    if (start_rows(sources, FIRST_SCHEDULER_ROW, SOURCE_COUNT, error) &&
        tl_perf_map(capture->perf, error))
        return true;
    clear_rows(sources, FIRST_SCHEDULER_ROW);
    g_ptr_array_set_size(capture->missing, missing_before);
    return false;
}

/* Light sampling never costs a scheduler source: whatever fails with it is tried without. */
static bool try_scheduler(struct tl_sources *sources, enum tl_scheduler_source scheduler,
                          GError **error)
{
    struct tl_capture *capture = sources->capture;
    const struct tl_sampling planned = capture->sampling;
    g_autoptr(GError) refusal = NULL;

    capture->scheduler = scheduler;
    if (!planned.light)
        return start_scheduler_rows(sources, error);
    if (scheduler != TL_SOURCE_NONE && start_scheduler_rows(sources, &refusal))
        return true;
    capture->sampling = (struct tl_sampling){0};
    if (!start_scheduler_rows(sources, error)) {
        capture->sampling = planned;
        return false;
    }
    capture->sampling.note = g_strdup_printf("There are no samples: %s.",
                                             refusal ? refusal->message
                                             : capture->options->scheduler == TL_SOURCE_NONE
                                                 ? "--scheduler none takes them only with --sample"
                                                 : "they need the same access as scheduler data");
    return true;
}

/* Warns only root, who can expect tracepoints. present_tasks.c warns for an attachment. */
static void explain_step_down(struct tl_capture *capture)
{
    if (tl_tracefs_root() && geteuid() == 0 && !capture->options->pid)
        tl_capture_warn(capture, "Recorded without kernel tracepoints, so there are no wakers: %s.",
                        capture->tracepoints_refusal->message);
}

static bool choose_scheduler(struct tl_sources *sources, GError **error)
{
    enum tl_scheduler_source asked = sources->capture->options->scheduler;
    g_autoptr(GError) refusal = NULL;

    if (asked != TL_SOURCE_AUTO) {
        if (try_scheduler(sources, asked, error))
            return true;
        if (asked != TL_SOURCE_NONE)
            g_prefix_error(error, "cannot use --scheduler %s: ", tl_scheduler_source_names[asked]);
        return false;
    }
    if (try_scheduler(sources, TL_SOURCE_TRACEPOINTS, &sources->capture->tracepoints_refusal))
        return true;
    if (try_scheduler(sources, TL_SOURCE_SWITCHES, &refusal)) {
        explain_step_down(sources->capture);
        return true;
    }
    if (!try_scheduler(sources, TL_SOURCE_NONE, error))
        return false;
    tl_capture_lacks(
        sources->capture, "%s: %s.",
        sources->capture->reads_clocks
            ? "The threads' states are estimated, because their switches cannot be seen"
            : "There is no scheduler data",
        refusal->message);
    return true;
}

static void drain(struct tl_capture *capture)
{
    tl_pauses_drain(capture->pauses);
}

struct tl_sources *tl_sources_start(struct tl_capture *capture, GError **error)
{
    struct tl_sources *sources = g_new0(struct tl_sources, 1);

    sources->capture = capture;
    capture->pauses = tl_pauses_create(capture);
    capture->losses = tl_losses_create(capture, drain);
    if (!start_rows(sources, 0, FIRST_SCHEDULER_ROW, error) || !choose_scheduler(sources, error))
        g_clear_pointer(&sources, tl_sources_destroy);
    return sources;
}

void tl_sources_destroy(struct tl_sources *sources)
{
    if (!sources)
        return;
    clear_rows(sources, 0);
    g_clear_pointer(&sources->capture->pauses, tl_pauses_destroy);
    g_clear_pointer(&sources->capture->losses, tl_losses_destroy);
    g_clear_error(&sources->capture->tracepoints_refusal);
    g_free(sources);
}

void tl_sources_begin(struct tl_sources *sources)
{
    for (int i = 0; i < SOURCE_COUNT; i++) {
        if (sources->states[i] && table[i]->begin)
            table[i]->begin(sources->states[i], sources->capture);
    }
    if (sources->capture->options->paused)
        tl_pauses_command_run(sources->capture->pauses, true);
    tl_perf_enable(sources->capture->perf);
    sources->next_poll_ns = tl_now_ns() + POLL_INTERVAL_NS;
}

void tl_sources_join(struct tl_sources *sources)
{
    for (int i = 0; i < SOURCE_COUNT; i++) {
        if (sources->states[i] && table[i]->join)
            table[i]->join(sources->states[i], sources->capture);
    }
}

void tl_sources_wait(struct tl_sources *sources, int fd)
{
    tl_perf_wait(sources->capture->perf, fd, sources->next_poll_ns);
}

void tl_sources_poll(struct tl_sources *sources)
{
    struct tl_capture *capture = sources->capture;

    tl_pauses_drain(capture->pauses);
    tl_losses_settle(capture->losses);

    int64_t now_ns = tl_now_ns();

    if (now_ns < sources->next_poll_ns)
        return;
    sources->next_poll_ns = now_ns + POLL_INTERVAL_NS;
    for (int i = 0; i < SOURCE_COUNT; i++) {
        if (sources->states[i] && table[i]->poll)
            table[i]->poll(sources->states[i], capture, tl_now_ns());
    }
    if (now_ns >= sources->next_flush_ns) {
        tl_ctf_flush(capture->ctf);
        sources->next_flush_ns = now_ns + FLUSH_INTERVAL_NS;
    }
}

void tl_sources_checkpoint(struct tl_sources *sources)
{
    tl_pauses_drain(sources->capture->pauses);
    for (int i = 0; i < SOURCE_COUNT; i++) {
        if (sources->states[i] && table[i]->checkpoint)
            table[i]->checkpoint(sources->states[i], sources->capture, tl_now_ns());
    }
    tl_pauses_drain(sources->capture->pauses);
    tl_losses_settle(sources->capture->losses);
}

int64_t tl_sources_drain_kernel(struct tl_sources *sources)
{
    int64_t now_ns = tl_now_ns();

    tl_perf_drain(sources->capture->perf, now_ns);
    return now_ns;
}

void tl_sources_close(struct tl_sources *sources, struct tl_capture *snapshot)
{
    snapshot->end_ns = tl_sources_drain_kernel(sources);
    for (int i = 0; i < SOURCE_COUNT; i++) {
        if (sources->states[i] && table[i]->close)
            table[i]->close(sources->states[i], snapshot);
    }
}

void tl_sources_stop(struct tl_sources *sources)
{
    struct tl_capture *capture = sources->capture;

    tl_pauses_drain(capture->pauses);
    capture->end_ns = tl_now_ns();
    tl_perf_finish(capture->perf, capture->end_ns);
    tl_losses_finish(capture->losses);
    for (int i = SOURCE_COUNT - 1; i >= 0; i--) {
        if (sources->states[i] && table[i]->stop)
            table[i]->stop(sources->states[i], capture);
    }
    tl_ctf_flush(capture->ctf);
    capture->end_ns =
        CLAMP(tl_ctf_whole_until_ns(capture->ctf), capture->start_ns, capture->end_ns);
    if (capture->startup.end_ns > capture->end_ns)
        capture->startup = (struct tl_startup){0};
    capture->start_ns += tl_capture_startup_ns(capture);
}
