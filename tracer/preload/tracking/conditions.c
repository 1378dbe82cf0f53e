#include "conditions.h"

#include "holds.h"

#include <sys/param.h>

/* The waiters of a shared one may be in a process whose mutex this one knows nothing of. */
static bool is_private(const struct tl_watched_object *condition)
{
    return condition->waiters == &condition->own_waiters;
}

static void add_mutex_waiters(const struct tl_watched_object *condition, int32_t count)
{
    struct tl_watched_object *mutex = condition->mutex;
    if (mutex)
        tl_object_add_waiters(mutex, count);
}

void tl_condition_count_waiter(struct tl_watched_object *condition, int32_t change)
{
    if (!is_private(condition)) {
        tl_object_add_waiters(condition, change);
        return;
    }
    uint64_t word = condition->own_waiters;
    bool was_signalled;
    do
        was_signalled = change < 0 && word >= TL_WAITERS_HIGH_ONE;
    while (!atomic_compare_exchange_weak(
        &condition->own_waiters, &word, word + change - (was_signalled ? TL_WAITERS_HIGH_ONE : 0)));
    if (was_signalled)
        add_mutex_waiters(condition, -1);
}

bool tl_condition_signal(struct tl_watched_object *condition, uint32_t count)
{
    uint64_t word = *condition->waiters;
    if (!is_private(condition))
        return tl_has_waiters(word);
    uint32_t woken;
    do {
        woken = MIN(count, (uint32_t)word - (uint32_t)(word >> 32));
        if (woken == 0)
            return false;
    } while (!atomic_compare_exchange_weak(&condition->own_waiters, &word,
                                           word + woken * TL_WAITERS_HIGH_ONE));
    add_mutex_waiters(condition, (int32_t)woken);
    return true;
}

struct tl_open_wait tl_condition_wait_begin(struct tl_caller caller, const void *condition,
                                            const void *mutex)
{
    if (!tl_enter(caller))
        return (struct tl_open_wait){0};
    struct tl_watched_object *object = tl_object_find(condition, TL_OBJECT_CONDITION);
    const struct tl_call_site *site = tl_site_of_lock(mutex, TL_OBJECT_MUTEX, TL_WAIT_LOCK);
    struct tl_watched_object *lock = site ? site->object : NULL;
    if (object)
        object->mutex = lock;
    /* The wait comes first: the tracer's work for it is part of the time that the mutex is held. */
    struct tl_open_wait wait = tl_wait_open(TL_WAIT_CONDITION, object, tl_object_id(lock));
    tl_release_for_wait(mutex, &wait);
    tl_leave();
    return wait;
}

int tl_condition_wait_end(struct tl_caller caller, const struct tl_open_wait *wait,
                          const void *mutex, int error)
{
    if (!tl_enter(caller))
        return error;
    uint64_t end_ns = tl_wait_close(wait, tl_outcome_of_error(error == EOWNERDEAD ? 0 : error));
    /* After any other error the caller still has the mutex. */
    if (error != EPERM && error != ENOTRECOVERABLE)
        tl_holds_take(&(struct tl_request){caller, mutex, TL_OBJECT_MUTEX, TL_WAIT_LOCK}, end_ns,
                      wait->origin.stack);
    tl_leave();
    return error;
}
