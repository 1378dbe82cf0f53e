/*
 * Lock contention and blame. Each instant of a wait is charged to those who held the lock then, to
 * the hand-off if the lock was free, or to an unattributed rest. The three sum to the wait.
 */
#pragma once

#include <threadlane/analyzer/results.h>
#include <threadlane/analyzer/sites.h>

struct tl_lock_instance {
    const struct tl_object *object;
    int64_t acquisitions; /* TL_UNMEASURED under a time filter, and for a futex */
    uint64_t contentions;
    int64_t wait_ns, max_wait_ns;
};

struct tl_lock {
    const struct tl_family *family;
    GArray *instances;    /* struct tl_lock_instance, worst first */
    int64_t acquisitions; /* TL_UNMEASURED under a time filter, and for a futex */
    uint64_t contentions, timeouts;
    int64_t wait_ns;
    int64_t median_wait_ns, p99_wait_ns, max_wait_ns; /* TL_UNMEASURED with no wait */
    /* Of `wait_ns`, what a spare core could have run. TL_UNMEASURED without scheduler data. */
    int64_t idle_core_wait_ns;
    uint32_t max_waiters; /* at once, on one instance */
    uint64_t contended_holds;
    int64_t hold_ns;                   /* of those holds, from when somebody waited */
    int64_t mean_hold_ns, max_hold_ns; /* TL_UNMEASURED with no such hold */
    int64_t held_ns; /* of all holds, estimated from samples; TL_UNMEASURED with none */
    double ceiling;  /* the speed-up over one core at which it is never free; NAN if unknown */
    struct tl_sites waiters, holders;
    int64_t handoff_ns, unattributed_ns;
    int64_t holder_state_ns[TL_STATE_COUNT];
    int64_t handoff_state_ns[TL_STATE_COUNT]; /* by the state of the waiter nearest to running */
};

struct tl_locks {
    GArray *rows; /* struct tl_lock, by `wait_ns` and then by acquisitions */
    int64_t wait_ns;
};

const struct tl_locks *tl_locks_of(struct tl_results *results);
