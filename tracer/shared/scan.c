/* Turns what stands in the threads' slots into records. */
#include "reader.h"
#include "shared.h"

#include <threadlane/recording.h>

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Waits this long are stated this often, so that a hang shows even if the recorder is killed. */
#define RESTATE_INTERVAL_NS 1000000000
#define MOST_COPYING_TRIES 100
/* A checkpoint states those of this length, since a window can be shorter than that interval. */
#define LASTING_WAIT_NS 100000000
/* A parent's note about a child can come this long after the child's end. */
#define LAST_NOTE_NS 1000000000

static bool has_ended(int32_t pid)
{
    /* Unlike a signal, a pidfd also tells of a process that its parent has yet to reap. */
    struct pollfd process = {.fd = (int)syscall(SYS_pidfd_open, pid, 0), .events = POLLIN};
    if (process.fd < 0)
        return kill(pid, 0) != 0 && errno == ESRCH;
    bool is_readable = poll(&process, 1, 0) > 0;
    close(process.fd);
    return is_readable;
}

static void state_wait(struct tl_shared *shared, const struct tl_thread_slot *slot,
                       uint64_t begun_before_ns, uint64_t end_ns)
{
    struct tl_wait_record wait = {
        .tid = slot->tid, .end_ns = end_ns, .outcome = TL_OUTCOME_UNFINISHED};
    wait.begin_ns = slot->wait_begin_ns;
    wait.kind = slot->wait_kind;
    wait.object = slot->wait_origin.object;
    wait.stack = slot->wait_origin.stack;
    wait.value = slot->wait_value;
    wait.endless = slot->wait_is_endless;
    atomic_thread_fence(memory_order_acquire);
    bool is_within_pause = slot->paused_since_ns != 0 && wait.begin_ns >= slot->paused_since_ns &&
                           slot->pause_generation == shared->layout->control.generation;
    if (wait.begin_ns != 0 && wait.begin_ns < begun_before_ns && !is_within_pause &&
        wait.begin_ns == slot->wait_begin_ns)
        tl_shared_write(shared, TL_RECORD_wait, &wait);
}

static void state_holds(struct tl_shared *shared, const struct tl_thread_slot *slot,
                        uint64_t end_ns)
{
    for (unsigned i = 0; i < TL_MAX_SUMMED_HOLDS; i++)
        if (slot->summed_holds[i].count > 0)
            tl_shared_write(shared, TL_RECORD_hold, &slot->summed_holds[i]);
    for (unsigned i = 0; i < slot->held_count && i < TL_MAX_HELD_LOCKS; i++) {
        struct tl_held_lock held = slot->held[i];
        if (held.begin_ns > end_ns)
            continue;
        tl_shared_write(shared, TL_RECORD_hold,
                        &(struct tl_hold_record){
                            .tid = slot->tid,
                            .begin_ns = held.begin_ns,
                            .end_ns = end_ns,
                            .held_ns = held.begin_ns ? end_ns - held.begin_ns : 0,
                            .count = 1,
                            .object = held.origin.object,
                            .taken_at = held.origin.stack,
                            .flags = held.flags | TL_HOLD_UNFINISHED,
                        });
    }
}

static void state_query(struct tl_shared *shared, const struct tl_thread_slot *slot,
                        uint64_t end_ns)
{
    struct tl_query_record query = slot->query;
    query.end_ns = query.end_ns ? query.end_ns : end_ns;
    if (query.begin_ns != 0 && query.begin_ns <= query.end_ns)
        tl_shared_write(shared, TL_RECORD_query, &query);
}

/* Returns false if the thread was changing it. */
static bool copy_batch(const struct tl_slot_requests *requests, struct tl_trip_batch *batch)
{
    uint32_t version = requests->version;
    *batch = requests->batch;
    atomic_thread_fence(memory_order_acquire);
    return version % 2 == 0 && version == requests->version;
}

static void state_answered_requests(struct tl_shared *shared, struct tl_thread_slot *slot)
{
    struct tl_trip_batch batch;
    for (int tries = 0; tries < MOST_COPYING_TRIES; tries++) {
        if (!copy_batch(&slot->requests, &batch))
            continue;
        struct tl_round_trips_record record = tl_trip_batch_record(&batch, slot->tid);
        if (batch.end_ns != 0)
            tl_shared_write(shared, TL_RECORD_round_trips, &record);
        slot->requests.stated_end_ns = batch.end_ns;
        return;
    }
}

