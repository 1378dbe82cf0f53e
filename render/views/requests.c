#include "cells.h"
#include "views.h"

#include <threadlane/analyzer/requests.h>
#include <threadlane/analyzer/units.h>

static const struct tl_column slowest_columns[] = {
    {"start_ns", "Start", TL_INSTANT},
    TL_TIME_OF_DAY_COLUMN,
    {"end_ns", "End", TL_INSTANT, TL_DATA_ONLY},
    {"latency_ns", "Latency", TL_DURATION},
    {"thread_id", "Thread ID", TL_ID, TL_DATA_ONLY},
    {"tid", "TID", TL_ID},
    {"whole", "Whole", TL_BOOLEAN, TL_DATA_ONLY},
    {"doing", "Its thread was", TL_TEXT, TL_PEOPLE_ONLY},
    {"states", "States", TL_RECORD, TL_DATA_ONLY, .columns = tl_state_columns},
    {"cause", "Cause", TL_TEXT, TL_PROSE},
    {"root", "Root", TL_TEXT, TL_DATA_ONLY},
    {"root_tid", "Root's TID", TL_ID, TL_DATA_ONLY},
    {"lock", "Lock", TL_TEXT, TL_DATA_ONLY},
    {"function", "Function", TL_TEXT, TL_DATA_ONLY},
    {"file", "File", TL_TEXT, TL_DATA_ONLY},
    {"line", "Line", TL_ID, TL_DATA_ONLY},
    {"stack", "Stack", TL_STACK, TL_DATA_ONLY},
    {0},
};

static const struct tl_column columns[] = {
    {"name", "Requests", TL_TEXT},
    {"source", "Source", TL_TEXT, TL_DATA_ONLY},
    {"count", "Count", TL_COUNT},
    {"round_trips", "Round trips", TL_COUNT, TL_DATA_ONLY},
    {"p50_ns", "p50", TL_DURATION},
    {"p90_ns", "p90", TL_DURATION},
    {"p99_ns", "p99", TL_DURATION},
    {"max_ns", "Longest", TL_DURATION},
    {"note", "Note", TL_TEXT, TL_PROSE | TL_SPARSE},
    {"message", "Slow against typical", TL_TEXT, TL_PROSE},
    {"slow_states", "Slow", TL_RECORD, TL_DATA_ONLY, .columns = tl_state_columns},
    {"typical_states", "Typical", TL_RECORD, TL_DATA_ONLY, .columns = tl_state_columns},
    {"slowest", "Slowest", TL_LIST, .columns = slowest_columns},
    {0},
};

static const struct tl_family *lock_of(const struct tl_cause *cause)
{
    const struct tl_wait *first = cause->link_count ? &cause->links[0].wait : &cause->wait;

    return first->object && first->object->family->class == TL_FAMILY_LOCK ? first->object->family
                                                                           : NULL;
}

static void add_slow(struct tl_table *table, const struct tl_run *run,
                     const struct tl_selected_request *request, const struct tl_cause *cause)
{
    struct tl_segment_cursor cursor =
        tl_segments_in(request->thread, request->begin_ns, request->end_ns);
    int64_t state_ns[TL_STATE_COUNT] = {0};
    bool has_states = tl_request_has_states(request);
    bool is_whole = !(request->flags & TL_TRIP_PARTIAL);
    g_autofree char *words = tl_cause_describe(cause);
    const struct tl_frame *place = cause->place;

    for (struct tl_segment segment; tl_segment_next(&cursor, &segment);)
        state_ns[segment.state] += segment.end_ns - segment.start_ns;
    words[0] = g_ascii_toupper(words[0]);
    TL_TABLE_ADD(
        table, tl_integer(request->begin_ns), tl_time_of_day_cell(table, run, request->begin_ns),
        tl_integer(request->end_ns), tl_integer(tl_request_ns(request)),
        tl_integer(request->thread->index), tl_integer(request->thread->tid), tl_integer(is_whole),
        has_states
            ? tl_doing_cell(table, state_ns)
            : tl_text(request->flags & TL_TRIP_HANDED_OVER ? "(handed over)" : "(set aside)"),
        has_states ? tl_states_cell(run, state_ns) : tl_absent(),
        tl_table_printf(table, "%s.%s", words, is_whole ? "" : " Only a part of it was recorded."),
        tl_text(tl_root_name(cause->root)), tl_integer(cause->thread->tid),
        tl_text(lock_of(cause) ? lock_of(cause)->name : NULL),
        tl_text(place ? place->function : NULL), tl_text(place ? place->file : NULL),
        place && place->line ? tl_integer(place->line) : tl_absent(), tl_frames(cause->stack));
}

static struct tl_cell slowest_cell(const struct tl_run *run, const struct tl_service *service,
                                   const struct tl_contrast *contrast)
{
    struct tl_table *table = tl_table_create(slowest_columns);

    for (guint i = 0; i < service->slowest->len; i++)
        add_slow(table, run, &g_array_index(service->slowest, struct tl_selected_request, i),
                 &contrast->causes[i]);
    return tl_nested(table);
}

static struct tl_cell group_cell(const struct tl_run *run, const struct tl_request_group *group)
{
    return group->count ? tl_states_cell(run, group->state_ns) : tl_absent();
}

static struct tl_cell note_cell(struct tl_table *table, const struct tl_service *service)
{
    struct tl_figure trips = tl_figure_plural(service->round_trips, "round trip");

    if (service->doubt)
        return tl_table_printf(table, "No count or percentiles for its %s: %s.", trips.text,
                               service->doubt);
    if (service->count == TL_UNMEASURED)
        return tl_table_printf(table,
                               "No count, since events were lost. The other figures are of the %s "
                               "that were recorded.",
                               tl_figure_count(service->round_trips).text);
    return tl_absent();
}

static struct tl_table *build(struct tl_results *results)
{
    const struct tl_run *run = results->model->run;
    const GPtrArray *services = tl_services_of(results);
    struct tl_table *table = services->len ? tl_table_create(columns) : NULL;

    for (guint i = 0; i < services->len; i++) {
        const struct tl_service *service = services->pdata[i];
        const struct tl_contrast *contrast =
            &g_array_index(tl_contrasts_of(results), struct tl_contrast, i);

        TL_TABLE_ADD(table, tl_text(service->name), tl_text(service->listener ? "socket" : "span"),
                     tl_integer(service->count), tl_integer(service->round_trips),
                     tl_integer(service->p50.ns), tl_integer(service->p90.ns),
                     tl_integer(service->p99.ns), tl_integer(service->max_ns),
                     note_cell(table, service), tl_text(contrast->message),
                     group_cell(run, &contrast->slow), group_cell(run, &contrast->typical),
                     slowest_cell(run, service, contrast));
    }
    return table;
}

/* Spans have a summary of their own. */
static void summarize(struct tl_page *page, struct tl_results *results)
{
    const GPtrArray *services = tl_services_of(results);

    if (!services->len || !((const struct tl_service *)services->pdata[0])->listener)
        return;

    g_autoptr(tl_table) table = build(results);

    tl_page_heading(page, "Requests");
    tl_summarize_table(page, table,
                       (const char *const[]){"name", "count", "p50_ns", "p90_ns", "p99_ns",
                                             "max_ns", "note", "message", NULL});
}

const struct tl_view tl_requests_view = {
    .name = "requests",
    .key = "requests",
    .title = "Requests",
    .summary = "a server's latency, and what its slowest requests waited for",
    .build = build,
    .needs = "it needs a server that record launched and that answers on connections that it "
             "accepted, or spans from threadlane_span_begin()",
    .summarize = summarize,
};
