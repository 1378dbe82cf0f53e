/* The thread states, in the groups that analyses reason about. */
#pragma once

#include <threadlane/analyzer/model.h>

/* Going to sleep takes no more than this on a core. The rest of a wait there is spinning. */
#define TL_SLEEP_CALL_NS 20000

/* On a core, or presumed to be where no scheduler data tells. */
static inline bool tl_state_computes(enum tl_state state)
{
    return state == TL_STATE_RUNNING || state == TL_STATE_ACTIVE;
}

/* Runnable without a core. */
static inline bool tl_state_queues(enum tl_state state)
{
    return state == TL_STATE_PREEMPTED || state == TL_STATE_READY;
}

static inline bool tl_state_is_runnable(enum tl_state state)
{
    return tl_state_computes(state) || tl_state_queues(state);
}

/* Off its core until something happens. */
static inline bool tl_state_blocks(enum tl_state state)
{
    return state >= TL_STATE_LOCK && state <= TL_STATE_TRACER;
}

/* For sorting a GPtrArray of threads. */
static inline int tl_compare_thread_ends(const void *left, const void *right)
{
    return TL_COMPARE((*(const struct tl_thread *const *)left)->end_ns,
                      (*(const struct tl_thread *const *)right)->end_ns);
}

static inline bool tl_wait_is_join(const struct tl_wait *wait)
{
    return wait->kind == TL_WAIT_JOIN || wait->kind == TL_WAIT_CHILD;
}

static inline bool tl_wait_is_at_safepoint(const struct tl_wait *wait)
{
    return wait->object && wait->object->kind == TL_OBJECT_SAFEPOINT;
}

static inline bool tl_wait_is_timer(const struct tl_wait *wait)
{
    return wait->kind == TL_WAIT_SLEEP || wait->outcome == TL_OUTCOME_TIMEOUT;
}

/* A loop of calls that never sleeps. */
static inline bool tl_wait_kind_is_busy(enum tl_wait_kind kind)
{
    return kind == TL_WAIT_YIELD || kind == TL_WAIT_RETRY;
}

/* The sum of the times of one group's states. */
static inline int64_t tl_states_ns(const int64_t state_ns[TL_STATE_COUNT],
                                   bool (*in_group)(enum tl_state))
{
    int64_t sum_ns = 0;

    for (enum tl_state state = 0; state < TL_STATE_COUNT; state++)
        sum_ns += in_group(state) ? state_ns[state] : 0;
    return sum_ns;
}

/* The time that a thread spent in one group's states, within a range. */
static inline int64_t tl_thread_states_ns(const struct tl_thread *thread, int64_t from_ns,
                                          int64_t to_ns, bool (*in_group)(enum tl_state))
{
    int64_t state_ns[TL_STATE_COUNT] = {0};

    tl_thread_add_state_times(thread, from_ns, to_ns, state_ns);
    return tl_states_ns(state_ns, in_group);
}