/* What a thread read before it ended of its own accord, such as an order to quit, was no request.
 */
static void state_requests(struct tl_shared *shared, struct tl_thread_slot *slot, uint64_t end_ns)
{
    struct tl_round_trips_record open = {.tid = slot->tid,
                                         .begin_ns = slot->requests.open_since_ns,
                                         .end_ns = end_ns,
                                         .flags = TL_TRIP_PARTIAL};
    open.listener = slot->requests.open_listener;
    state_answered_requests(shared, slot);
    if (open.begin_ns != 0 && open.begin_ns < end_ns && slot->end_ns == 0 &&
        open.begin_ns == slot->requests.open_since_ns)
        tl_shared_write(shared, TL_RECORD_round_trips, &open);
}

static void write_tally(void *shared, const struct tl_tally_record *tally)
{
    tl_shared_write(shared, TL_RECORD_tally, tally);
}

static void state_unwritten(struct tl_shared *shared, struct tl_thread_slot *slot, uint64_t end_ns)
{
    for (unsigned i = 0; i < slot->deferred_count && i < TL_MAX_DEFERRED; i++) {
        struct tl_deferred deferred = slot->deferred[i];
        if (tl_is_deferrable(deferred.type))
            tl_shared_write(shared, deferred.type, &deferred.record);
    }
    state_wait(shared, slot, end_ns, end_ns);
    state_holds(shared, slot, end_ns);
    state_query(shared, slot, end_ns);
    state_requests(shared, slot, end_ns);
}

/* Writes all that a slot holds. It is freed only if its thread is gone. */
static void collect(struct tl_shared *shared, struct tl_thread_slot *slot, uint64_t end_ns,
                    bool is_gone)
{
    state_unwritten(shared, slot, end_ns);
    tl_layout_visit_tallies(shared->layout, slot, is_gone, write_tally, shared);
    tl_shared_collect_sums(shared, slot, end_ns, is_gone);
    if (is_gone) {
        shared->cut_event_count += slot->is_in_tracepoint;
        tl_layout_put_slot(shared->layout, slot);
    }
}

/* Collects the slot if its thread is gone. Otherwise it returns when the thread was last known. */
static bool collect_if_gone(struct tl_shared *shared, struct tl_thread_slot *slot,
                            uint64_t *known_ns)
{
    struct tl_shared_process *process = tl_shared_find_process(shared, slot->pid);
    bool is_replaced = slot->begin_ns < process->image_ns;
    if (is_replaced)
        *known_ns = MIN(*known_ns, process->replaced_ns);
    else if (process->exec.name[0])
        *known_ns = MIN(*known_ns, process->exec.begin_ns);

    if (slot->state != TL_SLOT_ENDED && !is_replaced) {
        if (process->checked_scan != shared->scan_count) {
            process->checked_scan = shared->scan_count;
            process->has_ended = has_ended(slot->pid);
        }
        if (!process->has_ended)
            return false;
    }
    /* The thread that called exec goes on under the process's id. */
    if (slot->end_ns == 0 &&
        !((is_replaced || process->exec.is_left_out) && slot->tid == slot->pid))
        tl_shared_write(shared, TL_RECORD_task_end, &(struct tl_task_end_record){slot->tid});
    uint64_t end_ns = slot->end_ns;
    collect(shared, slot, end_ns ? MIN(end_ns, *known_ns) : *known_ns, true);
    return true;
}

static void watch_requests(const struct tl_shared *shared, struct tl_thread_slot *slot,
                           int64_t now_ns)
{
    int64_t least_ns = shared->options.stall_ns;
    int64_t since_ns = slot->end_ns ? 0 : (int64_t)slot->requests.open_since_ns;
    int64_t longest_ns = (int64_t)slot->requests.longest_ns;
    if (since_ns > 0 && now_ns - since_ns >= least_ns)
        g_array_append_vals(shared->options.stalls, &(struct tl_stall){since_ns, now_ns, true}, 1);
    if (longest_ns >= least_ns) {
        slot->requests.longest_ns = 0;
        g_array_append_vals(shared->options.stalls,
                            &(struct tl_stall){now_ns - longest_ns, now_ns, false}, 1);
    }
}

