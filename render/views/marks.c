#include "cells.h"
#include "views.h"

#include <threadlane/analyzer/marks.h>

#define SUMMARY_ROWS 3

static const struct tl_column mark_columns[] = {
    {"start_ns", "Start", TL_INSTANT},
    {"end_ns", "End", TL_INSTANT, TL_DATA_ONLY},
    {"length_ns", "Length", TL_DURATION, TL_PEOPLE_ONLY | TL_SPARSE},
    {"tid", "TID", TL_ID},
    {"thread", "Thread", TL_TEXT, TL_OPTIONAL},
    {"depth", "Depth", TL_COUNT, TL_OPTIONAL | TL_SPARSE},
    {"name", "Name", TL_TEXT},
    {"kind", "Kind", TL_TEXT, TL_DATA_ONLY},
    {"fields", "Fields", TL_TEXT, TL_SPARSE},
    {0},
};

static void add_mark(struct tl_table *table, size_t index, void *rows)
{
    const struct tl_placed_mark *mark =
        &g_array_index((GArray *)rows, struct tl_placed_mark, index);
    const struct tl_named_span *span = &mark->span;

    TL_TABLE_ADD(
        table, tl_integer(span->begin_ns), tl_integer(span->end_ns),
        span->end_ns > span->begin_ns ? tl_integer(span->end_ns - span->begin_ns) : tl_absent(),
        mark->thread ? tl_integer(mark->thread->tid) : tl_absent(),
        tl_text(mark->thread ? mark->thread->name : NULL), tl_integer(span->depth),
        tl_text(span->name), tl_text(tl_span_kind_name(span->kind)), tl_text(span->fields));
}

static struct tl_table *build_marks(struct tl_results *results)
{
    GArray *rows = tl_marks_of(results)->rows;

    return tl_table_create_lazy(
        mark_columns,
        (struct tl_row_source){.count = rows->len, .add_row = add_mark, .context = rows});
}

static const struct tl_column total_columns[] = {
    {"name", "Span", TL_TEXT, .compare = TL_NAMES_ROW},
    {"count", "Count", TL_COUNT, .compare = TL_NO_DIRECTION},
    {"time_ns", "Time", TL_DURATION, .compare = TL_LOWER_IS_BETTER},
    {"median_ns", "Median", TL_DURATION, TL_OPTIONAL},
    {"max_ns", "Longest", TL_DURATION, TL_OPTIONAL},
    {"doing", "Its thread was", TL_TEXT, TL_PEOPLE_ONLY},
    {"states", "States", TL_RECORD, TL_DATA_ONLY, .columns = tl_state_columns},
    {0},
};

static struct tl_table *build_totals(struct tl_results *results)
{
    const GArray *totals = tl_marks_of(results)->totals;
    struct tl_table *table = totals->len ? tl_table_create(total_columns) : NULL;

    for (guint i = 0; i < totals->len; i++) {
        const struct tl_span_total *total = &g_array_index(totals, struct tl_span_total, i);

        TL_TABLE_ADD(table, tl_text(total->name), tl_integer(total->count),
                     tl_integer(total->time_ns), tl_integer(total->median_ns),
                     tl_integer(total->max_ns), tl_doing_cell(table, total->state_ns),
                     tl_states_cell(results->model->run, total->state_ns));
    }
    return table;
}

static void summarize_totals(struct tl_page *page, struct tl_results *results)
{
    g_autoptr(tl_table) table = build_totals(results);

    if (!table)
        return;
    tl_page_heading(page, "Spans, longest first");
    tl_page_list(page, table, SUMMARY_ROWS);
}

const struct tl_view tl_marks_view = {
    .name = "marks",
    .key = "marks",
    .title = "Marks and spans",
    .summary = "every mark, span and event of --event, in order of time",
    .build = build_marks,
    .needs = "it needs marks from the program, or from 'threadlane control'",
};

const struct tl_view tl_spans_view = {
    .name = "spans",
    .key = "spans",
    .title = "Spans by name, longest first",
    .summary = "the time in spans of each name, and where it went",
    .build = build_totals,
    .needs = "it needs a program that calls threadlane_span_begin()",
    .summarize = summarize_totals,
};
