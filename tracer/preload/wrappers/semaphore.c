/*
 * Semaphores. Each is followed as a mutex too, with holds, until it does what no mutex can: let two
 * in at once, be posted by a thread that does not have it, or be awaited by one that has.
 */
#include "wrapper.h"

#include "tracer/preload/output/emit.h"

#include <pthread.h>
#include <semaphore.h>

TL_MAKING_WRAPPER(sem_init, (sem_t * semaphore, int is_shared, unsigned value),
                  (semaphore, is_shared, value), semaphore, TL_OBJECT_SEMAPHORE)
TL_DESTROYING_WRAPPER(sem_destroy, sem_t, TL_OBJECT_SEMAPHORE)
TL_DESTROYING_WRAPPER(sem_close, sem_t, TL_OBJECT_SEMAPHORE)

enum step {
    ABOUT_TO_WAIT,
    JUST_TAKEN,
    ABOUT_TO_POST,
};

static bool is_still_mutex(struct tl_caller caller, sem_t *semaphore, enum step step)
{
    const struct tl_watched_object *known = tl_object_peek(semaphore, TL_OBJECT_SEMAPHORE);
    if (known && known->is_released_by_others && !tl_holds_include(semaphore))
        return false;
    int value = 0;
    if (step != ABOUT_TO_WAIT)
        sem_getvalue(semaphore, &value);
    if (!tl_enter(caller))
        return false;
    struct tl_watched_object *object = tl_object_find(semaphore, TL_OBJECT_SEMAPHORE);
    bool fits = value == 0 && tl_holds_include(semaphore) == (step == ABOUT_TO_POST);
    /* A wake with a count of 0 tells the analyzer that this semaphore is not a mutex. */
    if (object && !fits && !atomic_exchange(&object->is_released_by_others, true))
        TL_DEFER(wake, .tid = tl_self.tid, .at_ns = tl_now_ns(), .object = tl_object_id(object));
    bool is_mutex = object && !object->is_released_by_others;
    if (!is_mutex)
        tl_holds_forget(semaphore);
    tl_emit_deferred_unless_locked();
    tl_leave();
    return is_mutex;
}

static int finish(struct tl_caller caller, sem_t *semaphore, const struct tl_open_wait *wait,
                  int result)
{
    if (result == 0 && is_still_mutex(caller, semaphore, JUST_TAKEN))
        tl_lock_finish(
            &(struct tl_request){caller, semaphore, TL_OBJECT_SEMAPHORE, .kind = TL_WAIT_LOCK},
            wait, 0);
    else if (wait)
        tl_wait_end(caller, wait, tl_outcome_of_result(result));
    return result;
}

TL_WRAPPER(int, sem_trywait, (sem_t * semaphore))
{
    int result = TL_REAL(sem_trywait)(semaphore);
    tl_try_end(TL_CALLER, result != 0);
    return finish(TL_CALLER, semaphore, NULL, result);
}

/* A failed try must leave no trace in errno. */
static bool take_at_once(sem_t *semaphore)
{
    int saved_errno = errno;
    bool is_taken = TL_REAL(sem_trywait)(semaphore) == 0;
    errno = saved_errno;
    return is_taken;
}

static bool has_value(sem_t *semaphore, int wanted)
{
    int value = 0;
    sem_getvalue(semaphore, &value);
    return value == wanted;
}

/* The quick way of holds.h, for one that is still a mutex. */
static bool take_quickly(sem_t *semaphore, const void *return_address)
{
    const struct tl_call_site *site =
        tl_lock_prepare_quickly(semaphore, TL_WAIT_LOCK, return_address);
    return site && tl_lock_finish_quickly(semaphore, TL_WAIT_LOCK, site,
                                          !site->object->is_released_by_others &&
                                              !tl_holds_include(semaphore) &&
                                              has_value(semaphore, 1) && take_at_once(semaphore));
}

/* sem_clockwait() alone is no cancellation point when the semaphore can be had at once. */
#define SEMAPHORE_WAIT_WRAPPER(name, parameters, arguments, limit, may_try)              \
    TL_WRAPPER(int, name, parameters)                                                    \
    {                                                                                    \
        bool is_tried = (may_try);                                                       \
        if (is_tried && take_quickly(semaphore, __builtin_return_address(0)))            \
            return 0;                                                                    \
        if (is_tried && take_at_once(semaphore))                                         \
            return finish(TL_CALLER, semaphore, NULL, 0);                                \
        is_still_mutex(TL_CALLER, semaphore, ABOUT_TO_WAIT);                             \
        struct tl_open_wait wait =                                                       \
            tl_wait_begin(TL_CALLER, TL_WAIT_SEMAPHORE, semaphore, TL_OBJECT_SEMAPHORE); \
        tl_wait_note_deadline(limit);                                                    \
        return finish(TL_CALLER, semaphore, &wait, TL_REAL(name) arguments);             \
    }

SEMAPHORE_WAIT_WRAPPER(sem_wait, (sem_t * semaphore), (semaphore), NULL,
                       (pthread_testcancel(), true))
SEMAPHORE_WAIT_WRAPPER(sem_timedwait, (sem_t * semaphore, const struct timespec *deadline),
                       (semaphore, deadline), deadline,
                       tl_deadline_is_valid(CLOCK_REALTIME, deadline) &&
                           (pthread_testcancel(), true))
SEMAPHORE_WAIT_WRAPPER(sem_clockwait,
                       (sem_t * semaphore, clockid_t clock, const struct timespec *deadline),
                       (semaphore, clock, deadline), deadline,
                       tl_deadline_is_valid(clock, deadline))

/* A release is a wake as well, since the semaphore may yet turn out to be no mutex. */
TL_WRAPPER(int, sem_post, (sem_t * semaphore))
{
    /* An earlier failed try is not the reason for the thread's next sleep. */
    tl_has_tried_in_vain = false;
    if (tl_may_release_quickly(semaphore) && has_value(semaphore, 0)) {
        tl_release_quickly();
        return TL_REAL(sem_post)(semaphore);
    }
    bool is_release = is_still_mutex(TL_CALLER, semaphore, ABOUT_TO_POST);
    struct tl_release release;
    struct tl_wake wake = {0};
    if (is_release)
        tl_release_begin(TL_CALLER, semaphore, TL_OBJECT_SEMAPHORE, &release);
    if (!tl_is_unawaited(semaphore, TL_OBJECT_SEMAPHORE))
        wake = tl_wake_begin(TL_CALLER, semaphore, TL_OBJECT_SEMAPHORE, 1);
    int result = TL_REAL(sem_post)(semaphore);
    tl_wake_end(TL_CALLER, &wake);
    if (is_release)
        tl_release_end(TL_CALLER, &release);
    return result;
}
