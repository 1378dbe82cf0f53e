/*
 * The `tracepoints` scheduler source. The tracepoints are open on the whole machine, because a
 * wake-up fires in the waker, but only what involves the program is stored.
 *
 * A hit's fields carry the host's ids, and its sample the ids of the recorder's PID namespace.
 * Where they differ, a task's host id is learned from its creation, or else from its first switch
 * out.
 */
#include "tracer/record/capture/roster.h"
#include "tracer/record/perf/tracefs.h"

#include <sys/stat.h>

#define HOST_NAMESPACE_INODE 0xeffffffc

/* The kernel's fields, and their places in these lists. */
static const char *const switch_fields[] = {"prev_comm", "prev_pid", "prev_prio", "prev_state",
                                            "next_comm", "next_pid", "next_prio", NULL};
static const char *const waking_fields[] = {"comm",       "pid",          "prio",
                                            "target_cpu", "common_flags", NULL};
static const char *const creation_fields[] = {"pid", NULL};
// clang-format off
enum { PREV_COMM, PREV_PID, PREV_PRIO, PREV_STATE, NEXT_COMM, NEXT_PID, NEXT_PRIO };
enum { WOKEN_COMM, WOKEN_PID, WOKEN_PRIO, WOKEN_CPU, WAKER_FLAGS };
enum { CREATED_PID };
// clang-format on

enum {
    STATE_ASLEEP = 0xff, /* the bit above these marks preemption */
    STATE_DEAD = 0x30,
    REAL_TIME_PRIORITIES = 100, /* LTTng counts priorities from the end of these */
    UNKNOWN_TID = -1,
};

struct tracepoints {
    struct tl_tracepoint switching, waking, creation;
    GHashTable *tids; /* of the program's tasks, by host id */
    bool in_namespace;
};

static struct tl_task *find_by_host_id(struct tracepoints *self, struct tl_roster *roster,
                                       pid_t host_id)
{
    if (!self->in_namespace)
        return tl_roster_find(roster, host_id);

    void *tid = g_hash_table_lookup(self->tids, GINT_TO_POINTER(host_id));
    struct tl_task *task = tid ? tl_roster_find(roster, GPOINTER_TO_INT(tid)) : NULL;

    return task && task->host_id == host_id ? task : NULL;
}

static void learn_host_id(struct tracepoints *self, struct tl_task *task, pid_t host_id)
{
    task->host_id = host_id;

    g_hash_table_insert(self->tids, GINT_TO_POINTER(host_id), GINT_TO_POINTER(task->tid));
}

/* An outsider's host id must not be taken for a thread of the program. */
static pid_t stored_tid(const struct tracepoints *self, const struct tl_task *task, pid_t host_id)
{
    if (task)
        return task->tid;
    return host_id && self->in_namespace ? UNKNOWN_TID : host_id;
}

static void leave_core(struct tracepoints *self, struct tl_roster *roster, struct tl_place place,
                       struct tl_task *task, int64_t state)
{
    tl_task_leave_core(task, place.stream, state & STATE_ASLEEP);
    if (task->blocked && task->coming_reason)
        tl_roster_name_block(roster, place, task, task->coming_reason);
    task->coming_reason = NULL;
    if (state & STATE_DEAD) {
        g_hash_table_remove(self->tids, GINT_TO_POINTER(task->host_id));
        tl_roster_end(roster, place, task);
    }
}

static void handle_switch(struct tracepoints *self, struct tl_capture *capture,
                          const struct tl_perf_record *record, const uint8_t *hit)
{
    const struct tl_tracepoint *point = &self->switching;
    struct tl_roster *roster = capture->roster;
    pid_t prev_id = (pid_t)tl_tracepoint_number(point, hit, PREV_PID);
    pid_t next_id = (pid_t)tl_tracepoint_number(point, hit, NEXT_PID);
    struct tl_task *prev = find_by_host_id(self, roster, prev_id);
    struct tl_task *next = find_by_host_id(self, roster, next_id);

    if (!prev && (prev = tl_roster_find(roster, record->tid))) {
        if (prev->host_id)
            prev = NULL;
        else
            learn_host_id(self, prev, prev_id);
    }
    if (!prev && !next)
        return;

    int64_t state = tl_tracepoint_number(point, hit, PREV_STATE);

    if ((prev && !prev->paused) || (next && !next->paused))
        TL_CTF_WRITE(
            capture->ctf, record->place, sched_switch,
            .prev_comm = tl_tracepoint_text(point, hit, PREV_COMM),
            .prev_tid = stored_tid(self, prev, prev_id),
            .prev_prio = tl_tracepoint_number(point, hit, PREV_PRIO) - REAL_TIME_PRIORITIES,
            .prev_state = state, .next_comm = tl_tracepoint_text(point, hit, NEXT_COMM),
            .next_tid = stored_tid(self, next, next_id),
            .next_prio = tl_tracepoint_number(point, hit, NEXT_PRIO) - REAL_TIME_PRIORITIES);
    if (next)
        tl_task_enter_core(next, record->place.stream);
    if (prev)
        leave_core(self, roster, record->place, prev, state);
}

