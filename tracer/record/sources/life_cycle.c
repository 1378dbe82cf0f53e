/* Births, names and deaths of the program's threads, in rings that no flood of switches can fill.
 */
#include "tracer/record/capture/roster.h"
#include "tracer/record/perf/perf.h"
#include "tracer/record/system/clock.h"
#include "tracer/record/system/failure.h"

#define SWEEP_INTERVAL_NS TL_SECOND_NS

struct comm_body {
    uint32_t pid, tid;
    char name[];
};

struct life_cycle {
    bool launched; /* the program's first exec has come */
    int64_t swept_ns;
};

static void handle_fork(struct tl_capture *capture, const struct tl_perf_record *record)
{
    struct tl_roster *roster = capture->roster;
    const struct tl_perf_fork *body = (const void *)record->body;
    struct tl_task *parent = tl_roster_find(roster, (pid_t)body->parent_tid);
    const struct tl_task *known = tl_roster_find(roster, (pid_t)body->tid);

    if (!parent && tl_capture_watches_machine(capture))
        return;
    /* It was born while the recorder was listing the threads. */
    if (known && known->found && !known->exit_ns)
        return;

    struct tl_task *task = tl_roster_begin(roster, record->place, (pid_t)body->pid,
                                           (pid_t)body->tid, (pid_t)body->parent_tid);

    if (!parent)
        return;
    parent->last_child_tid = task->tid;
    tl_roster_name(roster, record->place, task, parent->name, false);
}

/*
 * Two execs bring a task that was never forked: the program's first, and one by a thread other than
 * the leader, which takes over the leader's id. Either is on the record's core at that moment.
 */
static struct tl_task *begin_at_exec(struct tl_roster *roster, const struct tl_perf_record *record)
{
    g_autoptr(GList) all = tl_roster_list(roster);
    pid_t former_tid = 0;
    int64_t switches = roster->switches_before_exec;

    for (GList *item = all; item; item = item->next) {
        struct tl_task *task = item->data;

        if (task->pid == record->pid && !task->exit_ns) {
            former_tid = task->tid;
            switches = task->switches;
            tl_roster_end(roster, record->place, task);
        }
    }

    struct tl_task *task =
        tl_roster_begin(roster, record->place, record->pid, record->tid, former_tid);

    task->switches = switches;
    tl_roster_switch_in(roster, record->place, task);
    return task;
}

static bool is_programs_exec(struct life_cycle *self, const struct tl_capture *capture, pid_t pid)
{
    if (!self->launched && pid == capture->pid)
        return self->launched = true;
    return !tl_capture_watches_machine(capture) || tl_roster_find_process(capture->roster, pid);
}

static void handle_name(struct life_cycle *self, struct tl_capture *capture,
                        const struct tl_perf_record *record)
{
    struct tl_roster *roster = capture->roster;
    const struct comm_body *body = (const void *)record->body;
    struct tl_task *task = tl_roster_find(roster, (pid_t)body->tid);
    bool exec = record->misc & PERF_RECORD_MISC_COMM_EXEC;

    if (exec && (!task || task->exit_ns) && is_programs_exec(self, capture, record->pid))
        task = begin_at_exec(roster, record);
    if (task)
        tl_roster_name(roster, record->place, task, body->name, exec);
}

static void handle_exit(struct tl_capture *capture, const struct tl_perf_record *record)
{
    const struct tl_perf_fork *body = (const void *)record->body;
    struct tl_task *task = tl_roster_find(capture->roster, (pid_t)body->tid);

    /* A task wakes its joiner after this record. Tracepoints see that, and its last switch. */
    if (task && capture->scheduler == TL_SOURCE_TRACEPOINTS)
        task->exit_ns = record->place.time_ns;
    else if (task)
        tl_roster_end(capture->roster, record->place, task);
}

static void handle(void *state, struct tl_capture *capture, const struct tl_perf_record *record)
{
    if (record->type == PERF_RECORD_FORK)
        handle_fork(capture, record);
    else if (record->type == PERF_RECORD_COMM)
        handle_name(state, capture, record);
    else if (record->type == PERF_RECORD_EXIT)
        handle_exit(capture, record);
}

static bool wanted(const struct tl_capture *capture)
{
    return capture->scheduler != TL_SOURCE_NONE;
}

static bool start(void *state, struct tl_capture *capture, GError **error)
{
    struct tl_perf_request request = {
        .attributes = TL_PERF_RECORDS(.task = true, .comm = true, .comm_exec = true),
        .machine_wide = tl_capture_watches_machine(capture),
        .ring_divisor = 4,
        .handler = handle,
        .state = state,
    };

    if (capture->executable.gains_privileges)
        return tl_fail(error, "the kernel hides a program that gains privileges; record it as the "
                              "user that it runs as");
    return tl_perf_open(capture->perf, &request, error);
}

/* A task's last switch may have been lost, or may come after the end. */
static void end_exited(struct tl_capture *capture, int64_t exited_by_ns, int64_t now_ns)
{
    g_autoptr(GList) all = tl_roster_list(capture->roster);

    for (GList *item = all; item; item = item->next) {
        struct tl_task *task = item->data;

        if (task->exit_ns && task->exit_ns <= exited_by_ns)
            tl_roster_end(capture->roster, (struct tl_place){TL_STREAM_POLLED, now_ns}, task);
    }
}

static void sweep(void *state, struct tl_capture *capture, int64_t now_ns)
{
    int64_t *swept_ns = &((struct life_cycle *)state)->swept_ns;

    if (now_ns < *swept_ns + SWEEP_INTERVAL_NS)
        return;
    end_exited(capture, *swept_ns, now_ns);
    *swept_ns = now_ns;
}

static void stop(void *state G_GNUC_UNUSED, struct tl_capture *capture)
{
    end_exited(capture, capture->end_ns, capture->end_ns);
}

const struct tl_source tl_life_cycle_source = {sizeof(struct life_cycle), .wanted = wanted,
                                               .start = start, .poll = sweep, .stop = stop};
