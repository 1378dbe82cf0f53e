#include "cells.h"
#include "views.h"

#include <threadlane/analyzer/allocations.h>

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

const struct tl_view tl_allocations_view = {
    .name = "allocations",
    .key = "allocations",
    .title = "Allocations, most bytes first",
    .summary = "heap blocks by call site: count, bytes, lifetime and what is still live",
    .build = build,
    .needs = "it needs a recording made with --collect allocations, and no --from or --to",
};
