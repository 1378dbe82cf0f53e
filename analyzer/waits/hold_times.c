#include "hold_times.h"

#include <math.h>

#include <threadlane/analyzer/locks.h>

#include "analyzer/common/activity.h"
#include "analyzer/model/rows.h"

/* Nothing shorter can have been off its core. */
#define LEAST_SWITCH_NS 1000

struct total {
    bool sampled;
    double held_ns;
    double exclusive_ns, blocked_ns; /* net */
};

struct tl_net_time tl_net_time_of(const struct tl_thread *thread, int64_t from_ns, int64_t to_ns)
{
    struct tl_net_time net = {.ns = to_ns - from_ns};

    if (net.ns < LEAST_SWITCH_NS)
        return net;

    struct tl_segment_cursor cursor = tl_segments_in(thread, from_ns, to_ns);

    for (struct tl_segment segment; tl_segment_next(&cursor, &segment);) {
        int64_t length_ns = segment.end_ns - segment.start_ns;

        if (tl_state_queues(segment.state) || segment.state == TL_STATE_TRACER ||
            segment.state == TL_STATE_PAUSED)
            net.ns -= length_ns;
        else if (tl_state_blocks(segment.state))
            net.blocked_ns += length_ns;
    }
    return net;
}

double tl_hold_sample_total_ns(const struct tl_hold_sample *sample, int64_t each_ns)
{
    return MIN((double)sample->count * (double)each_ns,
               (double)(sample->end_ns - sample->since_ns));
}

double tl_hold_sample_share(const struct tl_hold_sample *sample, int64_t from_ns, int64_t to_ns)
{
    int64_t since_ns = sample->count > 1 ? sample->since_ns : sample->begin_ns;
    int64_t inside_ns = MIN(sample->end_ns, to_ns) - MAX(since_ns, from_ns);

    if (sample->end_ns == since_ns)
        return inside_ns >= 0;
    return (double)MAX(inside_ns, 0) / (double)(sample->end_ns - since_ns);
}

int64_t tl_thread_work_ns(const struct tl_thread *thread, int64_t from_ns, int64_t to_ns)
{
    struct tl_segment_cursor cursor = tl_segments_in(thread, from_ns, to_ns);
    uint32_t next = tl_thread_find_wait(thread, from_ns);
    struct tl_wait wait = {.end_ns = INT64_MIN};
    int64_t work_ns = 0;

    for (struct tl_segment segment; tl_segment_next(&cursor, &segment);) {
        if (!tl_state_computes(segment.state))
            continue;
        work_ns += segment.end_ns - segment.start_ns;
        for (;; tl_thread_read_wait(thread, next++, &wait)) {
            enum tl_state state = tl_wait_kind_state(wait.kind);

            if (wait.end_ns > segment.start_ns &&
                (state == TL_STATE_LOCK || state == TL_STATE_WAIT))
                work_ns -=
                    MAX(MIN(wait.end_ns, segment.end_ns) - MAX(wait.begin_ns, segment.start_ns), 0);
            if (wait.end_ns > segment.end_ns || next == thread->wait_count)
                break;
        }
    }
    return work_ns;
}

static void add_sample(const struct tl_selection *selection, const struct tl_hold_sample *sample,
                       struct total *total)
{
    double share = tl_hold_sample_share(sample, selection->from_ns, selection->to_ns);

    if (share == 0 || !selection->has_thread[sample->thread->index] ||
        !tl_selection_admits(selection, sample->object, sample->stack))
        return;

    struct tl_net_time net = tl_net_time_of(sample->thread, sample->begin_ns, sample->end_ns);
    double net_ns = share * tl_hold_sample_total_ns(sample, net.ns);

    total->sampled = true;
    /* That this one lost its core says little about the others. */
    total->held_ns += net_ns + share * (double)(sample->end_ns - sample->begin_ns - net.ns);
    if (sample->shared || net.ns == 0)
        return;
    total->exclusive_ns += net_ns;
    total->blocked_ns += net_ns * (double)net.blocked_ns / (double)net.ns;
}

static void finish_lock(struct tl_lock *lock, const struct total *totals, double work_ns)
{
    const GPtrArray *objects = lock->family->objects;
    struct total sum = {0};
    double busiest_ns = 0;

    for (guint i = 0; i < objects->len; i++) {
        const struct total *total = &totals[((const struct tl_object *)objects->pdata[i])->index];

        sum.sampled |= total->sampled;
        sum.held_ns += total->held_ns;
        sum.blocked_ns += total->blocked_ns;
        busiest_ns = MAX(busiest_ns, total->exclusive_ns);
    }
    lock->held_ns = sum.sampled ? MAX(llround(sum.held_ns), lock->hold_ns) : TL_UNMEASURED;
    lock->ceiling = busiest_ns >= 1 ? MAX((work_ns + sum.blocked_ns) / busiest_ns, 1) : NAN;
}

void tl_hold_times_estimate(const struct tl_selection *selection, GArray *locks)
{
    const struct tl_model *model = selection->model;
    g_autofree struct total *totals = g_new0(struct total, model->objects->len + 1);
    double work_ns = 0;

    for (guint i = 0; i < model->hold_samples->len; i++) {
        const struct tl_hold_sample *sample =
            &TL_ROW(model->hold_samples, struct tl_hold_sample, i);

        add_sample(selection, sample, &totals[sample->object->index]);
    }
    for (guint i = 0; i < selection->threads->len && model->hold_samples->len; i++)
        work_ns += (double)tl_thread_work_ns(selection->threads->pdata[i], selection->from_ns,
                                             selection->to_ns);
    for (guint i = 0; i < locks->len; i++)
        finish_lock(&g_array_index(locks, struct tl_lock, i), totals, work_ns);
}