static void handle_waking(struct tracepoints *self, struct tl_capture *capture,
                          const struct tl_perf_record *record, const uint8_t *hit)
{
    const struct tl_tracepoint *point = &self->waking;
    const struct tl_task *woken =
        find_by_host_id(self, capture->roster, (pid_t)tl_tracepoint_number(point, hit, WOKEN_PID));

    if (!woken || woken->paused)
        return;

    bool by_program =
        !(tl_tracepoint_number(point, hit, WAKER_FLAGS) & TL_TRACEPOINT_IN_INTERRUPT) &&
        tl_roster_find(capture->roster, record->tid);

    TL_CTF_WRITE(capture->ctf, record->place, sched_waking,
                 .comm = tl_tracepoint_text(point, hit, WOKEN_COMM), .tid = woken->tid,
                 .prio = tl_tracepoint_number(point, hit, WOKEN_PRIO) - REAL_TIME_PRIORITIES,
                 .target_cpu = tl_tracepoint_number(point, hit, WOKEN_CPU),
                 .waker_tid = by_program ? record->tid : 0);
}

static void handle_scheduling(void *state, struct tl_capture *capture,
                              const struct tl_perf_record *record)
{
    struct tracepoints *self = state;
    const uint8_t *hit;

    if ((hit = tl_tracepoint_match(&self->switching, record)))
        handle_switch(self, capture, record, hit);
    else if ((hit = tl_tracepoint_match(&self->waking, record)))
        handle_waking(self, capture, record, hit);
}

/* The creator hits this just after the record of the fork, and before the new task can run. */
static void handle_creation(void *state, struct tl_capture *capture,
                            const struct tl_perf_record *record)
{
    struct tracepoints *self = state;
    const uint8_t *hit = tl_tracepoint_match(&self->creation, record);
    const struct tl_task *creator = tl_roster_find(capture->roster, record->tid);
    struct tl_task *task =
        hit && creator ? tl_roster_find(capture->roster, creator->last_child_tid) : NULL;

    if (task && !task->host_id)
        learn_host_id(self, task, (pid_t)tl_tracepoint_number(&self->creation, hit, CREATED_PID));
}

static bool wanted(const struct tl_capture *capture)
{
    return capture->scheduler == TL_SOURCE_TRACEPOINTS;
}

static bool open_scheduling(struct tracepoints *self, struct tl_capture *capture,
                            const struct tl_tracepoint *point, GError **error)
{
    struct tl_perf_request request = {tl_tracepoint_attributes(point), .machine_wide = true,
                                      .sheddable = true, .handler = handle_scheduling,
                                      .state = self};

    return tl_perf_open(capture->perf, &request, error);
}

static bool start(void *state, struct tl_capture *capture, GError **error)
{
    struct tracepoints *self = state;
    struct stat namespace;

    self->tids = g_hash_table_new(NULL, NULL);
    self->in_namespace =
        stat("/proc/self/ns/pid", &namespace) != 0 || namespace.st_ino != HOST_NAMESPACE_INODE;
    if (!tl_tracepoint_find("sched/sched_switch", switch_fields, &self->switching, error) ||
        !tl_tracepoint_find("sched/sched_waking", waking_fields, &self->waking, error) ||
        !open_scheduling(self, capture, &self->switching, error) ||
        !open_scheduling(self, capture, &self->waking, error))
        return false;
    return !self->in_namespace ||
           (tl_tracepoint_find("task/task_newtask", creation_fields, &self->creation, error) &&
            tl_tracepoint_open(capture->perf, &self->creation, handle_creation, self, error));
}

static void clear(void *state)
{
    struct tracepoints *self = state;

    g_hash_table_unref(self->tids);
}

const struct tl_source tl_tracepoints_source = {sizeof(struct tracepoints), .wanted = wanted,
                                                .start = start, .clear = clear};
