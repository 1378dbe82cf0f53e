#include "views.h"

#include <threadlane/analyzer/counters.h>

#include <math.h>

/* A column for each unit, so that every format and the comparison know what a figure is. */
// clang-format off
#define TOTAL_COLUMNS                                              \
    {"count", "Count", TL_COUNT, TL_SPARSE, TL_LOWER_IS_BETTER},   \
    {"bytes", "Bytes", TL_BYTES, TL_SPARSE, TL_LOWER_IS_BETTER},   \
    {"time_ns", "Time", TL_DURATION, TL_SPARSE, TL_LOWER_IS_BETTER}
// clang-format on

static const struct tl_column part_columns[] = {
    {"tid", "TID", TL_ID},
    {"name", "Name", TL_TEXT},
    {"role", "Role", TL_TEXT, TL_DATA_ONLY, TL_NAMES_ROW},
    TOTAL_COLUMNS,
    {"share", "Share", TL_SHARE, TL_SPARSE | TL_BAR},
    {"mean_bytes", "Mean size", TL_BYTES, TL_SPARSE},
    {"peak_bytes", "Peak size", TL_BYTES, TL_SPARSE},
    {"mean", "Mean", TL_NUMBER, TL_SPARSE},
    {"peak", "Peak", TL_COUNT, TL_SPARSE},
    {0},
};

static const struct tl_column columns[] = {
    {"name", "Counter", TL_TEXT, .compare = TL_NAMES_ROW},
    {"scope", "Of", TL_TEXT, TL_OPTIONAL},
    {"cumulative", "Cumulative", TL_BOOLEAN, TL_DATA_ONLY},
    TOTAL_COLUMNS,
    {"per_second", "Per second", TL_NUMBER, TL_DATA_ONLY},
    {"rate", "Rate", TL_TEXT, TL_PEOPLE_ONLY | TL_SPARSE | TL_OPTIONAL},
    {"mean_bytes", "Mean size", TL_BYTES, TL_SPARSE, TL_NO_DIRECTION},
    {"peak_bytes", "Peak size", TL_BYTES, TL_SPARSE, TL_NO_DIRECTION},
    {"mean", "Mean", TL_NUMBER, TL_SPARSE, TL_NO_DIRECTION},
    {"peak", "Peak", TL_COUNT, TL_SPARSE},
    {"parts", "By thread or process", TL_LIST, TL_SPARSE, .columns = part_columns},
    {0},
};

static struct tl_cell in_unit(const struct tl_counter_sum *sum, unsigned unit, int64_t amount)
{
    return (sum->flags & (TL_COUNTER_BYTES | TL_COUNTER_TIME)) == unit ? tl_integer(amount)
                                                                       : tl_absent();
}

#define TOTAL_CELLS(sum, figures)                                                      \
    in_unit(sum, 0, (figures).total), in_unit(sum, TL_COUNTER_BYTES, (figures).total), \
        in_unit(sum, TL_COUNTER_TIME, (figures).total)
#define LEVEL_CELLS(sum, figures)                                                \
    in_unit(sum, TL_COUNTER_BYTES,                                               \
            isfinite((figures).mean) ? llround((figures).mean) : TL_UNMEASURED), \
        in_unit(sum, TL_COUNTER_BYTES, (figures).peak),                          \
        tl_real((sum)->flags &TL_COUNTER_BYTES ? NAN : (figures).mean),          \
        in_unit(sum, 0, (figures).peak)

static struct tl_cell parts_cell(const struct tl_counter_sum *sum)
{
    struct tl_table *table = tl_table_create(part_columns);

    for (guint i = 0; i < sum->parts->len; i++) {
        const struct tl_counter_part *part = &g_array_index(sum->parts, struct tl_counter_part, i);
        const struct tl_thread *thread = part->thread;
        const char *name = thread ? thread->name : "(threads' first moments)";

        TL_TABLE_ADD(table, thread ? tl_integer(thread->tid) : tl_absent(), tl_text(name),
                     tl_text(thread ? thread->role : name), TOTAL_CELLS(sum, part->figures),
                     tl_share(part->figures.total, sum->figures.total),
                     LEVEL_CELLS(sum, part->figures));
    }
    return tl_nested(table);
}

static const char *scope_of(const struct tl_counter_sum *sum)
{
    if (sum->flags & TL_COUNTER_OF_MACHINE)
        return "machine";
    return sum->flags & TL_COUNTER_OF_PROCESS ? "process" : "thread";
}

static struct tl_table *build(struct tl_results *results)
{
    const GArray *sums = tl_counters_of(results);
    g_autoptr(tl_table) table = tl_table_create(columns);

    for (guint i = 0; i < sums->len; i++) {
        const struct tl_counter_sum *sum = &g_array_index(sums, struct tl_counter_sum, i);
        double rate = sum->figures.per_second;

        if (sum->asked_for)
            TL_TABLE_ADD(table, tl_text(sum->name), tl_text(scope_of(sum)),
                         tl_integer((sum->flags & TL_COUNTER_CUMULATIVE) != 0),
                         TOTAL_CELLS(sum, sum->figures), tl_real(rate),
                         isfinite(rate)
                             ? tl_table_printf(table, "%s", tl_counter_rate(sum, rate).text)
                             : tl_absent(),
                         LEVEL_CELLS(sum, sum->figures), parts_cell(sum));
    }
    return tl_table_row_count(table) ? g_steal_pointer(&table) : NULL;
}

const struct tl_view tl_counters_view = {
    .name = "counters",
    .key = "counters",
    .title = "Counters",
    .summary = "totals of the recorded counters, by thread or process",
    .rows_asked_for = true,
    .build = build,
    .needs = "it needs a recording made with --counter",
};
