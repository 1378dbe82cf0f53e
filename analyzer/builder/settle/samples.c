/* Files the samples, and the positions that complete them, under their threads. */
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

    bool is_position = event->type == TL_EVENT_POSITION;
    GArray **list = is_position ? &builder->positions : &builder->samples;
    struct tl_context_key key = {.thread = thread->draft->serial,
                                 .stack =
                                     is_position ? event->position.stack : event->sample.stack};
    struct raw_sample sample = {is_position ? event->position.at_ns : event->time_ns,
                                tl_builder_context(builder, key)->index};

    if (!*list)
        *list = g_array_new(false, false, sizeof sample);
    g_array_append_val(*list, sample);
}

int tl_samples_compare(const void *left, const void *right)
{
    const struct tl_sample *a = left, *b = right;

    return TL_COMPARE(a->thread->index, b->thread->index) ?: TL_COMPARE(a->time_ns, b->time_ns);
}

static void settle_list(struct tl_builder *builder, const GArray *filed, GArray *settled)
{
    struct tl_model *model = &builder->model->base;

    for (guint i = 0; i < TL_LENGTH(filed); i++) {
        const struct raw_sample *raw = &g_array_index(filed, struct raw_sample, i);
        const struct tl_context *context = tl_builder_context_at(builder, raw->context);
        struct tl_sample sample = {tl_builder_instant(builder, raw->time_ns),
                                   (const struct tl_thread *)context->thread,
                                   .stack = context->stack};

        if (sample.thread && sample.time_ns >= 0 && sample.time_ns < model->duration_ns &&
            !tl_pauses_contain(sample.thread->pauses, sample.time_ns))
            g_array_append_val(settled, sample);
    }
    g_array_sort(settled, tl_samples_compare);
}

void tl_samples_settle(struct tl_builder *builder)
{
    g_autoptr(GArray) positions = g_array_new(false, false, sizeof(struct tl_sample));

    settle_list(builder, builder->samples, builder->model->base.samples);
    settle_list(builder, builder->positions, positions);
    tl_positions_apply(builder, positions);
}
