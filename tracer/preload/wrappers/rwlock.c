/* Read-write locks and spin locks. */
#include "wrapper.h"

#include <pthread.h>

TL_MAKING_WRAPPER(pthread_rwlock_init,
                  (pthread_rwlock_t * lock, const pthread_rwlockattr_t *attributes),
                  (lock, attributes), lock, TL_OBJECT_RWLOCK)
TL_DESTROYING_WRAPPER(pthread_rwlock_destroy, pthread_rwlock_t, TL_OBJECT_RWLOCK)
TL_RELEASING_WRAPPER(pthread_rwlock_unlock, pthread_rwlock_t, TL_OBJECT_RWLOCK)

TL_MAKING_WRAPPER(pthread_spin_init, (pthread_spinlock_t * lock, int is_shared), (lock, is_shared),
                  lock, TL_OBJECT_SPINLOCK)
TL_DESTROYING_WRAPPER(pthread_spin_destroy, pthread_spinlock_t, TL_OBJECT_SPINLOCK)
TL_RELEASING_WRAPPER(pthread_spin_unlock, pthread_spinlock_t, TL_OBJECT_SPINLOCK)

#define TRYING_WRAPPER(name, type, object_kind, kind)                                       \
    TL_WRAPPER(int, name, (__typeof__(type) *lock))                                         \
    {                                                                                       \
        if (TL_TAKE_QUICKLY(lock, kind, TL_REAL(name)(lock) == 0))                          \
            return 0;                                                                       \
        const struct tl_request request = {TL_CALLER, lock, object_kind, kind, .place = 0}; \
        return tl_lock_finish(&request, NULL, TL_REAL(name)(lock));                         \
    }

TRYING_WRAPPER(pthread_rwlock_tryrdlock, pthread_rwlock_t, TL_OBJECT_RWLOCK, TL_WAIT_SHARED_LOCK)
TRYING_WRAPPER(pthread_rwlock_trywrlock, pthread_rwlock_t, TL_OBJECT_RWLOCK, TL_WAIT_LOCK)
TRYING_WRAPPER(pthread_spin_trylock, pthread_spinlock_t, TL_OBJECT_SPINLOCK, TL_WAIT_LOCK)

#define BLOCKING_WRAPPER(name, parameters, arguments, limit, try_name, kind, may_try)            \
    TL_WRAPPER(int, name, parameters)                                                            \
    {                                                                                            \
        if ((may_try) && TL_TAKE_QUICKLY(lock, kind, TL_REAL(try_name)(lock) == 0))              \
            return 0;                                                                            \
        const struct tl_request request = {TL_CALLER, lock, TL_OBJECT_RWLOCK, kind, .place = 0}; \
        if (!(may_try))                                                                          \
            return tl_lock_finish(&request, NULL, TL_REAL(name) arguments);                      \
        return TL_ACQUIRE(&request, TL_REAL(try_name)(lock),                                     \
                          (tl_wait_note_deadline(limit), TL_REAL(name) arguments));              \
    }

#define BLOCKING_WRAPPERS(mode, kind)                                                              \
    BLOCKING_WRAPPER(pthread_rwlock_##mode, (pthread_rwlock_t * lock), (lock), NULL,               \
                     pthread_rwlock_try##mode, kind, true)                                         \
    BLOCKING_WRAPPER(pthread_rwlock_timed##mode,                                                   \
                     (pthread_rwlock_t * lock, const struct timespec *deadline), (lock, deadline), \
                     deadline, pthread_rwlock_try##mode, kind,                                     \
                     tl_deadline_is_valid(CLOCK_REALTIME, deadline))                               \
    BLOCKING_WRAPPER(pthread_rwlock_clock##mode,                                                   \
                     (pthread_rwlock_t * lock, clockid_t clock, const struct timespec *deadline),  \
                     (lock, clock, deadline), deadline, pthread_rwlock_try##mode, kind,            \
                     tl_deadline_is_valid(clock, deadline))

BLOCKING_WRAPPERS(rdlock, TL_WAIT_SHARED_LOCK)
BLOCKING_WRAPPERS(wrlock, TL_WAIT_LOCK)

TL_WRAPPER(int, pthread_spin_lock, (pthread_spinlock_t * lock))
{
    if (TL_TAKE_QUICKLY(lock, TL_WAIT_LOCK, TL_REAL(pthread_spin_trylock)(lock) == 0))
        return 0;
    const struct tl_request *request = TL_LOCK_REQUEST(lock, TL_OBJECT_SPINLOCK);
    return TL_ACQUIRE(request, TL_REAL(pthread_spin_trylock)(lock),
                      TL_REAL(pthread_spin_lock)(lock));
}
