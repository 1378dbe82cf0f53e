#include <threadlane/analyzer/threads.h>

#include "analyzer/model/layout.h"

static struct tl_thread_times times_of(const struct tl_selection *selection,
                                       const struct tl_thread *thread)
{
    struct tl_thread_times times = {.thread = thread,
                                    .start_ns = MAX(thread->start_ns, selection->from_ns),
                                    .end_ns = MIN(thread->end_ns, selection->to_ns)};
    struct tl_segment_cursor cursor = tl_segments_in(thread, times.start_ns, times.end_ns);

    for (struct tl_segment segment; tl_segment_next(&cursor, &segment);) {
        times.state_ns[segment.state] += segment.end_ns - segment.start_ns;
        times.context_switches += segment.switched_out;
        times.migrations += segment.migrated;
    }
    if (!tl_run_saw_switches(selection->model->run))
        times.context_switches = times.migrations = TL_UNMEASURED;
    return times;
}

static void *analyze(struct tl_results *results)
{
    const GPtrArray *chosen = results->selection->threads;
    struct tl_threads *threads = g_new0(struct tl_threads, 1);

    threads->rows = g_array_sized_new(false, false, sizeof(struct tl_thread_times), chosen->len);
    for (guint i = 0; i < chosen->len; i++) {
        struct tl_thread_times times = times_of(results->selection, chosen->pdata[i]);

        for (int state = 0; state < TL_STATE_COUNT; state++)
            threads->state_ns[state] += times.state_ns[state];
        threads->total_ns += times.end_ns - times.start_ns - times.state_ns[TL_STATE_PAUSED];
        g_array_append_val(threads->rows, times);
    }
    return threads;
}

static const struct tl_data_layout times_layout =
    TL_LAYOUT(tl_thread_times, TL_MEMBER(LINK, tl_thread_times, thread));
static const struct tl_data_layout layout =
    TL_LAYOUT(tl_threads, TL_MEMBER(ARRAY, tl_threads, rows, &times_layout));

const struct tl_threads *tl_threads_of(struct tl_results *results)
{
    static const struct tl_stored_analysis analysis = {"threads", analyze, .layout = &layout};

    return tl_results_get_stored(results, &analysis);
}

bool tl_state_is_measured(const struct tl_run *run, enum tl_state state)
{
    bool scheduled = run->scheduler != TL_SCHEDULER_NONE;

    switch (state) {
    case TL_STATE_RUNNING:
    case TL_STATE_PREEMPTED:
    case TL_STATE_READY:
    case TL_STATE_MEMORY:
    case TL_STATE_BLOCKED:
        return scheduled;
    case TL_STATE_ACTIVE:
        return !scheduled;
    case TL_STATE_LOCK:
        return run->contention;
    case TL_STATE_WAIT:
    case TL_STATE_IO:
    case TL_STATE_POLL:
    case TL_STATE_SLEEP:
        return run->contention || scheduled;
    default:
        return true;
    }
}
