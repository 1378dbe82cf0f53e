#include "cells.h"
#include "views.h"

#include <threadlane/analyzer/allocations.h>
#include <threadlane/analyzer/units.h>

static const struct tl_column columns[] = {
    {"caller", "Allocated by", TL_TEXT, TL_PEOPLE_ONLY},
    TL_CALLER_COLUMNS,
    {"bytes", "Bytes", TL_BYTES, .compare = TL_LOWER_IS_BETTER},
    {"count", "Blocks", TL_COUNT, .compare = TL_LOWER_IS_BETTER},
    {"live_bytes", "Still live", TL_BYTES, .compare = TL_LOWER_IS_BETTER},
    {"live_count", "Live blocks", TL_COUNT, TL_DATA_ONLY},
    {"median_lifetime_ns", "Median life", TL_DURATION},
    {"freed_by_other_thread", "Freed elsewhere", TL_COUNT, TL_SPARSE, TL_LOWER_IS_BETTER},
    {"stack", "Stack", TL_STACK},
    {0},
};

static struct tl_table *build(struct tl_results *results)
{
    const struct tl_allocations *allocations = tl_allocations_of(results);

    if (!allocations->is_known)
        return NULL;

    struct tl_table *table = tl_table_create(columns);

    for (guint i = 0; i < allocations->rows->len; i++) {
        const struct tl_allocation_site *site =
            &g_array_index(allocations->rows, struct tl_allocation_site, i);

        TL_TABLE_ADD(table, tl_caller_cell(table, site->stack), TL_CALLER_CELLS(site->stack),
                     tl_integer(site->bytes), tl_integer(site->count), tl_integer(site->live_bytes),
                     tl_integer(site->live_count), tl_integer(site->median_lifetime_ns),
                     tl_integer(site->freed_elsewhere), tl_frames(site->stack));
    }
    return table;
}

static void summarize(struct tl_page *page, struct tl_results *results)
{
    const struct tl_allocations *allocations = tl_allocations_of(results);

    if (allocations->rows->len == 0)
        return;

    g_autoptr(tl_table) table = build(results);

    tl_page_heading(page, "Allocations: %s in %s, %s still live",
                    tl_figure_bytes(allocations->bytes).text,
                    tl_figure_plural(allocations->count, "block").text,
                    tl_figure_bytes(allocations->live_bytes).text);
    tl_summarize_table(page, table,
                       (const char *[]){"caller", "bytes", "count", "live_bytes", NULL});
}

const struct tl_view tl_allocations_view = {
    .name = "allocations",
    .key = "allocations",
    .title = "Allocations, most bytes first",
    .summary = "heap blocks by call site: count, bytes, lifetime and what is still live",
    .untimed = true,
    .build = build,
    .needs = "it needs --collect allocations, a program that calls a shared library's malloc "
             "while it is collected, and no --from or --to",
    .summarize = summarize,
};
