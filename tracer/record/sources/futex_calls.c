/*
 * What stands in for the wrappers in a process that was attached to: its futex calls, as the kernel
 * sees them. The tracepoints follow the process, so no other program's stack is ever copied.
 */
#include "tracer/record/capture/roster.h"
#include "tracer/record/perf/tracefs.h"
#include "tracer/record/stacks/stacks.h"
#include "tracer/record/system/clock.h"
#include "tracer/record/system/procfs.h"
#include "tracer/record/unwind/blocked_state.h"

#include <threadlane/recording.h>

#include <errno.h>
#include <inttypes.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <sys/uio.h>

/* A waiter this patient is not about to see the owner change. */
#define STUCK_NS (100 * TL_MILLISECOND_NS)

enum {
    /* Every call copies this much in the program's time, and callers are near the top. */
    CALL_STACK_BYTES = 4 << 10,
    SLEEPER_STACK_BYTES = 64 << 10,
    /* What a mutex sleeps on. The analyzer tells locks by it. */
    CONTENDED_WORD = 2,
    LOCK_PI2 = 13, /* which older headers lack */
};

static const char *const enter_fields[] = {"uaddr", "op", "val", "utime", NULL};
static const char *const exit_fields[] = {"ret", NULL};

struct futex {
    pid_t pid;
    uint64_t address;
    uint32_t id;
    int64_t owner_told_ns; /* the end of the recording or snapshot that was last told */
};

struct call {
    struct futex word; /* without its id */
    pid_t tid;
    uint32_t operation, value;
    int64_t time_ns;
    bool has_timeout;
};

struct sleeper {
    struct futex *futex;
    struct tl_wait_record wait;
    bool has_timeout;
};

struct futex_calls {
    struct tl_tracepoint enter, exit;
    GHashTable *futexes;  /* struct futex, as a set */
    GHashTable *sleepers; /* by tid */
    uint64_t lost;
};

static guint hash_futex(const void *futex)
{
    return g_int64_hash(&((const struct futex *)futex)->address);
}

static gboolean equal_futexes(const void *left, const void *right)
{
    const struct futex *a = left, *b = right;

    return a->pid == b->pid && a->address == b->address;
}

static struct futex *find_futex(struct futex_calls *self, struct tl_capture *capture,
                                const struct call *call)
{
    struct futex *futex = g_hash_table_lookup(self->futexes, &call->word);

    if (!futex) {
        futex = g_memdup2(&call->word, sizeof *futex);
        futex->id =
            tl_stacks_define_futex(capture->stacks, futex->pid, call->time_ns, futex->address);
        g_hash_table_add(self->futexes, futex);
    }
    return futex;
}

static void take_call(struct futex_calls *self, struct tl_capture *capture, int stream,
                      const struct call *call, const struct tl_snapshot *snapshot)
{
    int command = (int)call->operation & FUTEX_CMD_MASK;
    bool locks = command == FUTEX_LOCK_PI || command == LOCK_PI2;
    bool sleeps = locks || command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET ||
                  command == FUTEX_WAIT_REQUEUE_PI;

    g_hash_table_remove(self->sleepers, GINT_TO_POINTER(call->tid));
    if (command == FUTEX_TRYLOCK_PI ||
        (!sleeps && tl_roster_lies_in_pause(capture->roster, call->tid, call->time_ns)))
        return;

    struct futex *futex = find_futex(self, capture, call);
    uint32_t stack = tl_stacks_capture(capture->stacks, futex->pid, call->time_ns, snapshot, false);

    if (sleeps) {
        struct sleeper sleeper = {futex,
                                  {call->tid, call->time_ns, 0, TL_WAIT_FUTEX,
                                   TL_OUTCOME_UNFINISHED, futex->id, stack,
                                   locks ? CONTENDED_WORD : call->value,
                                   !call->has_timeout && call->operation & FUTEX_PRIVATE_FLAG},
                                  call->has_timeout};

        g_hash_table_insert(self->sleepers, GINT_TO_POINTER(call->tid),
                            g_memdup2(&sleeper, sizeof sleeper));
        return;
    }
    tl_ctf_write_record(capture->ctf, (struct tl_place){stream, call->time_ns}, TL_RECORD_wake,
                        &(struct tl_wake_record){call->tid, call->time_ns, futex->id, stack,
                                                 command == FUTEX_UNLOCK_PI ? 1 : call->value});
}

static void end_wait(struct futex_calls *self, struct tl_capture *capture,
                     const struct tl_perf_record *record, int64_t result)
{
    struct sleeper *sleeper = g_hash_table_lookup(self->sleepers, GINT_TO_POINTER(record->tid));

    if (!sleeper)
        return;
    sleeper->wait.end_ns = record->place.time_ns;
    /* With EAGAIN, what it waited for came before it could sleep. */
    sleeper->wait.outcome = result >= 0 || result == -EAGAIN ? TL_OUTCOME_DONE
                            : result == -ETIMEDOUT           ? TL_OUTCOME_TIMEOUT
                                                             : TL_OUTCOME_FAILED;
    if (!tl_roster_lies_in_pause(capture->roster, record->tid, (int64_t)sleeper->wait.begin_ns))
        tl_ctf_write_record(capture->ctf, record->place, TL_RECORD_wait, &sleeper->wait);
    g_hash_table_remove(self->sleepers, GINT_TO_POINTER(record->tid));
}

