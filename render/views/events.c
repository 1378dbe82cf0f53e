#include "cells.h"
#include "views.h"
#include "wait_order.h"

#include <threadlane/analyzer/requests.h>

#define BATCH_SIZE (1 << 20)

static const struct tl_column columns[] = {
    {"start_ns", "Start", TL_INSTANT},
    TL_TIME_OF_DAY_COLUMN,
    {"end_ns", "End", TL_INSTANT, TL_DATA_ONLY},
    {"wait_ns", "Wait", TL_DURATION},
    {"thread_id", "Thread ID", TL_ID, TL_DATA_ONLY},
    {"tid", "TID", TL_ID},
    {"thread", "Thread", TL_TEXT, TL_OPTIONAL},
    {"kind", "Kind", TL_TEXT},
    {"object_id", "Object ID", TL_ID, TL_DATA_ONLY},
    {"object", "Object", TL_TEXT, TL_SPARSE},
    {"instance", "Instance", TL_TEXT, TL_DATA_ONLY},
    {"caller", "Code", TL_TEXT, TL_PEOPLE_ONLY | TL_SPARSE},
    TL_CALLER_COLUMNS,
    {"call", "Kernel call", TL_TEXT, TL_DATA_ONLY},
    {"waker_tid", "Ended by", TL_ID, TL_OPTIONAL | TL_SPARSE},
    {"waker_function", "Waker's code", TL_TEXT, TL_OPTIONAL | TL_SPARSE},
    {"outcome", "Outcome", TL_TEXT, TL_OPTIONAL},
    {"bytes", "Bytes", TL_BYTES, TL_OPTIONAL | TL_SPARSE},
    {"idle", "Idle", TL_BOOLEAN, TL_DATA_ONLY},
    {"stack", "Stack", TL_STACK},
    {0},
};

struct events {
    const struct tl_selection *selection;
    struct tl_wait_order *order;
};

static void add_event(struct tl_table *table, size_t index, void *context)
{
    const struct events *events = context;
    const struct tl_run *run = events->selection->model->run;
    struct tl_selected_wait selected = tl_wait_order_get(events->order, index);
    const struct tl_wait *wait = &selected.wait;
    const struct tl_object *object = wait->object;
    bool moved_data = wait->kind == TL_WAIT_READ || wait->kind == TL_WAIT_WRITE;

    TL_TABLE_ADD(
        table, tl_integer(selected.from_ns), tl_time_of_day_cell(table, run, selected.from_ns),
        tl_integer(selected.to_ns), tl_integer(selected.to_ns - selected.from_ns),
        tl_integer(selected.thread->index), tl_integer(selected.thread->tid),
        tl_text(selected.thread->name), tl_text(tl_wait_kind_name(wait->kind)),
        object ? tl_integer(object->family->index) : tl_absent(),
        tl_text(object ? object->family->name : NULL), tl_text(object ? object->name : NULL),
        wait->stack->caller ? tl_caller_cell(table, wait->stack) : tl_text(wait->call),
        TL_CALLER_CELLS(wait->stack), tl_text(wait->call),
        wait->waker ? tl_integer(wait->waker->tid) : tl_absent(),
        tl_function_cell(wait->waker_stack), tl_text(tl_outcome_name(wait->outcome)),
        moved_data && !wait->call ? tl_integer(wait->bytes) : tl_absent(),
        tl_integer(tl_wait_is_idle(selected.thread, wait)), tl_frames(wait->stack));
}

static bool sort_events(const char *key, void *context, GError **error)
{
    struct events *events = context;
    bool by_start = g_str_equal(key, "start_ns");

    if (!by_start && !g_str_equal(key, "wait_ns")) {
        g_set_error(error, TL_ERROR, TL_ERROR_USAGE,
                    "cannot sort events by '%s'; choose from start_ns, wait_ns", key);
        return false;
    }
    tl_wait_order_destroy(events->order);
    events->order = tl_wait_order_create(
        events->selection, by_start ? TL_EARLIEST_FIRST : TL_LONGEST_FIRST, BATCH_SIZE);
    return true;
}

static void destroy_events(void *context)
{
    struct events *events = context;

    tl_wait_order_destroy(events->order);
    g_free(events);
}

static struct tl_table *build(struct tl_results *results)
{
    struct events *events = g_new(struct events, 1);

    events->selection = results->selection;
    events->order = tl_wait_order_create(results->selection, TL_IDLE_LAST, BATCH_SIZE);
    return tl_table_create_lazy(columns, (struct tl_row_source){
                                             .count = tl_wait_order_count(events->order),
                                             .add_row = add_event,
                                             .sort = sort_events,
                                             .context = events,
                                             .destroy = destroy_events,
                                         });
}

const struct tl_view tl_events_view = {
    .name = "events",
    .key = "events",
    .title = "Waits",
    .summary = "every wait, longest first, but those for work or for a timer last",
    .on_request = true,
    .build = build,
};
