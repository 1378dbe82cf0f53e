#include "window.h"

#include <glib.h>

/* What a thread had counted before the window. */
struct past {
    bool is_older, has_clocks;
    struct tl_event clocks;
    GHashTable *counters; /* int64_t by name, or NULL */
};

struct tl_window_filter {
    int64_t start_ns;
    tl_event_handler *handler;
    void *context;
    GHashTable *pasts; /* by tid, for each thread of the window, and 0 for the machine */
};

static void destroy_past(void *pointer)
{
    struct past *past = pointer;

    g_clear_pointer(&past->counters, g_hash_table_unref);
    g_free(past);
}

static void begin_past(struct tl_window_filter *filter, int32_t tid, bool is_older)
{
    g_hash_table_insert(filter->pasts, GINT_TO_POINTER(tid),
                        g_memdup2(&(struct past){.is_older = is_older}, sizeof(struct past)));
}

struct tl_window_filter *tl_window_filter_create(int64_t start_ns, tl_event_handler *handler,
                                                 void *context)
{
    struct tl_window_filter *filter = g_new(struct tl_window_filter, 1);

    *filter = (struct tl_window_filter){start_ns, handler, context,
                                        g_hash_table_new_full(NULL, NULL, NULL, destroy_past)};
    begin_past(filter, 0, true);
    return filter;
}

void tl_window_filter_destroy(struct tl_window_filter *filter)
{
    g_hash_table_unref(filter->pasts);
    g_free(filter);
}

/* A beginning or an end of 0 is unknown. Returns whether any of the stretch is left. */
static bool cut_stretch(int64_t start_ns, int64_t *begin_ns, int64_t end_ns)
{
    if (*begin_ns)
        *begin_ns = MAX(*begin_ns, start_ns);
    return !end_ns || end_ns >= start_ns;
}

static bool cut_hold(int64_t start_ns, struct tl_event *event)
{
    double whole_ns = (double)event->hold.end_ns - (double)event->hold.begin_ns;

    if (event->hold.begin_ns && event->hold.begin_ns < start_ns && event->hold.end_ns >= start_ns)
        event->hold.held_ns = (int64_t)((double)CLAMP(event->hold.held_ns, 0, INT64_MAX / 2) *
                                        (double)(event->hold.end_ns - start_ns) / whole_ns);
    return cut_stretch(start_ns, &event->hold.begin_ns, event->hold.end_ns);
}

static int64_t growth(int64_t total, int64_t earlier)
{
    return earlier >= 0 && total > earlier ? total - earlier : 0;
}

static void count_from_start(struct past *past, bool is_opening, struct tl_event *event)
{
    if (is_opening) {
        past->counters =
            past->counters ?: g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
        g_hash_table_insert(past->counters, g_strdup(event->counter.name),
                            g_memdup2(&event->counter.value, sizeof event->counter.value));
    }

    const int64_t *earlier =
        past->counters ? g_hash_table_lookup(past->counters, event->counter.name) : NULL;

    if (earlier)
        event->counter.value = growth(event->counter.value, *earlier);
}

/* Returns false where it is not known how much of the clocks' time is the window's. */
static bool clock_from_start(struct past *past, bool is_opening, struct tl_event *event)
{
    if (is_opening) {
        past->clocks = *event;
        past->has_clocks = true;
    }
    if (!past->has_clocks)
        return !past->is_older || event->cpu_clock.polled;

    const struct tl_event *first = &past->clocks;

    event->cpu_clock.cpu_ns = growth(event->cpu_clock.cpu_ns, first->cpu_clock.cpu_ns);
    event->cpu_clock.queued_ns = growth(event->cpu_clock.queued_ns, first->cpu_clock.queued_ns);
    event->cpu_clock.sleeps = growth(event->cpu_clock.sleeps, first->cpu_clock.sleeps);
    event->cpu_clock.preemptions =
        growth(event->cpu_clock.preemptions, first->cpu_clock.preemptions);
    return true;
}

/* Returns whether the event belongs to the window. */
static bool fit(int64_t start_ns, struct past *past, struct tl_event *event)
{
    switch (event->type) {
    case TL_EVENT_THREAD:
        return cut_stretch(start_ns, &event->thread.begin_ns, 0);
    case TL_EVENT_WAIT:
        return cut_stretch(start_ns, &event->wait.begin_ns, event->wait.end_ns);
    case TL_EVENT_HOLD:
        return cut_hold(start_ns, event);
    case TL_EVENT_HOLD_SAMPLE:
        return cut_stretch(start_ns, &event->hold_sample.begin_ns, event->hold_sample.end_ns);
    case TL_EVENT_TRANSFER:
        return cut_stretch(start_ns, &event->transfer.begin_ns, event->transfer.end_ns);
    case TL_EVENT_LOSS:
        return cut_stretch(start_ns, &event->loss.begin_ns, event->loss.end_ns);
    case TL_EVENT_SPAN:
        return cut_stretch(start_ns, &event->span.begin_ns, event->span.end_ns);
    case TL_EVENT_ROUND_TRIPS:
        /* The model tells a partial one by its beginning before the start. */
        return cut_stretch(start_ns - 1, &event->round_trips.begin_ns, event->round_trips.end_ns);
    case TL_EVENT_WAKE:
        return event->wake.at_ns >= start_ns;
    case TL_EVENT_COUNTER:
        if (event->counter.flags & TL_COUNTER_CUMULATIVE)
            count_from_start(past, event->time_ns == start_ns, event);
        return true;
    case TL_EVENT_CPU_CLOCK:
        return cut_stretch(start_ns, &event->cpu_clock.since_ns, 0) &&
               clock_from_start(past, event->time_ns == start_ns, event);
    default:
        return true;
    }
}

void tl_window_filter_take(const struct tl_event *event, void *context)
{
    struct tl_window_filter *filter = context;
    void *tid = GINT_TO_POINTER(event->tid);
    bool is_born = event->type == TL_EVENT_TASK_BEGIN && !event->task.preexisting;

    if (is_born || ((event->type == TL_EVENT_TASK_BEGIN || event->type == TL_EVENT_THREAD) &&
                    !g_hash_table_contains(filter->pasts, tid)))
        begin_past(filter, event->tid, event->time_ns == filter->start_ns);

    struct past *past = g_hash_table_lookup(filter->pasts, tid);
    struct tl_event fitted = *event;

    /* A thread's last counts are written after its end, which may have been before the window. */
    if (past && fit(filter->start_ns, past, &fitted))
        filter->handler(&fitted, filter->context);
}
