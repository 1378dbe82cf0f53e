/*
 * The `switches` scheduler source: perf's own switch records, which any user may have.
 *
 * They also complete `tracepoints`, where a switch had no sched_switch. That belongs to the task
 * that leaves the core, and some kernels give none for certain tasks. Nor is there one after
 * a step down.
 */
#include "tracer/record/capture/roster.h"
#include "tracer/record/perf/perf.h"
#include "tracer/record/system/procfs.h"

struct core {
    pid_t tid; /* of the last task that came */
};

struct switches {
    struct core *cores;
};

static void leave_core(struct tl_capture *capture, const struct tl_perf_record *record,
                       struct tl_task *task)
{
    task->switches++;
    if (!task->on_core && capture->scheduler == TL_SOURCE_TRACEPOINTS)
        return;
    task->coming_reason = NULL;
    tl_roster_switch_out(capture->roster, record->place, task,
                         record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
    if (task->exit_ns)
        tl_roster_end(capture->roster, record->place, task);
}

static void handle(void *state, struct tl_capture *capture, const struct tl_perf_record *record)
{
    struct core *core = &((struct switches *)state)->cores[record->place.stream];
    struct tl_roster *roster = capture->roster;
    bool leaves = record->misc & PERF_RECORD_MISC_SWITCH_OUT;

    if (record->type != PERF_RECORD_SWITCH && record->type != PERF_RECORD_SWITCH_CPU_WIDE)
        return;
    /* A thread gives up its id before its last switch. */
    if (!leaves || record->tid >= 0)
        core->tid = record->tid;

    struct tl_task *task = tl_roster_find(roster, core->tid);

    if (!task) {
        roster->switches_before_exec += leaves && record->tid == capture->pid;
        return;
    }
    if (record->tid < 0 && !task->exit_ns)
        return;
    roster->switched_ns = record->place.time_ns;
    if (leaves)
        leave_core(capture, record, task);
    else if (!task->on_core || capture->scheduler != TL_SOURCE_TRACEPOINTS)
        tl_roster_switch_in(roster, record->place, task);
}

static bool wanted(const struct tl_capture *capture)
{
    return capture->scheduler != TL_SOURCE_NONE;
}

static bool start(void *state, struct tl_capture *capture, GError **error)
{
    struct switches *self = state;
    struct tl_perf_request request = {
        .attributes = TL_PERF_RECORDS(.context_switch = true),
        .machine_wide = tl_capture_watches_machine(capture),
        .counts_switches = true,
        .handler = handle,
        .state = self,
    };

    self->cores = g_new0(struct core, capture->machine.cpu_count);
    return tl_perf_open(capture->perf, &request, error);
}

static void begin(void *state G_GNUC_UNUSED, struct tl_capture *capture)
{
    capture->roster->switches_before_exec = tl_procfs_count_switches(capture->pid, capture->pid);
}

static void clear(void *state)
{
    g_free(((struct switches *)state)->cores);
}

const struct tl_source tl_switches_source = {sizeof(struct switches), .wanted = wanted,
                                             .start = start, .begin = begin, .clear = clear};
