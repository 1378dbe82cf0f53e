/* Files the samples under their threads. */
#include "settle.h"

struct TL_PACKED(2) raw_sample {
    int64_t time_ns : 48;
    uint32_t context;
};

void tl_samples_feed(struct tl_builder *builder, const struct tl_event *event)
{
    const struct tl_stored_thread *thread = tl_tasks_require(builder, event->tid, event->time_ns);

    if (!thread)
        return;

    struct tl_context_key key = {.thread = thread->draft->serial, .stack = event->sample.stack};
    struct raw_sample sample = {event->time_ns, tl_builder_context(builder, key)->index};

    if (!builder->samples)
        builder->samples = g_array_new(false, false, sizeof sample);
    g_array_append_val(builder->samples, sample);
}

static int compare_samples(const void *left, const void *right)
{
    const struct tl_sample *a = left, *b = right;

    return TL_COMPARE(a->thread->index, b->thread->index) ?: TL_COMPARE(a->time_ns, b->time_ns);
}

void tl_samples_settle(struct tl_builder *builder)
{
    struct tl_model *model = &builder->model->base;

    for (guint i = 0; i < TL_LENGTH(builder->samples); i++) {
        const struct raw_sample *raw = &g_array_index(builder->samples, struct raw_sample, i);
        const struct tl_context *context = tl_builder_context_at(builder, raw->context);
        struct tl_sample sample = {tl_builder_instant(builder, raw->time_ns),
                                   (const struct tl_thread *)context->thread,
                                   .stack = context->stack};

        if (sample.thread && sample.time_ns >= 0 && sample.time_ns < model->duration_ns &&
            !tl_pauses_contain(sample.thread->pauses, sample.time_ns))
            g_array_append_val(model->samples, sample);
    }
    g_array_sort(model->samples, compare_samples);
}
