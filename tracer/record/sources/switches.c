/*
 * The `switches` scheduler source: perf's own switch records, which any user may have.
 *
 * They also complete `tracepoints`. A sched_switch belongs to the task that leaves the core, and
 * some kernels give none for certain tasks, so the arrival of the program's thread would be missed.
 */
#include "tracer/record/perf.h"
#include "tracer/record/roster.h"

static void handle(void *state G_GNUC_UNUSED, struct tl_capture *capture,
                   const struct tl_perf_record *record)
{
    struct tl_task *task = tl_roster_find(capture->roster, record->tid);
    bool only_source = capture->scheduler == TL_SOURCE_SWITCHES;
    bool preempted = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;

    if (!task || record->type != PERF_RECORD_SWITCH)
        return;
    if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT)) {
        if (only_source || !task->on_core)
            tl_roster_switch_in(capture->roster, record->place, task);
        return;
    }
    if (only_source)
        tl_roster_switch_out(capture->roster, record->place, task, preempted);
}

static bool wanted(const struct tl_capture *capture)
{
    return capture->scheduler != TL_SOURCE_NONE;
}

static bool start(void *state G_GNUC_UNUSED, struct tl_capture *capture, GError **error)
{
    struct tl_perf_request request = {
        .attributes = TL_PERF_RECORDS(.context_switch = true),
        .handler = handle,
    };

    return tl_perf_open(capture->perf, &request, error);
}

const struct tl_source tl_switches_source = {.wanted = wanted, .start = start};
