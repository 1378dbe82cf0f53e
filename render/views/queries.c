#include "cells.h"
#include "views.h"

#include <threadlane/analyzer/queries.h>
#include <threadlane/analyzer/units.h>

static const struct tl_column caller_columns[] = {
    {"caller", "Code", TL_TEXT, TL_PEOPLE_ONLY},
    TL_CALLER_COLUMNS,
    {"count", "Count", TL_COUNT},
    {"time_ns", "Time", TL_DURATION, .compare = TL_LOWER_IS_BETTER},
    {"share", "Share", TL_SHARE, TL_PEOPLE_ONLY},
    {"stack", "Stack", TL_STACK, TL_DATA_ONLY},
    {0},
};

static const struct tl_column columns[] = {
    {"text", "Statement", TL_TEXT, .compare = TL_NAMES_ROW},
    {"count", "Count", TL_COUNT, .compare = TL_NO_DIRECTION},
    {"time_ns", "Time", TL_DURATION, .compare = TL_LOWER_IS_BETTER},
    {"share", "Share", TL_SHARE, TL_PEOPLE_ONLY | TL_OPTIONAL},
    {"caller", "Mostly by", TL_TEXT, TL_PEOPLE_ONLY | TL_OPTIONAL},
    {"lock_wait_ns", "Others waited", TL_DURATION, TL_OPTIONAL | TL_SPARSE, TL_LOWER_IS_BETTER},
    {"mean_ns", "Mean", TL_DURATION, TL_OPTIONAL},
    {"prepare_ns", "Preparing", TL_DURATION, TL_OPTIONAL | TL_SPARSE},
    {"callers", "Who ran it", TL_LIST, TL_SPARSE, .columns = caller_columns},
    {0},
};

static struct tl_cell callers_cell(const struct tl_query *query)
{
    const GArray *sites = query->sites.by_caller;
    struct tl_table *table = tl_table_create(caller_columns);

    for (guint i = 0; i < sites->len; i++) {
        const struct tl_site *site = &g_array_index(sites, struct tl_site, i);

        TL_TABLE_ADD(table, tl_caller_cell(table, site->stack), TL_CALLER_CELLS(site->stack),
                     tl_integer((int64_t)site->count), tl_integer(site->wait_ns),
                     tl_share(site->wait_ns, query->time_ns), tl_frames(site->stack));
    }
    return tl_nested(table);
}

static struct tl_table *build(struct tl_results *results)
{
    const struct tl_queries *queries = tl_queries_of(results);

    if (!queries->collected)
        return NULL;

    struct tl_table *table = tl_table_create(columns);

    for (guint i = 0; i < queries->rows->len; i++) {
        const struct tl_query *query = &g_array_index(queries->rows, struct tl_query, i);
        const struct tl_site *chief = &g_array_index(query->sites.by_caller, struct tl_site, 0);
        int64_t count = (int64_t)query->count;

        TL_TABLE_ADD(table, tl_text(query->text), tl_integer(count), tl_integer(query->time_ns),
                     tl_share(query->time_ns, queries->time_ns),
                     tl_caller_cell(table, chief->stack), tl_integer(query->lock_wait_ns),
                     count ? tl_integer(query->time_ns / count) : tl_absent(),
                     tl_integer(query->prepare_ns), callers_cell(query));
    }
    return table;
}

static void summarize(struct tl_page *page, struct tl_results *results)
{
    const struct tl_queries *queries = tl_queries_of(results);

    if (queries->rows->len == 0)
        return;

    g_autoptr(tl_table) table = build(results);

    tl_page_heading(page, "Database calls: %s in %s, summed over threads",
                    tl_figure_duration(queries->time_ns).text,
                    tl_figure_plural(queries->rows->len, "statement").text);
    tl_summarize_table(page, table, (const char *[]){"text", "count", "time_ns", "share", NULL});
}

const struct tl_view tl_queries_view = {
    .name = "queries",
    .key = "queries",
    .title = "Database calls",
    .summary = "SQLite and PostgreSQL statements, with their count, time and callers",
    .build = build,
    .needs = "it needs --collect queries, and a program that calls libsqlite3 or libpq",
    .summarize = summarize,
};
