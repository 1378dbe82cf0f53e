#include "views.h"

#include <threadlane/analyzer/calls.h>
#include <threadlane/analyzer/units.h>

static const struct tl_column columns[] = {
    {"name", "Function", TL_TEXT, .compare = TL_NAMES_ROW},
    {"module", "Module", TL_TEXT, TL_OPTIONAL},
    {"file", "File", TL_TEXT, TL_DATA_ONLY},
    {"line", "Line", TL_ID, TL_DATA_ONLY},
    {"exclusive_ns", "Exclusive", TL_DURATION, .compare = TL_LOWER_IS_BETTER},
    {"inclusive_ns", "Inclusive", TL_DURATION, .compare = TL_LOWER_IS_BETTER},
    {"count", "Calls", TL_COUNT, .compare = TL_NO_DIRECTION},
    {"exclusive_on_core_ns", "Excl. on core", TL_DURATION, TL_SPARSE, TL_LOWER_IS_BETTER},
    {"inclusive_on_core_ns", "Incl. on core", TL_DURATION, TL_SPARSE | TL_OPTIONAL},
    {0},
};

static struct tl_table *build(struct tl_results *results)
{
    const struct tl_calls *calls = tl_calls_of(results);

    if (!calls->is_recorded)
        return NULL;

    struct tl_table *table = tl_table_create(columns);

    for (guint i = 0; i < calls->rows->len; i++) {
        const struct tl_function_calls *row =
            &g_array_index(calls->rows, struct tl_function_calls, i);
        const struct tl_frame *function = row->function;

        TL_TABLE_ADD(table, tl_text(function->function), tl_text(function->module),
                     tl_text(function->file),
                     function->line ? tl_integer(function->line) : tl_absent(),
                     tl_integer(row->elapsed.exclusive_ns), tl_integer(row->elapsed.inclusive_ns),
                     tl_integer(row->count), tl_integer(row->on_core.exclusive_ns),
                     tl_integer(row->on_core.inclusive_ns));
    }
    return table;
}

static void summarize(struct tl_page *page, struct tl_results *results)
{
    g_autoptr(tl_table) table = build(results);

    if (!table || tl_table_row_count(table) == 0)
        return;
    tl_page_heading(page, "Calls: %s, most exclusive time first",
                    tl_figure_plural((int64_t)tl_table_row_count(table), "timed function").text);
    tl_summarize_table(page, table,
                       (const char *[]){"name", "exclusive_ns", "inclusive_ns", "count",
                                        "exclusive_on_core_ns", NULL});
}

const struct tl_view tl_calls_view = {
    .name = "calls",
    .key = "calls",
    .title = "Timed functions, most exclusive time first",
    .summary = "calls and time of the functions that --instrument timed",
    .build = build,
    .needs = "it needs code built with -finstrument-functions, recorded with --instrument GLOB",
    .summarize = summarize,
};
