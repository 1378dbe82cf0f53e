/*
 * Taking and releasing locks of every kind.
 *
 * Each acquisition is counted and put on the thread's list of held locks. Only while somebody waits
 * for the lock is the clock read, and only a release that somebody waited for is recorded.
 */
#pragma once

#include "sites.h"
#include "waits.h"

/* One call that asks for a lock. */
struct tl_request {
    struct tl_caller caller;
    const volatile void *lock;
    enum tl_object_kind object_kind;
    enum tl_wait_kind kind; /* TL_WAIT_LOCK or TL_WAIT_SHARED_LOCK */
};

/* Before the first try, so that meeting a new site is not done inside the critical section. */
bool tl_lock_prepare(const struct tl_request *request);

/* After a try that failed. */
struct tl_wait tl_lock_wait(const struct tl_request *request);

/* After the real call, with its error number. `wait` may be NULL. Returns `error`. */
int tl_lock_finish(const struct tl_request *request, const struct tl_wait *wait, int error);

/* The whole acquisition. Both calls yield an error number, which for a try that failed is EBUSY. */
#define TL_ACQUIRE(request, try_call, blocking_call)                   \
    ({                                                                 \
        int error_;                                                    \
        if (!tl_lock_prepare(request)) {                               \
            error_ = (blocking_call);                                  \
        } else if ((error_ = (try_call)) == 0) {                       \
            tl_lock_finish(request, NULL, 0);                          \
        } else {                                                       \
            struct tl_wait wait_ = tl_lock_wait(request);              \
            error_ = tl_lock_finish(request, &wait_, (blocking_call)); \
        }                                                              \
        error_;                                                        \
    })

/* The real call rejects a bad deadline, perhaps before it looks at the lock, so no try comes first.
 */
static inline bool tl_deadline_is_valid(clockid_t clock, const struct timespec *deadline)
{
    return (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC) &&
           (!deadline || (deadline->tv_nsec >= 0 && deadline->tv_nsec < 1000000000));
}

/* What is noted before the real release, to be recorded after it. */
struct tl_release {
    struct tl_held_lock held;
    uint64_t end_ns; /* 0 if nobody waited */
    uint64_t waiters;
};

struct tl_release tl_release_begin(struct tl_caller caller, const volatile void *lock,
                                   enum tl_object_kind kind);
void tl_release_end(struct tl_caller caller, const struct tl_release *release);

/* Under the guard. Lists a lock as held. After a wait, give its end and stack, and otherwise zeros.
 */
void tl_holds_take(const struct tl_request *request, uint64_t begin_ns, uint32_t stack);

/* Under the guard. A whole release of the mutex that a condition wait, just opened, gives up. */
void tl_release_for_wait(const void *mutex, const struct tl_wait *wait);

/* Under the guard. Ends the sum of repeated holds, which must not span a wait. */
void tl_holds_close_sum(void);

/* Under the guard, with room on the list. */
static inline void tl_holds_push(const volatile void *lock, const struct tl_site *site,
                                 struct tl_held_lock held)
{
    struct tl_thread_slot *slot = tl_self.slot;
    unsigned index = tl_self.held_count;
    site->tally->count++;
    tl_self.held[index] = (struct tl_holding){(const void *)lock, site->object};
    slot->held[index] = held;
    slot->held_count = tl_self.held_count = index + 1;
}
