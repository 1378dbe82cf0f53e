#include "cells.h"
#include "views.h"

#include <threadlane/analyzer/signals.h>

static const struct tl_column columns[] = {
    {"id", "ID", TL_ID},
    {"name", "Name", TL_TEXT, .compare = TL_NAMES_ROW},
    {"kind", "Kind", TL_TEXT},
    {"count", "Waits", TL_COUNT, .compare = TL_NO_DIRECTION},
    {"timeouts", "Timeouts", TL_COUNT, TL_SPARSE},
    {"wait_ns", "Total wait", TL_DURATION, .compare = TL_NO_DIRECTION},
    {"max_wait_ns", "Longest wait", TL_DURATION, TL_OPTIONAL},
    {"waiters", "Who waited", TL_LIST, .columns = tl_site_columns},
    {"wakers", "Who woke them", TL_LIST, .columns = tl_site_columns},
    {0},
};

static struct tl_table *build(struct tl_results *results)
{
    const GArray *signals = tl_signals_of(results)->rows;

    if (signals->len == 0 && !tl_saw_locks(results->model))
        return NULL;

    struct tl_table *table = tl_table_create(columns);

    for (size_t i = 0; i < signals->len; i++) {
        const struct tl_signal *signal = &g_array_index(signals, struct tl_signal, i);
        const struct tl_family *family = signal->family;

        TL_TABLE_ADD(table, tl_integer(family->index), tl_text(family->name),
                     tl_text(tl_object_kind_name(family->kind)), tl_integer((int64_t)signal->count),
                     tl_integer((int64_t)signal->timeouts), tl_integer(signal->wait_ns),
                     tl_integer(signal->max_wait_ns),
                     tl_sites_cell(signal->waiters.by_caller, signal->wait_ns),
                     tl_sites_cell(signal->wakers.by_caller, signal->wait_ns));
    }
    return table;
}

const struct tl_view tl_signals_view = {
    .name = "waits",
    .key = "waits",
    .title = "Conditions, semaphores, barriers and joins",
    .summary = "conditions, semaphores, barriers and joins, with who woke whom",
    .build = build,
    .needs = TL_NEEDS_CALLS,
};
