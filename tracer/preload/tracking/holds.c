#include "holds.h"

#include "stacks.h"
#include "tracer/preload/output/emit.h"

static void remove_held(unsigned index)
{
    struct tl_thread_slot *slot = tl_self.slot;
    unsigned count = tl_self.held_count - 1;
    for (unsigned i = index; i < count; i++) {
        tl_self.held[i] = tl_self.held[i + 1];
        slot->held[i] = slot->held[i + 1];
    }
    slot->held_count = tl_self.held_count = count;
}

/* Returns -1 if it is not on the list. */
static int find_held(const volatile void *lock)
{
    int index = tl_self.held_count - 1;
    while (index >= 0 && (tl_self.held[index].address & ~TL_HOLDING_TIMED) != (uintptr_t)lock)
        index--;
    return index;
}

bool tl_holds_include(const volatile void *lock)
{
    return find_held(lock) >= 0;
}

unsigned tl_holds_count(const volatile void *lock)
{
    unsigned count = 0;
    for (unsigned i = 0; i < tl_self.held_count; i++)
        count += (tl_self.held[i].address & ~TL_HOLDING_TIMED) == (uintptr_t)lock;
    return count;
}

void tl_holds_forget(const volatile void *lock)
{
    for (int index; (index = find_held(lock)) >= 0;)
        remove_held(index);
}

static struct tl_call_site *find_site(const struct tl_request *request)
{
    return tl_site_of_lock_at(request->lock, request->object_kind, request->kind,
                              request->place ?: tl_caller_address(tl_self.caller));
}

bool tl_lock_prepare(const struct tl_request *request)
{
    if (!tl_enter(request->caller))
        return false;
    bool is_recorded = find_site(request) != NULL;
    tl_leave();
    return is_recorded;
}

struct tl_open_wait tl_lock_wait(const struct tl_request *request)
{
    struct tl_open_wait wait = {0};
    if (!tl_enter(request->caller))
        return wait;
    const struct tl_call_site *site = find_site(request);
    if (site) {
        /* A lock that is used as a semaphore stays on its taker's list, and is no deadlock. */
        if (site->object->is_released_by_others)
            tl_holds_forget(request->lock);
        wait = tl_wait_open(request->kind, site->object, 0);
    }
    tl_leave();
    return wait;
}

void tl_holds_take(const struct tl_request *request, uint64_t begin_ns, uint32_t stack)
{
    const struct tl_call_site *site = find_site(request);
    if (!site)
        return;
    uint8_t flags = request->kind == TL_WAIT_SHARED_LOCK ? TL_HOLD_SHARED : 0;
    if (begin_ns != 0) {
        flags |= TL_HOLD_WHOLE_STACK;
    } else {
        stack = site->tally->origin.stack;
        begin_ns = tl_has_waiters(tl_object_read_waiters(site->object)) ? tl_now_ns() : 0;
    }
    if (tl_self.held_count == TL_MAX_HELD_LOCKS)
        remove_held(0);
    /* A lock that others release has no holds to speak of, and a recursive one has just one. */
    bool is_due = tl_hold_sample_is_due(site->tally);
    bool is_timed = is_due && !site->object->is_released_by_others && find_held(request->lock) < 0;
    tl_holds_push(request->lock, site, stack, begin_ns, flags);
    if (is_due)
        site->tally->untimed = is_timed ? 0 : INT16_MAX;
    if (is_timed)
        tl_hold_sample_begin(site->tally, &tl_self.held[tl_self.held_count - 1]);
}

int tl_lock_finish(const struct tl_request *request, const struct tl_open_wait *wait, int error)
{
    if (!tl_enter(request->caller))
        return error;
    bool is_taken = error == 0 || error == EOWNERDEAD;
    uint64_t end_ns = wait ? tl_wait_close(wait, tl_outcome_of_error(is_taken ? 0 : error)) : 0;
    if (is_taken)
        tl_holds_take(request, end_ns, wait ? wait->origin.stack : 0);
    tl_emit_deferred_unless_locked();
    tl_leave();
    return error;
}

static void note_release(const volatile void *lock, enum tl_object_kind kind,
                         struct tl_release *release)
{
    int index = find_held(lock);
    struct tl_watched_object *object =
        index >= 0 ? tl_self.held[index].object : tl_object_peek(lock, kind);
    if (!object)
        return;
    if (index >= 0) {
        const struct tl_held_lock *held = &tl_self.slot->held[index];
        if (tl_self.held[index].address & TL_HOLDING_TIMED)
            tl_hold_sample_end(&tl_self.held[index], held, &release->sample);
        if (tl_self.is_process_paused || held->flags & TL_HOLD_CROSSES_PAUSE)
            release->sample.count = 0;
        release->held = (struct tl_held_lock){held->origin, held->begin_ns, held->flags};
        remove_held(index);
    } else {
        object->is_released_by_others = true;
    }
    release->waiters = tl_object_read_waiters(object);
    /* A thread that alone is paused may be holding up others that are not. */
    if (tl_self.is_process_paused && !(release->held.flags & TL_HOLD_CROSSES_PAUSE))
        return;
    /* Still on the list, it is a recursive lock that stays held. */
    if (index >= 0 && tl_has_waiters(release->waiters) &&
        (object->is_released_by_others || find_held(lock) < 0))
        release->end_ns = tl_now_ns();
}

static void record_sample(const struct tl_hold_sample_record *sample, uint64_t release_ns)
{
    struct tl_deferred deferred = {.type = TL_RECORD_hold_sample, .record.hold_sample = *sample};
    deferred.record.hold_sample.release_ns = release_ns < UINT32_MAX ? release_ns : UINT32_MAX;
    tl_defer(&deferred);
}

void tl_release_begin(struct tl_caller caller, const volatile void *lock, enum tl_object_kind kind,
                      struct tl_release *release)
{
    release->held = (struct tl_held_lock){0};
    release->end_ns = release->sample.count = release->stack = 0;
    if (!tl_enter(caller))
        return;
    note_release(lock, kind, release);
    tl_leave();
}

void tl_release_end(struct tl_caller caller, const struct tl_release *release)
{
    if (!tl_enter(caller))
        return;
    if (release->sample.count > 0)
        record_sample(&release->sample, tl_now_ns() - release->sample.end_ns);
    if (release->end_ns != 0)
        tl_hold_sums_add(release, release->stack ?: tl_stack_capture());
    tl_emit_deferred_unless_locked();
    tl_leave();
}

void tl_release_for_wait(const void *mutex, const struct tl_open_wait *wait)
{
    struct tl_release release = {0};
    note_release(mutex, TL_OBJECT_MUTEX, &release);
    if (release.sample.count > 0) {
        if (wait->begin_ns > release.sample.begin_ns)
            release.sample.end_ns = wait->begin_ns;
        record_sample(&release.sample, 0);
    }
    if (release.end_ns == 0)
        return;
    if (wait->begin_ns != 0)
        release.end_ns = wait->begin_ns;
    tl_hold_sums_add(&release, wait->origin.stack);
    tl_hold_sums_close();
}
