/* Makes each thread's waits one ordered list without overlaps, from the wrappers and the kernel. */
#include "analyzer/builder/estimate/estimate.h"
#include "settle.h"

static int compare_waits(const void *a, const void *b)
{
    return TL_COMPARE(((const struct tl_stored_wait *)a)->begin_ns,
                      ((const struct tl_stored_wait *)b)->begin_ns);
}

static bool is_unfinished(const struct tl_builder *builder, const struct tl_stored_wait *wait)
{
    return tl_builder_context_at(builder, wait->context)->key.flags == TL_OUTCOME_UNFINISHED;
}

/* Whether `wait` follows `last` in the list. Either may be changed so that they do not overlap. */
static bool reconcile(const struct tl_builder *builder, struct tl_stored_wait *last,
                      struct tl_stored_wait *wait)
{
    bool last_open = is_unfinished(builder, last), open = is_unfinished(builder, wait);

    if (wait->end_ns < last->begin_ns)
        return false;
    wait->begin_ns = MAX(wait->begin_ns, last->begin_ns);
    if (wait->begin_ns == last->begin_ns && (last_open || open || last->end_ns > last->begin_ns)) {
        if (last_open == open ? wait->end_ns > last->end_ns : last_open)
            *last = *wait;
        return false;
    }
    if (wait->begin_ns >= last->end_ns)
        return true;
    if (last_open) {
        last->end_ns = wait->begin_ns;
        return true;
    }
    /* A call inside a wait, such as a signal handler's, belongs to that wait. */
    wait->begin_ns = last->end_ns;
    return wait->end_ns > last->end_ns;
}

static void order_waits(const struct tl_builder *builder, struct tl_stored_thread *thread)
{
    const struct tl_thread *life = &thread->base;
    guint kept = 0;

    for (guint i = 0; i < thread->waits->len; i++) {
        struct tl_stored_wait *wait = tl_stored_wait_at(thread, i);
        int64_t begin_ns = tl_builder_instant(builder, wait->begin_ns);
        int64_t end_ns = tl_builder_instant(builder, wait->end_ns);

        wait->begin_ns = begin_ns = CLAMP(begin_ns, life->start_ns, life->end_ns);
        wait->end_ns = CLAMP(end_ns, begin_ns, life->end_ns);
    }
    tl_rows_sort(thread->waits, compare_waits);
    for (guint i = 0; i < thread->waits->len; i++) {
        struct tl_stored_wait wait = *tl_stored_wait_at(thread, i);

        if (wait.begin_ns == builder->cut_at_ns && wait.end_ns == builder->cut_at_ns)
            continue;
        if (!kept || reconcile(builder, tl_stored_wait_at(thread, kept - 1), &wait))
            *tl_stored_wait_at(thread, kept++) = wait;
    }
    tl_rows_resize(thread->waits, kept);
}

/* From the back, and in place. */
void tl_waits_insert(struct tl_stored_thread *thread, const struct tl_rows *added)
{
    guint old = thread->waits->len, left = added->len;

    tl_rows_resize(thread->waits, old + left);
    while (left) {
        const struct tl_stored_wait *wait = &TL_ROW(added, struct tl_stored_wait, left - 1);
        struct tl_stored_wait *place = tl_stored_wait_at(thread, old + left - 1);

        if (old && tl_stored_wait_at(thread, old - 1)->begin_ns > wait->begin_ns) {
            *place = *tl_stored_wait_at(thread, --old);
        } else {
            *place = *wait;
            left--;
        }
    }
}

/* A block outside all wrapped calls is a wait if the kernel told its reason or its waker. */
static void add_kernel_waits(struct tl_builder *builder, struct tl_stored_thread *thread)
{
    g_autoptr(tl_rows) added = tl_rows_create(sizeof(struct tl_stored_wait));
    uint32_t sched_event = 0, next = 0;

    for (struct tl_block block; tl_block_next(thread, &sched_event, thread->base.end_ns, &block);) {
        while (next < thread->waits->len && tl_stored_wait_at(thread, next)->end_ns <= block.out_ns)
            next++;
        int64_t free_until_ns = next < thread->waits->len
                                    ? tl_stored_wait_at(thread, next)->begin_ns
                                    : thread->base.end_ns;
        struct tl_stored_wait wait = {.begin_ns = block.out_ns,
                                      .end_ns = MIN(block.in_ns, free_until_ns),
                                      .context = block.reason};
        bool is_exit = !block.resumed && thread->draft->ended && block.in_ns - block.out_ns <= 1;

        if (wait.end_ns <= wait.begin_ns || !(block.reason || block.waker) || is_exit)
            continue;
        if (!block.resumed) {
            struct tl_context_key key = tl_builder_context_at(builder, block.reason)->key;

            key.flags = TL_OUTCOME_UNFINISHED;
            wait.context = tl_builder_context(builder, key)->index;
        }
        tl_rows_append(added, &wait, 1);
    }
    tl_waits_insert(thread, added);
}

void tl_waits_settle(struct tl_builder *builder)
{
    GPtrArray *threads = builder->model->base.threads;

    for (guint i = 0; i < threads->len; i++) {
        order_waits(builder, threads->pdata[i]);
        if (builder->model->base.run->scheduler == TL_SCHEDULER_CLOCKS)
            tl_readings_add_blocks(builder, threads->pdata[i]);
        add_kernel_waits(builder, threads->pdata[i]);
    }
}
