/*
 * Taking and releasing locks of every kind.
 *
 * Each acquisition is counted and put on the thread's list of held locks. Only while somebody waits
 * for the lock is the clock read, and only a release that somebody waited for is recorded. The
 * exceptions are the few holds that hold_samples.h picks.
 */
#pragma once

#include "hold_samples.h"
#include "hold_sums.h"
#include "sites.h"
#include "waits.h"

/* One call that asks for a lock. */
struct tl_request {
    struct tl_caller caller;
    const volatile void *lock;
    enum tl_object_kind object_kind;
    enum tl_wait_kind kind; /* TL_WAIT_LOCK or TL_WAIT_SHARED_LOCK */
    uintptr_t place;        /* the id of another language's frame, as the call site; or 0 */
};

/* Before the first try, so that meeting a new site is not done inside the critical section. */
bool tl_lock_prepare(const struct tl_request *request);

/* After a try that failed. */
struct tl_open_wait tl_lock_wait(const struct tl_request *request);

/* After the real call, with its error number. `wait` may be NULL. Returns `error`. */
int tl_lock_finish(const struct tl_request *request, const struct tl_open_wait *wait, int error);

/* The real call rejects a bad deadline, perhaps before it looks at the lock, so no try comes first.
 */
static inline bool tl_deadline_is_valid(clockid_t clock, const struct timespec *deadline)
{
    return (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC) &&
           (!deadline || (deadline->tv_nsec >= 0 && deadline->tv_nsec < 1000000000));
}

/* Fills `release` in place: copying what was just stored would stall the critical section. */
void tl_release_begin(struct tl_caller caller, const volatile void *lock, enum tl_object_kind kind,
                      struct tl_release *release);
void tl_release_end(struct tl_caller caller, const struct tl_release *release);

/* Under the guard. Lists a lock as held. After a wait, give its end and stack, and otherwise zeros.
 */
void tl_holds_take(const struct tl_request *request, uint64_t begin_ns, uint32_t stack);

/* How often, and whether, the lock is on the thread's list. These need no guard. */
unsigned tl_holds_count(const volatile void *lock);
bool tl_holds_include(const volatile void *lock);

/* Under the guard. Takes it off that list, with no record. */
void tl_holds_forget(const volatile void *lock);

/* Under the guard. A whole release of the mutex that a condition wait, just opened, gives up. */
void tl_release_for_wait(const void *mutex, const struct tl_open_wait *wait);

/* Under the guard, with room on the list. */
static inline void tl_holds_push(const volatile void *lock, const struct tl_call_site *site,
                                 uint32_t stack, uint64_t begin_ns, uint8_t flags)
{
    struct tl_thread_slot *slot = tl_self.slot;
    unsigned index = tl_self.held_count;
    site->tally->count++;
    site->tally->untimed--;
    tl_self.held[index].address = (uintptr_t)lock;
    tl_self.held[index].object = site->object;
    slot->held[index].origin = (struct tl_origin){site->tally->origin.object, stack};
    slot->held[index].begin_ns = begin_ns;
    slot->held[index].flags = flags;
    slot->held_count = tl_self.held_count = index + 1;
}

/*
 * The quick way, for a site that this thread has been at. Nothing on it can change errno, so its
 * guard is a mere flag. If this returns a site, try the lock and call tl_lock_finish_quickly().
 */
static inline const struct tl_call_site *tl_lock_prepare_quickly(const volatile void *lock,
                                                                 enum tl_wait_kind kind,
                                                                 const void *return_address)
{
    if (TL_UNLIKELY(tl_self.is_busy || !tl_is_caught_up() || !tl_knows_all_commands() ||
                    tl_self.held_count == TL_MAX_HELD_LOCKS))
        return NULL;
    tl_set_busy(true);
    const struct tl_call_site *site =
        tl_site_peek(tl_site_key(lock, kind), (uintptr_t)return_address);
    if (TL_LIKELY(site && !tl_hold_sample_is_due(site->tally))) {
        /* It is read with the lock held, where a cache miss would hold up others. */
        __builtin_prefetch(site->object->waiters);
        return site;
    }
    tl_set_busy(false);
    return NULL;
}

static inline bool tl_lock_finish_quickly(const volatile void *lock, enum tl_wait_kind kind,
                                          const struct tl_call_site *site, bool is_taken)
{
    if (TL_LIKELY(is_taken)) {
        bool is_awaited = tl_has_waiters(tl_object_read_waiters(site->object));
        tl_holds_push(lock, site, site->tally->origin.stack,
                      TL_UNLIKELY(is_awaited) ? tl_now_ns() : 0,
                      kind == TL_WAIT_SHARED_LOCK ? TL_HOLD_SHARED : 0);
    }
    tl_set_busy(false);
    return is_taken;
}

/* In a wrapper: whether `is_taken`, which tries the lock, was evaluated and succeeded. */
#define TL_TAKE_QUICKLY(lock, kind, is_taken)                                 \
    ({                                                                        \
        const struct tl_call_site *site_ =                                    \
            tl_lock_prepare_quickly(lock, kind, __builtin_return_address(0)); \
        site_ ? tl_lock_finish_quickly(lock, kind, site_, is_taken) : false;  \
    })

/* The slow way. Both calls yield an error number, and only 0 from the try means that it succeeded.
 */
#define TL_ACQUIRE(request, try_call, blocking_call)                   \
    ({                                                                 \
        int error_ = 0;                                                \
        if (!tl_lock_prepare(request)) {                               \
            error_ = (blocking_call);                                  \
        } else if ((try_call) == 0) {                                  \
            tl_lock_finish(request, NULL, 0);                          \
        } else {                                                       \
            struct tl_open_wait wait_ = tl_lock_wait(request);         \
            error_ = tl_lock_finish(request, &wait_, (blocking_call)); \
        }                                                              \
        error_;                                                        \
    })

/* Whether the release needs no more than tl_release_quickly(): it is the usual one, with nothing to
 * write. */
static inline bool tl_may_release_quickly(const volatile void *lock)
{
    if (TL_UNLIKELY(tl_self.is_busy || !tl_is_caught_up() || tl_self.held_count == 0))
        return false;
    const struct tl_holding *top = &tl_self.held[tl_self.held_count - 1];
    return TL_LIKELY(top->address == (uintptr_t)lock &&
                     !tl_has_waiters(tl_object_read_waiters(top->object)) &&
                     tl_self.slot->deferred_count == 0);
}

static inline void tl_release_quickly(void)
{
    tl_self.slot->held_count = --tl_self.held_count;
}
