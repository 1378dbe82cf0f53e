#include "waits.h"

#include "hold_sums.h"
#include "signalled.h"
#include "stacks.h"
#include "tracer/preload/base/pause.h"
#include "tracer/preload/output/emit.h"

static __thread struct tl_open_wait current;
static __thread struct tl_watched_object *awaited;
__thread uint64_t tl_last_wait_end_ns;
__thread uint32_t tl_rest_count;
__thread bool tl_has_tried_in_vain;
__thread struct tl_polling tl_polling;
__thread struct tl_code_range tl_waiting_runtime;

static bool is_for_lock(enum tl_wait_kind kind)
{
    return kind == TL_WAIT_LOCK || kind == TL_WAIT_SHARED_LOCK;
}

static bool awaits_a_thread(enum tl_wait_kind kind)
{
    return is_for_lock(kind) || kind == TL_WAIT_CONDITION || kind == TL_WAIT_SEMAPHORE ||
           kind == TL_WAIT_BARRIER || kind == TL_WAIT_JOIN || kind == TL_WAIT_FUTEX;
}

static bool is_rest(enum tl_wait_kind kind)
{
    return kind == TL_WAIT_POLL || kind == TL_WAIT_PEER || kind == TL_WAIT_SLEEP ||
           (awaits_a_thread(kind) && !is_for_lock(kind));
}

static void count_waiter(struct tl_watched_object *object, int32_t change)
{
    if (!object || !tl_object_kind_has(object->kind, TL_TRAIT_COUNTS_WAITERS))
        return;
    if (object->kind == TL_OBJECT_CONDITION)
        tl_condition_count_waiter(object, change);
    else
        tl_object_add_waiters(object, change);
}

static void withdraw(void)
{
    atomic_store_explicit(&tl_self.slot->wait_begin_ns, 0, memory_order_release);
    count_waiter(awaited, -1);
    tl_wait_forget();
}

void tl_wait_forget(void)
{
    current.begin_ns = 0;
    awaited = NULL;
}

void tl_wait_interrupt(void)
{
    struct tl_open_wait wait = current;
    tl_wait_close(&wait, TL_OUTCOME_FAILED);
}

struct tl_open_wait tl_wait_open(enum tl_wait_kind kind, struct tl_watched_object *object,
                                 uint64_t value)
{
    if (TL_UNLIKELY(current.begin_ns != 0)) {
        /* A wait for a lock cannot be cancelled, so this is a signal handler. Its wait is left out.
         */
        if (is_for_lock(current.kind))
            return (struct tl_open_wait){0};
        if (tl_range_contains(tl_waiting_runtime, tl_caller_address(tl_self.caller)))
            return (struct tl_open_wait){0};
        tl_wait_interrupt();
    }
    /* First of all, so that the holder learns of it as early as can be. */
    count_waiter(object, 1);
    uint64_t requested_ns = is_for_lock(kind) ? tl_now_ns() : 0;
    tl_hold_sums_close();
    tl_emit_deferred_unless_locked();
    struct tl_origin origin = {tl_object_id(object), tl_stack_capture()};

    awaited = object;
    tl_rest_count += is_rest(kind);
    current = (struct tl_open_wait){requested_ns ? requested_ns : tl_now_ns(), origin, kind, value,
                                    tl_self.life};
    struct tl_thread_slot *slot = tl_self.slot;
    slot->wait_origin = origin;
    slot->wait_kind = kind;
    slot->wait_value = value;
    slot->wait_is_endless = awaits_a_thread(kind);
    atomic_store_explicit(&slot->wait_begin_ns, current.begin_ns, memory_order_release);
    return current;
}

void tl_wait_backdate(struct tl_open_wait *wait, uint64_t begin_ns)
{
    if (wait->begin_ns == 0 || wait->begin_ns != current.begin_ns)
        return;
    wait->begin_ns = current.begin_ns = begin_ns;
    atomic_store_explicit(&tl_self.slot->wait_begin_ns, begin_ns, memory_order_release);
}

void tl_wait_note_deadline(const void *deadline)
{
    if (deadline && current.begin_ns != 0 && tl_self.slot)
        tl_self.slot->wait_is_endless = false;
}

void tl_wait_drop(const struct tl_open_wait *wait)
{
    if (wait->begin_ns != 0 && wait->begin_ns == current.begin_ns)
        withdraw();
}

uint64_t tl_wait_close_at(const struct tl_open_wait *wait, enum tl_outcome outcome, uint64_t end_ns)
{
    uint64_t begin_ns = wait->begin_ns;
    if (begin_ns == 0 || wait->life != tl_self.life)
        return 0;
    if (TL_UNLIKELY(begin_ns != current.begin_ns)) {
        /* A signal handler's wait came between, and what is left to record is the part after it. */
        begin_ns = tl_last_wait_end_ns < end_ns ? tl_last_wait_end_ns : end_ns;
    }
    if (!tl_is_paused_since(begin_ns))
        TL_DEFER(wait, .tid = tl_self.tid, .begin_ns = begin_ns, .end_ns = end_ns,
                 .kind = wait->kind, .outcome = outcome, .object = wait->origin.object,
                 .stack = wait->origin.stack,
                 .value = wait->kind == TL_WAIT_SLEEP ? tl_has_tried_in_vain : wait->value,
                 .endless = begin_ns == current.begin_ns && tl_self.slot->wait_is_endless);
    withdraw();
    tl_last_wait_end_ns = end_ns;
    tl_has_tried_in_vain = false;
    if (wait->kind == TL_WAIT_POLL)
        tl_polling = (struct tl_polling){tl_polling.time_ns + end_ns - begin_ns, end_ns};
    return end_ns;
}

struct tl_open_wait tl_wait_begin(struct tl_caller caller, enum tl_wait_kind kind,
                                  const void *address, enum tl_object_kind object_kind)
{
    if (!tl_enter(caller))
        return (struct tl_open_wait){0};
    struct tl_open_wait wait =
        tl_wait_open(kind, address ? tl_object_find(address, object_kind) : NULL, 0);
    tl_leave();
    return wait;
}

void tl_wait_end(struct tl_caller caller, const struct tl_open_wait *wait, enum tl_outcome outcome)
{
    if (wait->begin_ns == 0 || !tl_enter(caller))
        return;
    tl_wait_close(wait, outcome);
    tl_emit_deferred_unless_locked();
    tl_leave();
}

void tl_wait_cancel(struct tl_caller caller, const struct tl_open_wait *wait)
{
    if (wait->begin_ns == 0 || !tl_enter(caller))
        return;
    tl_wait_drop(wait);
    tl_leave();
}

struct tl_wake tl_wake_begin(struct tl_caller caller, const void *address, enum tl_object_kind kind,
                             uint32_t count)
{
    struct tl_wake wake = {.count = count};
    if (!tl_enter(caller))
        return wake;
    wake.object = tl_object_find(address, kind);
    if (wake.object && (kind == TL_OBJECT_CONDITION ? tl_condition_signal(wake.object, count)
                                                    : tl_has_waiters(*wake.object->waiters)))
        wake.at_ns = tl_self.is_process_paused ? 0 : tl_now_ns();
    tl_leave();
    return wake;
}

void tl_wake_end(struct tl_caller caller, const struct tl_wake *wake)
{
    if (wake->at_ns == 0 || !tl_enter(caller))
        return;
    TL_DEFER(wake, .tid = tl_self.tid, .at_ns = wake->at_ns, .object = tl_object_id(wake->object),
             .stack = tl_stack_capture(), .count = wake->count);
    tl_emit_deferred_unless_locked();
    tl_leave();
}
