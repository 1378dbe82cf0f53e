#include "signalled.h"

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
