#include "blocks.h"

/* A wake-up can overtake a thread that is on its way to sleep, by about this much. */
#define OVERTAKING_NS 100000

static bool is_switch(const struct tl_sched_event *event)
{
    return event->type != TL_SCHED_WAKING && event->type != TL_SCHED_REASON;
}

struct tl_block tl_block_at(const struct tl_stored_thread *thread, uint32_t index)
{
    struct tl_block block = {.out_ns = tl_sched_at(thread, index)->time_ns,
                             .in_ns = thread->base.end_ns,
                             .waking_ns = TL_UNMEASURED};

    for (uint32_t i = index + 1; i < thread->draft->sched_events->len && !block.resumed; i++) {
        const struct tl_sched_event *later = tl_sched_at(thread, i);

        if (is_switch(later)) {
            block.in_ns = later->time_ns;
            block.resumed = true;
        } else if (later->type == TL_SCHED_REASON) {
            block.reason = block.reason ? block.reason : later->detail;
        } else if (block.waking_ns == TL_UNMEASURED) {
            block.waking_ns = later->time_ns;
            block.waker = later->detail;
        }
    }
    for (uint32_t i = index; i-- > 0 && !is_switch(tl_sched_at(thread, i));) {
        const struct tl_sched_event *earlier = tl_sched_at(thread, i);

        if (earlier->type == TL_SCHED_REASON && earlier->time_ns == block.out_ns) {
            block.reason = earlier->detail;
        } else if (earlier->type == TL_SCHED_WAKING && block.waking_ns == TL_UNMEASURED &&
                   block.resumed && block.out_ns - earlier->time_ns <= OVERTAKING_NS) {
            block.waking_ns = block.out_ns;
            block.waker = earlier->detail;
        }
    }
    return block;
}

bool tl_block_next(const struct tl_stored_thread *thread, uint32_t *index, int64_t before_ns,
                   struct tl_block *block)
{
    for (; *index < thread->draft->sched_events->len &&
           tl_sched_at(thread, *index)->time_ns < before_ns;
         ++*index) {
        if (tl_sched_at(thread, *index)->type == TL_SCHED_BLOCK) {
            *block = tl_block_at(thread, (*index)++);
            return true;
        }
    }
    return false;
}

void tl_sched_advance(const struct tl_stored_thread *thread, uint32_t *index, int64_t time_ns)
{
    while (*index < thread->draft->sched_events->len &&
           tl_sched_at(thread, *index)->time_ns < time_ns)
        ++*index;
}
