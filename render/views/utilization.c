#include "views.h"

#include <math.h>
#include <threadlane/analyzer/utilization.h>

static const struct tl_column level_columns[] = {
    {"running", "Threads running", TL_ID, .compare = TL_NAMES_ROW},
    {"ns", "Time", TL_DURATION, .compare = TL_NO_DIRECTION},
    {"share", "Share", TL_SHARE, TL_BAR},
    {0},
};

static const struct tl_column slice_columns[] = {
    {"start_ns", "From", TL_INSTANT},
    {"end_ns", "To", TL_INSTANT, TL_DATA_ONLY},
    {"program", "Program", TL_NUMBER},
    {"share", "Of its cores", TL_SHARE, TL_PEOPLE_ONLY | TL_BAR},
    {"others", "Others", TL_NUMBER, TL_SPARSE},
    {"idle", "Idle", TL_NUMBER},
    {"queued", "Queued", TL_NUMBER},
    {0},
};

static const struct tl_column columns[] = {
    {"cpus", "Cores allowed", TL_COUNT},
    {"capacity", "Within the quota", TL_NUMBER},
    {"mean_cores", "Cores used on average", TL_NUMBER, .compare = TL_NO_DIRECTION},
    {"share", "Of the capacity", TL_SHARE},
    {"program_ns", "Core time of the program", TL_DURATION, .compare = TL_LOWER_IS_BETTER},
    {"others_ns", "Core time of other work", TL_DURATION},
    {"idle_ns", "Idle core time", TL_DURATION},
    {"spare_ns", "Idle and within the quota", TL_DURATION, TL_DATA_ONLY},
    {"queued_ns", "Runnable without a core", TL_DURATION, .compare = TL_LOWER_IS_BETTER},
    {"levels", "Time at each level of parallelism", TL_LIST, .columns = level_columns},
    {"timeline", "Cores over time", TL_LIST, .columns = slice_columns},
    {0},
};

static struct tl_cell levels_cell(const GArray *level_ns, int64_t range_ns)
{
    struct tl_table *table = tl_table_create(level_columns);

    for (guint level = 0; level < level_ns->len; level++) {
        int64_t ns = g_array_index(level_ns, int64_t, level);

        TL_TABLE_ADD(table, tl_integer(level), tl_integer(ns), tl_share(ns, range_ns));
    }
    return tl_nested(table);
}

static struct tl_cell timeline_cell(const struct tl_utilization *utilization, const GArray *pauses)
{
    struct tl_table *table = tl_table_create(slice_columns);

    for (uint32_t i = 0; i < TL_TIMELINE_SLICES; i++) {
        int64_t from_ns = tl_series_part_ns(utilization->program, i, TL_TIMELINE_SLICES);
        int64_t to_ns = tl_series_part_ns(utilization->program, i + 1, TL_TIMELINE_SLICES);
        int64_t collected_ns = tl_pauses_collected_ns(pauses, from_ns, to_ns);
        /* A slice's means are over its collected part, and absent where it has none. */
        double scale = collected_ns == to_ns - from_ns ? 1
                       : collected_ns ? (double)(to_ns - from_ns) / (double)collected_ns
                                      : NAN;
        double program = scale * tl_series_part(utilization->program, i, TL_TIMELINE_SLICES);
        double others = utilization->others
                            ? scale * tl_series_part(utilization->others, i, TL_TIMELINE_SLICES)
                            : 0;

        TL_TABLE_ADD(table, tl_integer(from_ns), tl_integer(to_ns), tl_real(program),
                     tl_real(MIN(1, program / utilization->capacity)),
                     utilization->others ? tl_real(others) : tl_absent(),
                     tl_real(MAX(0, utilization->cpus - program - others)),
                     tl_real(scale * tl_series_part(utilization->queued, i, TL_TIMELINE_SLICES)));
    }
    return tl_nested(table);
}

static struct tl_table *build(struct tl_results *results)
{
    const struct tl_utilization *utilization = tl_utilization_of(results);
    int64_t range_ns = results->selection->collected_ns;

    if (!utilization->measured)
        return NULL;

    struct tl_table *table = tl_table_create(columns);
    double mean_cores = (double)utilization->program_ns / (double)range_ns;

    TL_TABLE_ADD(table, tl_integer(utilization->cpus), tl_real(utilization->capacity),
                 tl_real(mean_cores), tl_real(mean_cores / utilization->capacity),
                 tl_integer(utilization->program_ns), tl_integer(utilization->others_ns),
                 tl_integer(utilization->idle_ns), tl_integer(utilization->spare_ns),
                 tl_integer(utilization->queued_ns), levels_cell(utilization->level_ns, range_ns),
                 timeline_cell(utilization, results->selection->pauses));
    return table;
}

const struct tl_view tl_utilization_view = {
    .name = "utilization",
    .key = "utilization",
    .title = "Utilization",
    .summary = "cores used over time, and time at each level of parallelism",
    .record = true,
    .build = build,
    .needs = TL_NEEDS_SCHEDULER,
};
