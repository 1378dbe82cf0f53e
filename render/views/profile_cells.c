#include "profile_cells.h"

#define TELLING_SHARE 0.005

struct tl_cell tl_sampled_time_cell(const struct tl_run *run, int64_t samples)
{
    return run->sampling.is_clock ? tl_integer(samples * run->sampling.period) : tl_absent();
}

struct tl_cell tl_sampled_events_cell(const struct tl_run *run, int64_t samples)
{
    return run->sampling.is_clock ? tl_absent() : tl_integer(samples * run->sampling.period);
}

const struct tl_column tl_function_columns[] = {
    {"name", "Function", TL_TEXT, .compare = TL_NAMES_ROW},
    {"module", "Module", TL_TEXT, .flags = TL_OPTIONAL},
    TL_SAMPLE_COLUMNS,
    {0},
};

struct tl_cell tl_functions_cell(const struct tl_run *run, const struct tl_profile *profile)
{
    struct tl_table *table = tl_table_create(tl_function_columns);

    for (guint i = 0; i < profile->functions->len; i++) {
        const struct tl_profile_entry *function = profile->functions->pdata[i];

        TL_TABLE_ADD(table, tl_text(function->frame->function), tl_text(function->frame->module),
                     TL_SAMPLE_CELLS(run, function, profile->samples));
    }
    return tl_nested(table);
}

size_t tl_count_telling_entries(const GPtrArray *entries, int64_t samples)
{
    size_t count = 0;

    while (count < entries->len &&
           (double)((const struct tl_profile_entry *)entries->pdata[count])->exclusive >
               TELLING_SHARE * (double)samples)
        count++;
    return count;
}