static void handle(void *state, struct tl_capture *capture, const struct tl_perf_record *record)
{
    struct futex_calls *self = state;
    const uint8_t *hit;

    if (!tl_roster_find(capture->roster, record->tid))
        return;
    if ((hit = tl_tracepoint_match(&self->exit, record))) {
        end_wait(self, capture, record, tl_tracepoint_number(&self->exit, hit, 0));
    } else if ((hit = tl_tracepoint_match(&self->enter, record))) {
        struct tl_snapshot snapshot = tl_snapshot_parse(hit + *(const uint32_t *)record->body);
        struct call call = {{record->pid, .address = tl_tracepoint_number(&self->enter, hit, 0)},
                            record->tid,
                            tl_tracepoint_number(&self->enter, hit, 1),
                            tl_tracepoint_number(&self->enter, hit, 2),
                            record->place.time_ns,
                            tl_tracepoint_number(&self->enter, hit, 3) != 0};

        take_call(self, capture, record->place.stream, &call, &snapshot);
    }
}

static size_t read_memory(pid_t tid, uint64_t address, void *bytes, size_t size)
{
    ssize_t done = process_vm_readv(tid, &(struct iovec){bytes, size}, 1,
                                    &(struct iovec){(void *)address, size}, 1, 0);

    return MAX(done, 0);
}

/* A thread that is asleep already, as in a hang, holds still while /proc tells of it. */
static void meet_sleeper(struct futex_calls *self, struct tl_capture *capture, pid_t tid)
{
    struct tl_blocked_state blocked;

    if (!tl_blocked_state_read(capture->pid, tid, &blocked) || blocked.call != SYS_futex)
        return;

    g_autofree uint8_t *room = g_malloc(SLEEPER_STACK_BYTES);
    struct tl_snapshot snapshot =
        tl_blocked_state_snapshot(&blocked, tid, room, SLEEPER_STACK_BYTES);
    struct call call = {{capture->pid, .address = blocked.arguments[0]},
                        tid,
                        blocked.arguments[1],
                        blocked.arguments[2],
                        capture->start_ns,
                        blocked.arguments[3] != 0};

    take_call(self, capture, TL_STREAM_POLLED, &call, &snapshot);
}

static void join(void *state, struct tl_capture *capture)
{
    struct futex_calls *self = state;
    g_autoptr(GList) all = tl_roster_list(capture->roster);

    for (GList *item = all; item && self->exit.id; item = item->next)
        meet_sleeper(self, capture, ((struct tl_task *)item->data)->tid);
}

/* The C library's mutex starts with its futex, and names its owner. */
static void tell_owner(struct tl_capture *capture, int stream, const struct sleeper *sleeper)
{
    struct futex *futex = sleeper->futex;
    pthread_mutex_t mutex;

    if (futex->owner_told_ns == capture->end_ns || sleeper->wait.value != CONTENDED_WORD ||
        (int64_t)sleeper->wait.begin_ns > capture->end_ns - STUCK_NS ||
        read_memory(sleeper->wait.tid, futex->address, &mutex, sizeof mutex) != sizeof mutex)
        return;

    const struct tl_task *owner = tl_roster_find(capture->roster, mutex.__data.__owner);

    futex->owner_told_ns = capture->end_ns;
    if (owner && owner->pid == futex->pid)
        tl_ctf_write_record(
            capture->ctf, (struct tl_place){stream, capture->end_ns}, TL_RECORD_hold,
            &(struct tl_hold_record){owner->tid, .end_ns = capture->end_ns, .count = 1,
                                     .object = futex->id, .flags = TL_HOLD_UNFINISHED});
}

/* Joins and std::future leave out the flag that says so. No other process can wake these. */
static bool is_in_private_memory(const struct sleeper *sleeper)
{
    g_autofree char *maps = tl_procfs_read(sleeper->futex->pid, sleeper->wait.tid, "maps");
    g_auto(GStrv) lines = g_strsplit(maps ?: "", "\n", -1);

    for (char **line = lines; *line && **line; line++) {
        char *rest;
        uint64_t start = g_ascii_strtoull(*line, &rest, 16);
        uint64_t end = g_ascii_strtoull(rest + 1, &rest, 16);

        if (sleeper->futex->address >= start && sleeper->futex->address < end)
            return g_str_has_prefix(rest, " rw-p");
    }
    return false;
}

/* Writes the waits that are unfinished at that place's time. */
static void state_sleepers(struct futex_calls *self, struct tl_capture *capture,
                           struct tl_place place)
{
    int64_t time_ns = place.time_ns;
    GHashTableIter each;
    struct sleeper *sleeper;

