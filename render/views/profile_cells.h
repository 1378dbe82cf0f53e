/* What the views of samples share. */
#pragma once

#include <threadlane/analyzer/profile.h>
#include <threadlane/render/table.h>

#define TL_NEEDS_SAMPLES "it needs samples; record with --sample"

/*
 * Runs are compared by what the samples stand for, since their periods may differ: CPU time, or a
 * number of events.
 */
// clang-format off
#define TL_SAMPLE_COLUMNS                                                                       \
    {"exclusive_samples", "Own samples", TL_COUNT},                                             \
    {"exclusive_share", "Own", TL_SHARE, .flags = TL_PEOPLE_ONLY | TL_BAR},                     \
    {"inclusive_samples", "With callees", TL_COUNT, .flags = TL_OPTIONAL},                      \
    {"share", "Share", TL_SHARE, .flags = TL_PEOPLE_ONLY},                                      \
    {"exclusive_ns", "Own CPU time", TL_DURATION, TL_SPARSE | TL_OPTIONAL, TL_LOWER_IS_BETTER}, \
    {"inclusive_ns", "With callees", TL_DURATION, TL_DATA_ONLY, TL_LOWER_IS_BETTER},            \
    {"exclusive_events", "Own events", TL_COUNT, TL_SPARSE | TL_OPTIONAL, TL_LOWER_IS_BETTER}
// clang-format on
#define TL_SAMPLE_CELLS(run, entry, total)                                   \
    tl_integer((entry)->exclusive), tl_share((entry)->exclusive, total),     \
        tl_integer((entry)->inclusive), tl_share((entry)->inclusive, total), \
        tl_sampled_time_cell(run, (entry)->exclusive),                       \
        tl_sampled_time_cell(run, (entry)->inclusive),                       \
        tl_sampled_events_cell(run, (entry)->exclusive)

/* Only one of the two is present. */
struct tl_cell tl_sampled_time_cell(const struct tl_run *run, int64_t samples);
struct tl_cell tl_sampled_events_cell(const struct tl_run *run, int64_t samples);

extern const struct tl_column tl_function_columns[];
struct tl_cell tl_functions_cell(const struct tl_run *run, const struct tl_profile *profile);

/* How many of the struct tl_profile_entry have a share of the samples worth a row. */
size_t tl_count_telling_entries(const GPtrArray *entries, int64_t samples);
