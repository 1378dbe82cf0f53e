#include "blocks.h"

/* A wake-up can overtake a thread that is on its way to sleep, by about this much. */
#define OVERTAKING_NS 100000

static bool is_switch(const struct tl_mark *mark)
{
    return mark->type != TL_MARK_WAKING && mark->type != TL_MARK_REASON;
}

struct tl_block tl_block_at(const struct tl_stored_thread *thread, uint32_t mark)
{
    struct tl_block block = {.out_ns = tl_mark_at(thread, mark)->time_ns,
                             .in_ns = thread->base.end_ns,
                             .waking_ns = TL_UNMEASURED};

    for (uint32_t i = mark + 1; i < thread->draft->marks->len && !block.resumed; i++) {
        const struct tl_mark *later = tl_mark_at(thread, i);

        if (is_switch(later)) {
            block.in_ns = later->time_ns;
            block.resumed = true;
        } else if (later->type == TL_MARK_REASON) {
            block.reason = block.reason ? block.reason : later->detail;
        } else if (block.waking_ns == TL_UNMEASURED) {
            block.waking_ns = later->time_ns;
            block.waker = later->detail;
        }
    }
    for (uint32_t i = mark; i-- > 0 && !is_switch(tl_mark_at(thread, i));) {
        const struct tl_mark *earlier = tl_mark_at(thread, i);

        if (earlier->type == TL_MARK_REASON && earlier->time_ns == block.out_ns) {
            block.reason = earlier->detail;
        } else if (earlier->type == TL_MARK_WAKING && block.waking_ns == TL_UNMEASURED &&
                   block.resumed && block.out_ns - earlier->time_ns <= OVERTAKING_NS) {
            block.waking_ns = block.out_ns;
            block.waker = earlier->detail;
        }
    }
    return block;
}

bool tl_block_next(const struct tl_stored_thread *thread, uint32_t *mark, int64_t before_ns,
                   struct tl_block *block)
{
    for (; *mark < thread->draft->marks->len && tl_mark_at(thread, *mark)->time_ns < before_ns;
         ++*mark) {
        if (tl_mark_at(thread, *mark)->type == TL_MARK_BLOCK) {
            *block = tl_block_at(thread, (*mark)++);
            return true;
        }
    }
    return false;
}

void tl_marks_advance(const struct tl_stored_thread *thread, uint32_t *mark, int64_t time_ns)
{
    while (*mark < thread->draft->marks->len && tl_mark_at(thread, *mark)->time_ns < time_ns)
        ++*mark;
}
