/* pthread mutexes. Their uncontended path is the one place where nanoseconds count. */
#include "wrapper.h"

#include "tracer/preload/output/lttng.h"

#include <linux/futex.h>
#include <pthread.h>
#include <string.h>

/* Bits of glibc's `__kind`. */
#define KIND_ROBUST_OR_PRIORITY 0x70
#define KIND_NO_ELISION 0x200

TL_MAKING_WRAPPER(pthread_mutex_init,
                  (pthread_mutex_t * mutex, const pthread_mutexattr_t *attributes),
                  (mutex, attributes), mutex, TL_OBJECT_MUTEX)
TL_DESTROYING_WRAPPER(pthread_mutex_destroy, pthread_mutex_t, TL_OBJECT_MUTEX)

/*
 * A default mutex is taken and released here as glibc would, with one compare-and-swap. Besides the
 * two calls, that saves a race: a release fails if a waiter has gone to sleep since it looked, so a
 * holder that is preempted just then is still blamed. Another interposer must see every call,
 * though.
 */
static bool may_inline;

static inline bool is_plain(const pthread_mutex_t *mutex)
{
    int kind = mutex->__data.__kind & ~KIND_NO_ELISION;
    return (kind == PTHREAD_MUTEX_NORMAL || kind == PTHREAD_MUTEX_ADAPTIVE_NP) && may_inline;
}

static inline bool swap_word(pthread_mutex_t *mutex, int from, int to)
{
    return __atomic_compare_exchange_n(&mutex->__data.__lock, &from, to, false, __ATOMIC_ACQ_REL,
                                       __ATOMIC_RELAXED);
}

static inline bool take_plain(pthread_mutex_t *mutex)
{
    if (!swap_word(mutex, 0, 1))
        return false;
    mutex->__data.__owner = tl_self.own_tid;
    mutex->__data.__nusers++;
    return true;
}

static inline bool release_plain(pthread_mutex_t *mutex)
{
    mutex->__data.__owner = 0;
    mutex->__data.__nusers--;
    if (swap_word(mutex, 1, 0))
        return true;
    mutex->__data.__owner = tl_self.own_tid;
    mutex->__data.__nusers++;
    return false;
}

/*
 * A try is not harmless for every kind: it can leave an unrecoverable robust mutex locked, and it
 * changes priorities.
 */
static inline bool may_be_tried(const pthread_mutex_t *mutex)
{
    return !(mutex->__data.__kind & KIND_ROBUST_OR_PRIORITY);
}

static inline bool try_to_take(pthread_mutex_t *mutex);

TL_WRAPPER(int, pthread_mutex_trylock, (pthread_mutex_t * mutex))
{
    if (TL_TAKE_QUICKLY(mutex, TL_WAIT_LOCK, try_to_take(mutex)))
        return 0;
    const struct tl_request *request = TL_LOCK_REQUEST(mutex, TL_OBJECT_MUTEX);
    bool is_recorded = tl_lock_prepare(request);
    int error = TL_REAL(pthread_mutex_trylock)(mutex);
    tl_try_end(TL_CALLER, error == EBUSY);
    return is_recorded ? tl_lock_finish(request, NULL, error) : error;
}

static inline bool try_to_take(pthread_mutex_t *mutex)
{
    if (TL_LIKELY(is_plain(mutex)))
        return take_plain(mutex);
    return may_be_tried(mutex) && TL_REAL(pthread_mutex_trylock)(mutex) == 0;
}

/* A null deadline means no limit. */
typedef int blocking_call(pthread_mutex_t *mutex, clockid_t clock, const struct timespec *deadline);

/* For a mutex that may not be tried, the owner in its futex word says whether there will be a wait.
 */
static int acquire(struct tl_caller caller, blocking_call *block, pthread_mutex_t *mutex,
                   clockid_t clock, const struct timespec *deadline)
{
    const struct tl_request request = {caller, mutex, TL_OBJECT_MUTEX, .kind = TL_WAIT_LOCK};
    bool may_try = may_be_tried(mutex) && tl_deadline_is_valid(clock, deadline);
    if (may_try)
        return TL_ACQUIRE(&request, TL_REAL(pthread_mutex_trylock)(mutex),
                          block(mutex, clock, deadline));
    if (!tl_lock_prepare(&request))
        return block(mutex, clock, deadline);
    int owner = __atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED) & FUTEX_TID_MASK;
    struct tl_open_wait wait =
        owner && owner != tl_self.own_tid ? tl_lock_wait(&request) : (struct tl_open_wait){0};
    return tl_lock_finish(&request, &wait, block(mutex, clock, deadline));
}

