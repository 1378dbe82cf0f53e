/*
 * The first state of a thread that the recorder found by attaching. /proc does not tell running
 * from runnable, but the thread's first switch does. With none, a runnable thread was running.
 */
#include "settle.h"

static void settle_first_sched_event(struct tl_stored_thread *thread)
{
    struct tl_sched_event *sched_events =
        (struct tl_sched_event *)thread->draft->sched_events->data;
    guint count = thread->draft->sched_events->len, next = 1;

    while (next < count && sched_events[next].type > TL_SCHED_PREEMPT)
        next++;

    /* What is stated at the end of a pause says nothing about the time before it. */
    bool switches =
        next < count && !tl_pauses_contain(thread->base.pauses, sched_events[next].time_ns - 1);

    if (switches ? sched_events[next].type == TL_SCHED_IN : sched_events[0].type == TL_SCHED_BLOCK)
        return;
    sched_events[0].type = TL_SCHED_IN;
    if (switches)
        sched_events[0].detail = sched_events[next].detail;
}

void tl_found_states_settle(struct tl_builder *builder)
{
    const GPtrArray *threads = builder->model->base.threads;

    for (guint i = 0; i < threads->len; i++) {
        struct tl_stored_thread *thread = threads->pdata[i];

        if (thread->draft->found && thread->draft->sched_events->len)
            settle_first_sched_event(thread);
    }
}
