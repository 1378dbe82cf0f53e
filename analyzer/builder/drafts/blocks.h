/* Reads a thread's scheduler events as blocks: stretches from going to sleep to running again. */
#pragma once

#include "drafts.h"

struct tl_block {
    int64_t out_ns, in_ns; /* `in_ns` is the thread's end, or its next switch of any kind */
    int64_t waking_ns;     /* TL_UNMEASURED where the kernel did not tell */
    uint32_t waker;        /* a context, or 0 */
    uint32_t reason;       /* a context, or 0 */
    bool resumed;          /* it ends with a switch */
};

/* The block that starts at an event of type TL_SCHED_BLOCK. */
struct tl_block tl_block_at(const struct tl_stored_thread *thread, uint32_t index);

/* Finds the next block from `*index` on that starts before `before_ns`, and moves past it. */
bool tl_block_next(const struct tl_stored_thread *thread, uint32_t *index, int64_t before_ns,
                   struct tl_block *block);

/* Moves `*index` forward to the first event that is not before `time_ns`. */
void tl_sched_advance(const struct tl_stored_thread *thread, uint32_t *index, int64_t time_ns);

static inline const struct tl_sched_event *tl_sched_at(const struct tl_stored_thread *thread,
                                                       uint32_t index)
{
    return &TL_ROW(thread->draft->sched_events, struct tl_sched_event, index);
}
