/* The stretches in which the recorder had the scheduler's tracepoints off. */
#include "settle.h"

void tl_step_downs_feed(struct tl_builder *builder, const struct tl_event *event)
{
    GArray **stretches = &builder->model->base.step_downs;
    struct tl_pause *last =
        *stretches ? &g_array_index(*stretches, struct tl_pause, (*stretches)->len - 1) : NULL;

    if (event->step.down)
        tl_pauses_append(stretches, (struct tl_pause){event->time_ns, INT64_MAX});
    else if (last && last->end_ns == INT64_MAX)
        last->end_ns = event->time_ns;
}

void tl_step_downs_settle(struct tl_builder *builder)
{
    struct tl_model *model = &builder->model->base;
    g_autoptr(GArray) raw = g_steal_pointer(&model->step_downs);

    for (guint i = 0; i < TL_LENGTH(raw); i++) {
        struct tl_pause stretch = g_array_index(raw, struct tl_pause, i);

        tl_pauses_append(&model->step_downs,
                         (struct tl_pause){tl_builder_clamped(builder, stretch.begin_ns),
                                           stretch.end_ns == INT64_MAX
                                               ? model->duration_ns
                                               : tl_builder_clamped(builder, stretch.end_ns)});
    }
}
