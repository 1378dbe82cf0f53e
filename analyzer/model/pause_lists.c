#include "storage.h"

static struct tl_pause *pause_at(const GArray *pauses, uint32_t index)
{
    return &g_array_index(pauses, struct tl_pause, index);
}

static uint32_t count_ended(const GArray *pauses, int64_t time_ns)
{
    uint32_t index;

    TL_BISECT(index, TL_LENGTH(pauses), pause_at(pauses, index)->end_ns > time_ns);
    return index;
}

struct tl_pause tl_pauses_next(const GArray *pauses, int64_t time_ns)
{
    uint32_t index = count_ended(pauses, time_ns);

    return index < TL_LENGTH(pauses) ? *pause_at(pauses, index)
                                     : (struct tl_pause){INT64_MAX, INT64_MAX};
}

int64_t tl_pauses_last_end_ns(const GArray *pauses, int64_t time_ns)
{
    uint32_t count = count_ended(pauses, time_ns);

    return count ? pause_at(pauses, count - 1)->end_ns : INT64_MIN;
}

int64_t tl_pauses_collected_ns(const GArray *pauses, int64_t from_ns, int64_t to_ns)
{
    int64_t collected_ns = to_ns - from_ns;

    for (uint32_t i = count_ended(pauses, from_ns);
         i < TL_LENGTH(pauses) && pause_at(pauses, i)->begin_ns < to_ns; i++)
        collected_ns -=
            MIN(pause_at(pauses, i)->end_ns, to_ns) - MAX(pause_at(pauses, i)->begin_ns, from_ns);
    return collected_ns;
}

void tl_pauses_append(GArray **pauses, struct tl_pause pause)
{
    if (pause.end_ns <= pause.begin_ns)
        return;
    struct tl_pause *last = *pauses ? pause_at(*pauses, (*pauses)->len - 1) : NULL;

    if (last && pause.begin_ns <= last->end_ns) {
        last->end_ns = MAX(last->end_ns, pause.end_ns);
        return;
    }
    if (!*pauses)
        *pauses = g_array_new(false, false, sizeof pause);
    g_array_append_val(*pauses, pause);
}

/* A change in the numbers of paused and of collected threads. */
struct change {
    int64_t time_ns;
    int32_t paused, collected;
};

static void add_changes(GArray *changes, struct tl_pause stretch, int paused, int collected)
{
    struct change both[] = {{stretch.begin_ns, paused, collected},
                            {stretch.end_ns, -paused, -collected}};

    g_array_append_vals(changes, both, 2);
}

static int compare_changes(const void *a, const void *b)
{
    return TL_COMPARE(((const struct change *)a)->time_ns, ((const struct change *)b)->time_ns);
}

GArray *tl_pauses_shared_by(const GPtrArray *threads, const GArray *others)
{
    g_autoptr(GArray) changes = g_array_new(false, false, sizeof(struct change));
    GArray *shared = NULL;
    int paused = 0, collected = 0;

    for (uint32_t i = 0; i < TL_LENGTH(others); i++)
        add_changes(changes, *pause_at(others, i), 1, 0);
    for (guint i = 0; i < threads->len; i++) {
        const struct tl_thread *thread = threads->pdata[i];

        add_changes(changes, (struct tl_pause){thread->start_ns, thread->end_ns}, 0, 1);
        for (uint32_t j = 0; j < TL_LENGTH(thread->pauses); j++)
            add_changes(changes, *pause_at(thread->pauses, j), 1, -1);
    }
    g_array_sort(changes, compare_changes);
    for (guint i = 0; i + 1 < changes->len; i++) {
        const struct change *change = &g_array_index(changes, struct change, i);

        paused += change->paused;
        collected += change->collected;
        if (paused > 0 && collected == 0)
            tl_pauses_append(&shared, (struct tl_pause){change->time_ns, change[1].time_ns});
    }
    return shared;
}

enum tl_scheduler tl_model_scheduler_in(const struct tl_model *model, int64_t from_ns,
                                        int64_t to_ns)
{
    return model->run->scheduler == TL_SCHEDULER_TRACEPOINTS &&
                   tl_pauses_next(model->step_downs, from_ns).begin_ns <= to_ns
               ? TL_SCHEDULER_SWITCHES
               : model->run->scheduler;
}