static void scan_slots(struct tl_shared *shared, uint64_t now_ns, bool is_last_time)
{
    bool restates = now_ns - shared->restated_ns >= RESTATE_INTERVAL_NS;
    if (restates)
        shared->restated_ns = now_ns;
    shared->scan_count++;
    uint32_t slot_count = tl_layout_count_slots(shared->layout);
    for (uint32_t i = 0; i < slot_count; i++) {
        struct tl_thread_slot *slot = &shared->layout->threads[i];
        uint64_t known_ns = now_ns;
        /* What the queue says of a newer thread has not been read yet. */
        if (slot->state == TL_SLOT_FREE || slot->begin_ns > now_ns)
            continue;
        if (!is_last_time && slot->end_ns > now_ns)
            continue;
        if (shared->options.stall_ns)
            watch_requests(shared, slot, (int64_t)now_ns);
        if (collect_if_gone(shared, slot, &known_ns))
            continue;
        if (is_last_time)
            collect(shared, slot, known_ns, false);
        else if (restates)
            state_wait(shared, slot, known_ns - RESTATE_INTERVAL_NS, known_ns);
        if (restates && slot->requests.stated_end_ns != slot->requests.batch.end_ns)
            state_answered_requests(shared, slot);
    }
    tl_shared_state_heaps(shared);
}

void tl_shared_read_notes(struct tl_shared *shared)
{
    tl_shared_read_queue(shared, false);
}

void tl_shared_scan(struct tl_shared *shared)
{
    uint64_t now_ns = tl_read_clock_ns(CLOCK_MONOTONIC);
    /* Behind a stalled entry there may be definitions that the slots refer to. */
    if (tl_shared_read_queue(shared, false))
        scan_slots(shared, now_ns, false);
}

static void name_if_unwrapped(void *pid, void *value, void *names)
{
    const struct tl_shared_process *process = value;
    (void)pid;
    if (process->exec.name[0] && !process->exec.is_left_out)
        g_tree_insert(names, g_utf8_make_valid(process->exec.name, -1), NULL);
}

static gboolean is_long_gone(void *pid, void *value, void *context)
{
    struct tl_shared_process *process = value;
    struct tl_shared *shared = context;
    uint64_t now_ns = tl_read_clock_ns(CLOCK_MONOTONIC);
    process->gone_ns = has_ended(GPOINTER_TO_INT(pid)) ? process->gone_ns ?: now_ns : 0;
    if (process->gone_ns == 0 || now_ns - process->gone_ns < LAST_NOTE_NS)
        return false;
    name_if_unwrapped(pid, process, shared->unwrapped_names);
    return true;
}

void tl_shared_checkpoint(struct tl_shared *shared)
{
    tl_shared_scan(shared);

    uint64_t now_ns = tl_read_clock_ns(CLOCK_MONOTONIC);
    for (uint32_t i = 0, slot_count = tl_layout_count_slots(shared->layout); i < slot_count; i++)
        if (shared->layout->threads[i].state == TL_SLOT_LIVE)
            state_wait(shared, &shared->layout->threads[i], now_ns - LASTING_WAIT_NS, now_ns);
    g_hash_table_foreach_remove(shared->processes, is_long_gone, shared);
    tl_shared_state_tallies(shared);
}

void tl_shared_state_unfinished(struct tl_shared *shared, uint64_t end_ns)
{
    uint32_t slot_count = tl_layout_count_slots(shared->layout);
    for (uint32_t i = 0; i < slot_count; i++) {
        struct tl_thread_slot *slot = &shared->layout->threads[i];
        if (slot->state == TL_SLOT_LIVE && slot->begin_ns <= end_ns)
            state_unwritten(shared, slot, end_ns);
    }
}

void tl_shared_drain(struct tl_shared *shared, uint64_t end_ns)
{
    shared->layout->is_stopped = true;
    tl_shared_read_queue(shared, true);
    scan_slots(shared, end_ns, true);
    g_hash_table_foreach(shared->processes, name_if_unwrapped, shared->unwrapped_names);
}
