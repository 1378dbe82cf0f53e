/* The core time that the program was allowed and did not use, as a running total over slots. */
#include "states.h"

#define MAX_SLOTS (1 << 18)

/* As differences from slot to slot, so that a long stretch costs no more than a short one. */
static void add_use(int64_t from_ns, int64_t to_ns, double cores, int64_t slot_ns, double *used_ns)
{
    int64_t first = from_ns / slot_ns, last = to_ns / slot_ns;
    int64_t into_first_ns = from_ns - first * slot_ns, into_last_ns = to_ns - last * slot_ns;

    used_ns[first] += cores * (double)(slot_ns - into_first_ns);
    used_ns[first + 1] += cores * (double)into_first_ns;
    used_ns[last] -= cores * (double)(slot_ns - into_last_ns);
    used_ns[last + 1] -= cores * (double)into_last_ns;
}

static void add_running_time(const struct tl_thread *thread, int64_t slot_ns, double *used_ns)
{
    for (uint32_t i = 0; i < thread->segment_count; i++) {
        struct tl_segment segment = tl_thread_segment(thread, i);

        /*
         * A preempted thread has first claim on a core, so cores that other programs took from it
         * are not spare. What is unknown may have been running.
         */
        if (segment.state != TL_STATE_RUNNING && segment.state != TL_STATE_PREEMPTED &&
            segment.state != TL_STATE_UNKNOWN)
            continue;
        if (segment.state == TL_STATE_UNKNOWN && segment.cpu < 0)
            continue;
        add_use(segment.start_ns, segment.end_ns, 1, slot_ns, used_ns);
    }
}

void tl_spare_cores_measure(struct tl_builder *builder)
{
    struct tl_stored_model *stored = builder->model;
    const struct tl_model *model = &stored->base;

    if (model->run->scheduler == TL_SCHEDULER_NONE)
        return;
    stored->slot_ns = model->duration_ns / MAX_SLOTS + 1;
    guint slots = (guint)(model->duration_ns / stored->slot_ns) + 1;
    double capacity = tl_run_capacity(model->run), used_ns = 0, total_ns = 0;

    stored->spare_before_ns = g_array_new(false, true, sizeof(double));
    g_array_set_size(stored->spare_before_ns, slots + 1);
    double *values = (double *)stored->spare_before_ns->data;

    for (guint i = 0; i < model->threads->len; i++)
        add_running_time(model->threads->pdata[i], stored->slot_ns, values);
    for (guint i = 0; i < TL_LENGTH(model->pauses); i++) {
        const struct tl_pause *pause = &g_array_index(model->pauses, struct tl_pause, i);

        add_use(pause->begin_ns, pause->end_ns, capacity, stored->slot_ns, values);
    }
    for (guint slot = 0; slot <= slots; slot++) {
        used_ns += values[slot];
        values[slot] = total_ns;
        total_ns += MAX(capacity * (double)stored->slot_ns - used_ns, 0);
    }
}
