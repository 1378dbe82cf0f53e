/*
 * The first state of a thread that the recorder found by attaching. /proc does not tell running
 * from runnable, but the thread's first switch does. With none, a runnable thread was running.
 */
#include "builder.h"

static void settle_first_mark(struct tl_stored_thread *thread)
{
    struct tl_mark *marks = (struct tl_mark *)thread->draft->marks->data;
    guint count = thread->draft->marks->len, next = 1;

    while (next < count && marks[next].type > TL_MARK_PREEMPT)
        next++;

    /* What is stated at the end of a pause says nothing about the time before it. */
    bool switches =
        next < count && !tl_pauses_contain(thread->base.pauses, marks[next].time_ns - 1);

    if (switches ? marks[next].type == TL_MARK_IN : marks[0].type == TL_MARK_BLOCK)
        return;
    marks[0].type = TL_MARK_IN;
    if (switches)
        marks[0].detail = marks[next].detail;
}

void tl_found_states_settle(struct tl_builder *builder)
{
    const GPtrArray *threads = builder->model->base.threads;

    for (guint i = 0; i < threads->len; i++) {
        struct tl_stored_thread *thread = threads->pdata[i];

        if (thread->draft->found && thread->draft->marks->len)
            settle_first_mark(thread);
    }
}
