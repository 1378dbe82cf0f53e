/* Files the collectors' sums under their threads and stacks. */
#include "naming.h"

struct raw_sum {
    uint32_t context;
    struct tl_total sum;
};

void tl_sums_feed(struct tl_builder *builder, const struct tl_event *event)
{
    const struct tl_stored_thread *thread = tl_tasks_require(builder, event->tid, event->time_ns);

    if (!thread || (unsigned)event->sum.kind >= TL_SUM_KIND_COUNT)
        return;

    /* Bounded, so that damaged figures do not overflow when they are added up. */
    const uint64_t limit = TL_MAX_DURATION_NS;
    struct tl_context_key key = {.thread = thread->draft->serial, .stack = event->sum.stack};
    struct raw_sum raw = {tl_builder_context(builder, key)->index,
                          {.kind = event->sum.kind,
                           .count = (int64_t)MIN(event->sum.count, limit),
                           .amount = (int64_t)MIN(event->sum.amount, limit),
                           .time_ns = MAX(event->sum.time_ns, 0)}};

    if (!builder->sums)
        builder->sums = g_array_new(false, false, sizeof raw);
    g_array_append_val(builder->sums, raw);
}

static int compare_sums(const void *left, const void *right)
{
    const struct tl_total *a = left, *b = right;

    return TL_COMPARE(a->thread->index, b->thread->index);
}

void tl_sums_settle(struct tl_builder *builder)
{
    GArray *sums = builder->model->base.sums;

    for (guint i = 0; i < TL_LENGTH(builder->sums); i++) {
        struct raw_sum *raw = &g_array_index(builder->sums, struct raw_sum, i);
        const struct tl_context *context = tl_builder_context_at(builder, raw->context);

        raw->sum.thread = (const struct tl_thread *)context->thread;
        raw->sum.stack = context->stack;
        if (raw->sum.kind >= TL_SUM_ALLOCATED)
            tl_callers_pass_allocators(builder,
                                       builder->model->base.stacks->pdata[context->stack->index]);
        if (raw->sum.thread)
            g_array_append_val(sums, raw->sum);
    }
    g_array_sort(sums, compare_sums);
}
