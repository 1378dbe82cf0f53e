/* C11 mutexes and conditions. They are the pthread ones, but glibc calls those out of sight. */
#include "wrapper.h"

#include "tracer/preload/tracking/conditions.h"

#include <threads.h>

static const int error_numbers[] = {
    [thrd_success] = 0,    [thrd_busy] = EBUSY,         [thrd_error] = EPERM,
    [thrd_nomem] = ENOMEM, [thrd_timedout] = ETIMEDOUT,
};

static int error_of(int result)
{
    return error_numbers[result];
}

static int result_of(int error)
{
    int result = thrd_success;
    while (error_numbers[result] != error)
        result++;
    return result;
}

TL_MAKING_WRAPPER(mtx_init, (mtx_t * mutex, int type), (mutex, type), mutex, TL_OBJECT_MUTEX)
TL_RELEASING_WRAPPER(mtx_unlock, mtx_t, TL_OBJECT_MUTEX)

TL_WRAPPER(void, mtx_destroy, (mtx_t * mutex))
{
    tl_object_destroyed(mutex, TL_OBJECT_MUTEX);
    TL_REAL(mtx_destroy)(mutex);
}

TL_WRAPPER(int, mtx_trylock, (mtx_t * mutex))
{
    return result_of(tl_lock_finish(TL_LOCK_REQUEST(mutex, TL_OBJECT_MUTEX), NULL,
                                    error_of(TL_REAL(mtx_trylock)(mutex))));
}

#define LOCK_WRAPPER(name, parameters, arguments, limit)                                       \
    TL_WRAPPER(int, name, parameters)                                                          \
    {                                                                                          \
        if (TL_TAKE_QUICKLY(mutex, TL_WAIT_LOCK, TL_REAL(mtx_trylock)(mutex) == thrd_success)) \
            return thrd_success;                                                               \
        const struct tl_request *request = TL_LOCK_REQUEST(mutex, TL_OBJECT_MUTEX);            \
        return result_of(                                                                      \
            TL_ACQUIRE(request, TL_REAL(mtx_trylock)(mutex),                                   \
                       (tl_wait_note_deadline(limit), error_of(TL_REAL(name) arguments))));    \
    }

LOCK_WRAPPER(mtx_lock, (mtx_t * mutex), (mutex), NULL)
LOCK_WRAPPER(mtx_timedlock, (mtx_t * mutex, const struct timespec *deadline), (mutex, deadline),
             deadline)

TL_MAKING_WRAPPER(cnd_init, (cnd_t * condition), (condition), condition, TL_OBJECT_CONDITION)
TL_WAKING_WRAPPER(cnd_signal, cnd_t, TL_OBJECT_CONDITION, 1)
TL_WAKING_WRAPPER(cnd_broadcast, cnd_t, TL_OBJECT_CONDITION, UINT32_MAX)

TL_WRAPPER(void, cnd_destroy, (cnd_t * condition))
{
    tl_object_destroyed(condition, TL_OBJECT_CONDITION);
    TL_REAL(cnd_destroy)(condition);
}

#define WAIT_WRAPPER(name, parameters, arguments, limit)                                 \
    TL_WRAPPER(int, name, parameters)                                                    \
    {                                                                                    \
        struct tl_open_wait wait = tl_condition_wait_begin(TL_CALLER, condition, mutex); \
        tl_wait_note_deadline(limit);                                                    \
        int result = TL_REAL(name) arguments;                                            \
        tl_condition_wait_end(TL_CALLER, &wait, mutex, error_of(result));                \
        return result;                                                                   \
    }

WAIT_WRAPPER(cnd_wait, (cnd_t * condition, mtx_t *mutex), (condition, mutex), NULL)
WAIT_WRAPPER(cnd_timedwait, (cnd_t * condition, mtx_t *mutex, const struct timespec *deadline),
             (condition, mutex, deadline), deadline)