    g_hash_table_iter_init(&each, self->sleepers);
    while (g_hash_table_iter_next(&each, NULL, (void **)&sleeper)) {
        sleeper->wait.end_ns = MAX((uint64_t)time_ns, sleeper->wait.begin_ns);
        if (time_ns == capture->end_ns && !sleeper->has_timeout && !sleeper->wait.endless)
            sleeper->wait.endless = is_in_private_memory(sleeper);
        tl_ctf_write_record(capture->ctf, place, TL_RECORD_wait, &sleeper->wait);
        if (time_ns == capture->end_ns)
            tell_owner(capture, place.stream, sleeper);
    }
}

/* Nothing is known of them after that instant. */
static void give_up_sleepers(struct futex_calls *self, struct tl_capture *capture, int64_t time_ns)
{
    state_sleepers(self, capture, (struct tl_place){TL_STREAM_POLLED, time_ns});
    g_hash_table_remove_all(self->sleepers);
}

static void take_loss(void *state, struct tl_capture *capture, const struct tl_loss_record *lost)
{
    struct futex_calls *self = state;
    struct tl_loss_record loss = *lost;

    self->lost += loss.count;
    loss.source = TL_LOSS_WRAPPERS;
    give_up_sleepers(self, capture, (int64_t)loss.begin_ns);
    tl_ctf_write_record(capture->ctf, (struct tl_place){TL_STREAM_POLLED, (int64_t)loss.end_ns},
                        TL_RECORD_loss, &loss);
}

/* A kernel without these tracepoints still gives all the rest. */
static bool start(void *state, struct tl_capture *capture, GError **error)
{
    struct futex_calls *self = state;
    g_autoptr(GError) absence = NULL;

    self->futexes = g_hash_table_new_full(hash_futex, equal_futexes, g_free, NULL);
    self->sleepers = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    if (!tl_tracepoint_find("syscalls/sys_enter_futex", enter_fields, &self->enter, &absence) ||
        !tl_tracepoint_find("syscalls/sys_exit_futex", exit_fields, &self->exit, &absence)) {
        tl_capture_lacks(capture, "There is no lock data: %s.", absence->message);
        return true;
    }

    struct tl_perf_request enter = {tl_tracepoint_attributes(&self->enter), .ring_factor = 4,
                                    .handler = handle, .on_loss = take_loss, .state = self};
    struct tl_perf_request exit = enter;

    exit.attributes = tl_tracepoint_attributes(&self->exit);
    tl_snapshot_request(&enter.attributes, CALL_STACK_BYTES);
    return tl_perf_open(capture->perf, &enter, error) && tl_perf_open(capture->perf, &exit, error);
}

static gboolean is_of_ended_process(void *futex, void *unused G_GNUC_UNUSED, void *pids)
{
    return !g_hash_table_contains(pids, GINT_TO_POINTER(((const struct futex *)futex)->pid));
}

static gboolean has_ended(void *tid, void *sleeper G_GNUC_UNUSED, void *roster)
{
    return !tl_roster_find(roster, GPOINTER_TO_INT(tid));
}

static void checkpoint(void *state, struct tl_capture *capture, int64_t now_ns)
{
    struct futex_calls *self = state;
    g_autoptr(GHashTable) pids = g_hash_table_new(NULL, NULL);
    g_autoptr(GList) all = tl_roster_list(capture->roster);

    state_sleepers(self, capture, (struct tl_place){TL_STREAM_POLLED, now_ns});
    for (GList *item = all; item; item = item->next)
        g_hash_table_add(pids, GINT_TO_POINTER(((struct tl_task *)item->data)->pid));
    g_hash_table_foreach_remove(self->sleepers, has_ended, capture->roster);
    g_hash_table_foreach_remove(self->futexes, is_of_ended_process, pids);
    capture->has_wrappers = self->exit.id;
}

static void close_snapshot(void *state, struct tl_capture *snapshot)
{
    state_sleepers(state, snapshot, (struct tl_place){TL_STREAM_CLOSING, snapshot->end_ns});
}

static void stop(void *state, struct tl_capture *capture)
{
    struct futex_calls *self = state;

    give_up_sleepers(self, capture, capture->end_ns);
    capture->has_wrappers = self->exit.id;
    if (self->lost)
        tl_capture_lost(capture,
                        "The kernel dropped %" PRIu64
                        " events of futex calls; raise --scheduler-buffer-size.",
                        self->lost);
}

static void clear(void *state)
{
    struct futex_calls *self = state;

    g_hash_table_unref(self->futexes);
    g_hash_table_unref(self->sleepers);
}

const struct tl_source tl_futex_calls_source = {sizeof(struct futex_calls),
                                                .wanted = tl_capture_traces_futexes,
                                                .start = start,
                                                .join = join,
                                                .checkpoint = checkpoint,
                                                .close = close_snapshot,
                                                .stop = stop,
                                                .clear = clear};
