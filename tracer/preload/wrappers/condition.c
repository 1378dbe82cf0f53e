/* Condition variables and barriers. */
#include "wrapper.h"

#include "tracer/preload/tracking/conditions.h"

#include <pthread.h>

TL_MAKING_WRAPPER(pthread_cond_init,
                  (pthread_cond_t * condition, const pthread_condattr_t *attributes),
                  (condition, attributes), condition, TL_OBJECT_CONDITION)
TL_DESTROYING_WRAPPER(pthread_cond_destroy, pthread_cond_t, TL_OBJECT_CONDITION)

#define CONDITION_WAIT_WRAPPER(name, parameters, arguments, limit)                       \
    TL_WRAPPER(int, name, parameters)                                                    \
    {                                                                                    \
        struct tl_open_wait wait = tl_condition_wait_begin(TL_CALLER, condition, mutex); \
        tl_wait_note_deadline(limit);                                                    \
        return tl_condition_wait_end(TL_CALLER, &wait, mutex, TL_REAL(name) arguments);  \
    }

CONDITION_WAIT_WRAPPER(pthread_cond_wait, (pthread_cond_t * condition, pthread_mutex_t *mutex),
                       (condition, mutex), NULL)
CONDITION_WAIT_WRAPPER(pthread_cond_timedwait,
                       (pthread_cond_t * condition, pthread_mutex_t *mutex,
                        const struct timespec *deadline),
                       (condition, mutex, deadline), deadline)
CONDITION_WAIT_WRAPPER(pthread_cond_clockwait,
                       (pthread_cond_t * condition, pthread_mutex_t *mutex, clockid_t clock,
                        const struct timespec *deadline),
                       (condition, mutex, clock, deadline), deadline)

TL_WAKING_WRAPPER(pthread_cond_signal, pthread_cond_t, TL_OBJECT_CONDITION, 1)
TL_WAKING_WRAPPER(pthread_cond_broadcast, pthread_cond_t, TL_OBJECT_CONDITION, UINT32_MAX)

TL_MAKING_WRAPPER(pthread_barrier_init,
                  (pthread_barrier_t * barrier, const pthread_barrierattr_t *attributes,
                   unsigned count),
                  (barrier, attributes, count), barrier, TL_OBJECT_BARRIER)
TL_DESTROYING_WRAPPER(pthread_barrier_destroy, pthread_barrier_t, TL_OBJECT_BARRIER)

TL_WRAPPER(int, pthread_barrier_wait, (pthread_barrier_t * barrier))
{
    struct tl_open_wait wait =
        tl_wait_begin(TL_CALLER, TL_WAIT_BARRIER, barrier, TL_OBJECT_BARRIER);
    int result = TL_REAL(pthread_barrier_wait)(barrier);
    tl_wait_end(TL_CALLER, &wait, result > 0 ? TL_OUTCOME_FAILED : TL_OUTCOME_DONE);
    return result;
}
