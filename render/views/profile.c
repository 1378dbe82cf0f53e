/* The samples by function, module and line, and those that kept other threads waiting. */
#include "profile_cells.h"
#include "views.h"

static const struct tl_column profile_columns[] = {
    {"samples", "Samples", TL_COUNT},
    {"event", "Event", TL_TEXT},
    {"period_ns", "One sample for each", TL_DURATION, TL_SPARSE},
    {"period_events", "Events for each sample", TL_COUNT, TL_SPARSE},
    {"kernel", "The kernel's work is included", TL_BOOLEAN},
    {"coverage", "Share of the running time sampled", TL_SHARE, TL_SPARSE},
    {"lost_samples", "Lost", TL_COUNT, TL_SPARSE},
    {"incomplete_samples", "With an incomplete stack", TL_COUNT, TL_SPARSE},
    {"functions", "Functions", TL_LIST, .columns = tl_function_columns},
    {0},
};

static struct tl_table *build_profile(struct tl_results *results)
{
    const struct tl_run *run = results->model->run;
    const struct tl_profile *profile = tl_profile_of(results);
    struct tl_table *table = profile ? tl_table_create(profile_columns) : NULL;

    if (table)
        TL_TABLE_ADD(table, tl_integer(profile->samples), tl_text(run->sampling.event),
                     tl_sampled_time_cell(run, 1), tl_sampled_events_cell(run, 1),
                     tl_integer(run->sampling.kernel), tl_real(tl_profile_coverage(results)),
                     tl_integer(run->sampling.lost), tl_integer(profile->incomplete),
                     tl_functions_cell(run, profile));
    return table;
}

static size_t telling_functions(struct tl_results *results)
{
    const struct tl_profile *profile = tl_profile_of(results);

    return tl_count_telling_entries(profile->functions, profile->samples);
}

const struct tl_view tl_profile_view = {
    .name = "profile",
    .key = "profile",
    .title = "Profile",
    .summary = "sampled functions: overall, under contended locks, and on the critical path",
    .record = true,
    .sampled = true,
    .build = build_profile,
    .telling_rows = telling_functions,
    .needs = TL_NEEDS_SAMPLES,
    .summarize = tl_summarize_profile,
};

static const struct tl_column holder_columns[] = {
    {"id", "ID", TL_ID},
    {"lock", "Lock", TL_TEXT, .compare = TL_NAMES_ROW},
    {"samples", "Samples", TL_COUNT},
    {"cpu_ns", "CPU time", TL_DURATION, TL_SPARSE, TL_LOWER_IS_BETTER},
    {"uncertain_samples", "Perhaps not held, left out", TL_COUNT, TL_SPARSE},
    {"functions", "Functions", TL_LIST, .columns = tl_function_columns},
    {0},
};

static struct tl_table *build_holders(struct tl_results *results)
{
    const struct tl_run *run = results->model->run;
    const GArray *rows = tl_saw_locks(results->model) ? tl_holder_profiles_of(results) : NULL;
    struct tl_table *table = rows ? tl_table_create(holder_columns) : NULL;

    for (guint i = 0; rows && i < rows->len; i++) {
        const struct tl_holder_profile *row = &g_array_index(rows, struct tl_holder_profile, i);

        TL_TABLE_ADD(table, tl_integer(row->family->index), tl_text(row->family->name),
                     tl_integer(row->profile->samples),
                     tl_sampled_time_cell(run, row->profile->samples), tl_integer(row->uncertain),
                     tl_functions_cell(run, row->profile));
    }
    return table;
}

static size_t few_rows(struct tl_results *results G_GNUC_UNUSED)
{
    return 0;
}

const struct tl_view tl_holder_profile_view = {
    .name = "profile",
    .key = "holder_profile",
    .title = "What holders ran while others waited",
    .sampled = true,
    .build = build_holders,
    .telling_rows = few_rows,
};

static const struct tl_column path_columns[] = {
    {"samples", "Samples", TL_COUNT},
    {"functions", "Functions", TL_LIST, .columns = tl_function_columns},
    {0},
};

static struct tl_table *build_path(struct tl_results *results)
{
    const struct tl_profile *profile =
        tl_saw_wakers(results->model) ? tl_path_profile_of(results) : NULL;
    struct tl_table *table = profile ? tl_table_create(path_columns) : NULL;

    if (table)
        TL_TABLE_ADD(table, tl_integer(profile->samples),
                     tl_functions_cell(results->model->run, profile));
    return table;
}

const struct tl_view tl_path_profile_view = {
    .name = "profile",
    .key = "path_profile",
    .title = "What ran on the critical path",
    .record = true,
    .sampled = true,
    .build = build_path,
    .telling_rows = few_rows,
};

static const struct tl_column module_columns[] = {
    {"name", "Module", TL_TEXT, .compare = TL_NAMES_ROW},
    {"build_id", "Build id", TL_TEXT, TL_DATA_ONLY},
    TL_SAMPLE_COLUMNS,
    {0},
};

static struct tl_table *build_modules(struct tl_results *results)
{
    const struct tl_profile *profile = tl_profile_of(results);
    struct tl_table *table = profile ? tl_table_create(module_columns) : NULL;

    for (guint i = 0; profile && i < profile->modules->len; i++) {
        const struct tl_profile_entry *module = profile->modules->pdata[i];

        TL_TABLE_ADD(table, tl_text(module->frame->module), tl_text(module->frame->build_id),
                     TL_SAMPLE_CELLS(results->model->run, module, profile->samples));
    }
    return table;
}

const struct tl_view tl_modules_view = {
    .name = "modules",
    .key = "modules",
    .title = "Samples by module",
    .summary = "samples by binary and library",
    .sampled = true,
    .build = build_modules,
    .needs = TL_NEEDS_SAMPLES,
};

/* No column names a row for diff, since lines move between builds. */
static const struct tl_column line_columns[] = {
    {"place", "Line", TL_TEXT, TL_PEOPLE_ONLY},
    {"file", "File", TL_TEXT, TL_DATA_ONLY},
    {"line", "Line", TL_ID, TL_DATA_ONLY},
    {"function", "Function", TL_TEXT},
    {"module", "Module", TL_TEXT, TL_DATA_ONLY},
    TL_SAMPLE_COLUMNS,
    {0},
};

static struct tl_table *build_lines(struct tl_results *results)
{
    const struct tl_profile *profile = tl_profile_of(results);
    struct tl_table *table = profile ? tl_table_create(line_columns) : NULL;

    for (guint i = 0; profile && i < profile->lines->len; i++) {
        const struct tl_profile_entry *line = profile->lines->pdata[i];
        const struct tl_frame *frame = line->frame;
        g_autofree char *file = g_path_get_basename(frame->file ?: frame->module);

        TL_TABLE_ADD(table, tl_table_printf(table, "%s:%u", file, frame->line),
                     tl_text(frame->file), tl_integer(frame->line), tl_text(frame->function),
                     tl_text(frame->module),
                     TL_SAMPLE_CELLS(results->model->run, line, profile->samples));
    }
    return table;
}

static size_t telling_lines(struct tl_results *results)
{
    const struct tl_profile *profile = tl_profile_of(results);

    return tl_count_telling_entries(profile->lines, profile->samples);
}

const struct tl_view tl_lines_view = {
    .name = "lines",
    .key = "lines",
    .title = "Samples by source line, in code built with -g",
    .summary = "samples by source line",
    .sampled = true,
    .build = build_lines,
    .telling_rows = telling_lines,
    .needs = TL_NEEDS_SAMPLES,
};
