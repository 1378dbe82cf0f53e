#include "timeline.h"

#include <math.h>

#include <threadlane/analyzer/predict.h>

/* By thread: where its last segment is, so that the next can be joined to it. */
struct lanes {
    const struct tl_model *model;
    GArray *segments;
    guint *last; /* one more than its index */
};

static void add(struct lanes *lanes, uint32_t thread, double from_ns, double to_ns,
                enum tl_state state)
{
    struct tl_predicted_segment segment = {llround(from_ns), llround(to_ns),
                                           lanes->model->threads->pdata[thread], state};
    struct tl_predicted_segment *last =
        lanes->last[thread]
            ? &g_array_index(lanes->segments, struct tl_predicted_segment, lanes->last[thread] - 1)
            : NULL;

    if (last)
        segment.start_ns = MAX(segment.start_ns, last->end_ns);
    if (segment.start_ns >= segment.end_ns)
        return;
    if (last && last->state == state && last->end_ns == segment.start_ns)
        last->end_ns = segment.end_ns;
    else
        lanes->last[thread] = g_array_append_val(lanes->segments, segment)->len;
}

static void add_interval(struct lanes *lanes, const struct tl_slice *slice,
                         const struct tl_interval *interval, double origin_ns)
{
    const struct tl_action *action = interval->action;
    uint32_t thread =
        g_array_index(slice->workload->scripts, struct tl_script, interval->script).thread;
    double from_ns = origin_ns + slice->weight * interval->begin_ns,
           to_ns = origin_ns + slice->weight * interval->end_ns;
    double ran_until_ns = MIN(from_ns + slice->weight * interval->core_ns, to_ns);

    if (interval->core_ns > 0) {
        add(lanes, thread, from_ns, ran_until_ns, TL_STATE_RUNNING);
        add(lanes, thread, ran_until_ns, to_ns, TL_STATE_PREEMPTED);
    } else if (action->kind == TL_ACTION_DELAY) {
        /*
         * A delay in the state `paused` only places the start of a thread with no creator, and is
         * not drawn.
         */
        if (action->subject != TL_STATE_PAUSED)
            add(lanes, thread, from_ns, to_ns, action->subject);
    } else if (action->kind != TL_ACTION_AWAIT) {
        add(lanes, thread, from_ns, to_ns, TL_STATE_LOCK);
    } else if (action->family != TL_NONE) {
        /*
         * An AWAIT with no family is for the thread's own start or its loop's end, and is not
         * drawn.
         */
        add(lanes, thread, from_ns, to_ns, TL_STATE_WAIT);
    }
}

static int compare_segments(const void *left, const void *right)
{
    const struct tl_predicted_segment *a = left, *b = right;

    return TL_COMPARE(a->thread->index, b->thread->index) ?: TL_COMPARE(a->start_ns, b->start_ns);
}

GArray *tl_timeline_replay(const struct tl_replay *replay, const struct tl_terms *terms)
{
    const struct tl_model *model = replay->population->model;
    g_autofree guint *last = g_new0(guint, model->threads->len);
    g_autoptr(GArray) intervals = g_array_new(false, false, sizeof(struct tl_interval));
    struct lanes lanes = {model, g_array_new(false, false, sizeof(struct tl_predicted_segment)),
                          last};
    double origin_ns = 0;

    for (guint i = 0; i < replay->slices->len; i++) {
        const struct tl_slice *slice = &g_array_index(replay->slices, struct tl_slice, i);

        g_array_set_size(intervals, 0);

        double length_ns =
            tl_engine_run(slice->workload, terms, &(struct tl_notes){.intervals = intervals});

        for (guint j = 0; j < intervals->len; j++)
            add_interval(&lanes, slice, &g_array_index(intervals, struct tl_interval, j),
                         origin_ns);
        origin_ns += slice->weight * (length_ns + slice->idle_ns);
    }
    g_array_sort(lanes.segments, compare_segments);
    return lanes.segments;
}
