#include "semaphores.h"

#include "tracer/preload/base/real.h"

#include <semaphore.h>

TL_REAL_FUNCTION(sem_init);
TL_REAL_FUNCTION(sem_trywait);
TL_REAL_FUNCTION(sem_wait);
TL_REAL_FUNCTION(sem_timedwait);
TL_REAL_FUNCTION(sem_clockwait);
TL_REAL_FUNCTION(sem_post);

__thread struct tl_lock_call tl_lock_call;

static int init(sem_t *semaphore, int is_shared, unsigned value)
{
    if (!tl_lock_call.is_followed)
        return sem_init(semaphore, is_shared, value);
    tl_lock_call.parks = true;
    return TL_REAL(sem_init)(semaphore, is_shared, value);
}

static int try_wait(sem_t *semaphore)
{
    return tl_lock_call.is_followed ? TL_REAL(sem_trywait)(semaphore) : sem_trywait(semaphore);
}

static int post(sem_t *semaphore)
{
    return tl_lock_call.is_followed ? TL_REAL(sem_post)(semaphore) : sem_post(semaphore);
}

/* A thread that calls acquire() on a Lock which it holds awaits a signal, so that is no lock. */
static bool is_followed_sleep(struct tl_caller caller)
{
    void *lock = tl_lock_call.lock;
    if (!tl_lock_call.is_followed || !lock)
        return tl_lock_call.is_followed && tl_lock_call.joined_tid != 0;
    if (!tl_lock_call.is_scoped && tl_holds_include(lock) && tl_enter(caller)) {
        struct tl_watched_object *object = tl_object_peek(lock, TL_OBJECT_MUTEX);
        if (object)
            object->is_released_by_others = true;
        tl_holds_forget(lock);
        tl_leave();
        tl_lock_call.is_followed = false;
    }
    return tl_lock_call.is_followed;
}

static struct tl_open_wait begin_sleep(struct tl_caller caller, const struct timespec *deadline)
{
    const struct tl_request request = tl_lock_call_request(caller, &tl_lock_call);
    struct tl_open_wait wait = {0};
    if (request.lock) {
        wait = tl_lock_wait(&request);
    } else if (tl_enter(caller)) {
        wait = tl_wait_open(TL_WAIT_JOIN, NULL, tl_lock_call.joined_tid);
        tl_leave();
    }
    tl_wait_note_deadline(deadline);
    return wait;
}

/* Where the semaphore is the lock, the thread holds that while it waits for the GIL. */
static int end_sleep(struct tl_caller caller, const struct tl_open_wait *wait, int result)
{
    const struct tl_request request = tl_lock_call_request(caller, &tl_lock_call);
    tl_lock_call.is_taken = result == 0 && request.lock && !tl_lock_call.parks;
    if (tl_lock_call.is_taken)
        tl_lock_finish(&request, wait, 0);
    else
        tl_wait_end(caller, wait, tl_outcome_of_result(result));
    return result;
}

#define SLEEP(name, arguments, deadline)                         \
    if (!is_followed_sleep(TL_CALLER))                           \
        return name arguments;                                   \
    struct tl_open_wait wait = begin_sleep(TL_CALLER, deadline); \
    return end_sleep(TL_CALLER, &wait, TL_REAL(name) arguments)

static int wait_endlessly(sem_t *semaphore)
{
    SLEEP(sem_wait, (semaphore), NULL);
}

static int wait_until(sem_t *semaphore, const struct timespec *deadline)
{
    SLEEP(sem_timedwait, (semaphore, deadline), deadline);
}

static int wait_by_clock(sem_t *semaphore, clockid_t clock, const struct timespec *deadline)
{
    SLEEP(sem_clockwait, (semaphore, clock, deadline), deadline);
}

const struct tl_import tl_python_semaphore_imports[] = {
    {"sem_init", init},
    {"sem_trywait", try_wait},
    {"sem_post", post},
    {"sem_wait", wait_endlessly},
    {"sem_timedwait", wait_until},
    {"sem_clockwait", wait_by_clock},
    {0},
};