static blocking_call real_lock, real_timedlock, real_clocklock;

TL_WRAPPER(int, pthread_mutex_lock, (pthread_mutex_t * mutex))
{
    /* The lock comes from another core's cache while its site is being looked up. */
    __builtin_prefetch(mutex, 1);
    if (TL_TAKE_QUICKLY(mutex, TL_WAIT_LOCK, try_to_take(mutex)))
        return 0;
    /* LTTng's locks may have been held at the fork. In the child, only this thread uses them. */
    if (TL_UNLIKELY(tl_process.life > 1) &&
        tl_lttng_contains((uintptr_t)__builtin_return_address(0)))
        mutex->__data.__lock = mutex->__data.__owner = 0;
    return acquire(TL_CALLER, real_lock, mutex, CLOCK_REALTIME, NULL);
}

TL_WRAPPER(int, pthread_mutex_timedlock, (pthread_mutex_t * mutex, const struct timespec *deadline))
{
    return acquire(TL_CALLER, real_timedlock, mutex, CLOCK_REALTIME, deadline);
}

TL_WRAPPER(int, pthread_mutex_clocklock,
           (pthread_mutex_t * mutex, clockid_t clock, const struct timespec *deadline))
{
    return acquire(TL_CALLER, real_clocklock, mutex, clock, deadline);
}

TL_WRAPPER(int, pthread_mutex_unlock, (pthread_mutex_t * mutex))
{
    if (tl_may_release_quickly(mutex)) {
        if (!is_plain(mutex)) {
            tl_release_quickly();
            return TL_REAL(pthread_mutex_unlock)(mutex);
        }
        if (TL_LIKELY(release_plain(mutex))) {
            tl_release_quickly();
            return 0;
        }
    }
    struct tl_release release;
    tl_release_begin(TL_CALLER, mutex, TL_OBJECT_MUTEX, &release);
    int error = TL_REAL(pthread_mutex_unlock)(mutex);
    tl_release_end(TL_CALLER, &release);
    return error;
}

static int real_lock(pthread_mutex_t *mutex, clockid_t clock, const struct timespec *deadline)
{
    (void)clock, (void)deadline;
    return TL_REAL(pthread_mutex_lock)(mutex);
}

static int real_timedlock(pthread_mutex_t *mutex, clockid_t clock, const struct timespec *deadline)
{
    (void)clock;
    tl_wait_note_deadline(deadline);
    return TL_REAL(pthread_mutex_timedlock)(mutex, deadline);
}

static int real_clocklock(pthread_mutex_t *mutex, clockid_t clock, const struct timespec *deadline)
{
    tl_wait_note_deadline(deadline);
    return TL_REAL(pthread_mutex_clocklock)(mutex, clock, deadline);
}

/* Whether glibc leaves the same bytes as this file does. Another release, or elision, may not. */
static bool agrees_with_glibc(int kind)
{
    pthread_mutex_t ours = {.__data.__kind = kind}, theirs = ours;
    bool agrees = TL_REAL(pthread_mutex_lock)(&theirs) == 0 && take_plain(&ours) &&
                  memcmp(ours.__size, theirs.__size, sizeof ours) == 0;
    return TL_REAL(pthread_mutex_unlock)(&theirs) == 0 && agrees && release_plain(&ours) &&
           memcmp(ours.__size, theirs.__size, sizeof ours) == 0;
}

__attribute__((constructor)) static void decide_on_inlining(void)
{
    may_inline = tl_process.shared &&
                 tl_range_contains(tl_modules.libc, (uintptr_t)TL_REAL(pthread_mutex_lock)) &&
                 tl_range_contains(tl_modules.libc, (uintptr_t)TL_REAL(pthread_mutex_unlock)) &&
                 agrees_with_glibc(PTHREAD_MUTEX_NORMAL) &&
                 agrees_with_glibc(PTHREAD_MUTEX_ADAPTIVE_NP);
}
