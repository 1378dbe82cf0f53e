/* What the parts of the rule for a hang share. */
#pragma once

#include <threadlane/analyzer/findings.h>

struct tl_standstill {
    int64_t start_ns, end_ns;
    GArray *stuck;      /* struct tl_stuck_thread, with only its thread and wait */
    GPtrArray *tickers; /* struct tl_thread: those that went on waking by a timer */
};

/* Whether it is for a condition, semaphore or futex, which any thread may end. */
static inline bool tl_wait_is_for_signal(const struct tl_wait *wait)
{
    return wait->kind == TL_WAIT_CONDITION || wait->kind == TL_WAIT_SEMAPHORE ||
           wait->kind == TL_WAIT_FUTEX;
}

/* Whether it ran for a notable part of that stretch. */
bool tl_thread_is_busy(const struct tl_thread *thread, int64_t from_ns, int64_t to_ns);
