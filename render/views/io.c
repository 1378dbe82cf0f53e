#include "cells.h"
#include "views.h"

#include <threadlane/analyzer/io.h>

static const struct tl_column file_columns[] = {
    {"name", "File", TL_TEXT, .compare = TL_NAMES_ROW},
    {"kind", "Kind", TL_TEXT, TL_DATA_ONLY},
    {"operations", "Operations", TL_COUNT, .compare = TL_NO_DIRECTION},
    {"bytes", "Bytes", TL_BYTES, .compare = TL_NO_DIRECTION},
    {"time_ns", "Time", TL_DURATION, .compare = TL_LOWER_IS_BETTER},
    {"max_ns", "Longest", TL_DURATION, TL_OPTIONAL},
    {"caller", "Mostly by", TL_TEXT, TL_PEOPLE_ONLY | TL_OPTIONAL},
    {"read_bytes", "Read", TL_BYTES, TL_OPTIONAL | TL_SPARSE},
    {"written_bytes", "Written", TL_BYTES, TL_OPTIONAL | TL_SPARSE},
    {"quick_operations", "Quick", TL_COUNT, TL_OPTIONAL | TL_SPARSE},
    {"async_operations", "Async", TL_COUNT, TL_OPTIONAL | TL_SPARSE},
    {"stack", "Stack", TL_STACK, TL_DATA_ONLY},
    {0},
};

static const struct tl_column slice_columns[] = {
    {"start_ns", "From", TL_INSTANT},       {"end_ns", "To", TL_INSTANT, TL_DATA_ONLY},
    {"in_flight", "In flight", TL_NUMBER},  {"busy", "Busy", TL_SHARE, TL_BAR},
    {"overlapped", "Overlapped", TL_SHARE}, {0},
};

static const struct tl_column columns[] = {
    {"busy_ns", "With I/O in flight", TL_DURATION, .compare = TL_LOWER_IS_BETTER},
    {"overlapped_ns", "Of that, hidden behind computation", TL_DURATION},
    {"overlapped_share", "Hidden share", TL_SHARE, .compare = TL_HIGHER_IS_BETTER},
    {"max_in_flight", "Most operations in flight", TL_COUNT},
    {"quick_ns", "In quick calls, besides", TL_DURATION},
    {"files", "Files", TL_LIST, .columns = file_columns},
    {"timeline", "I/O over time", TL_LIST, .columns = slice_columns},
    {0},
};

static struct tl_cell files_cell(const struct tl_io *io)
{
    struct tl_table *table = tl_table_create(file_columns);

    for (guint i = 0; i < io->files->len; i++) {
        const struct tl_io_file *file = &g_array_index(io->files, struct tl_io_file, i);

        TL_TABLE_ADD(table, tl_text(file->name),
                     tl_text(file->family ? tl_object_kind_name(file->family->kind) : NULL),
                     tl_integer(file->operations), tl_integer(file->bytes),
                     tl_integer(file->time_ns), tl_integer(file->max_ns),
                     tl_caller_cell(table, file->stack), tl_integer(file->read_bytes),
                     tl_integer(file->written_bytes),
                     io->has_quick ? tl_integer(file->quick_operations) : tl_absent(),
                     tl_integer(file->async_operations), tl_frames(file->stack));
    }
    return tl_nested(table);
}

static struct tl_cell timeline_cell(const struct tl_io *io)
{
    struct tl_table *table = tl_table_create(slice_columns);

    for (uint32_t i = 0; io->busy_ns > 0 && i < TL_TIMELINE_SLICES; i++)
        TL_TABLE_ADD(table, tl_integer(tl_series_part_ns(io->busy, i, TL_TIMELINE_SLICES)),
                     tl_integer(tl_series_part_ns(io->busy, i + 1, TL_TIMELINE_SLICES)),
                     tl_real(tl_series_part(io->in_flight, i, TL_TIMELINE_SLICES)),
                     tl_real(tl_series_part(io->busy, i, TL_TIMELINE_SLICES)),
                     io->overlapped_ns == TL_UNMEASURED
                         ? tl_absent()
                         : tl_real(tl_series_part(io->overlapped, i, TL_TIMELINE_SLICES)));
    return tl_nested(table);
}

static struct tl_table *build(struct tl_results *results)
{
    const struct tl_io *io = tl_io_of(results);

    if (io->files->len == 0 && !tl_saw_calls(results->model))
        return NULL;

    struct tl_table *table = tl_table_create(columns);

    TL_TABLE_ADD(table, tl_integer(io->busy_ns), tl_integer(io->overlapped_ns),
                 tl_share(io->overlapped_ns, io->busy_ns), tl_integer(io->max_in_flight),
                 io->has_quick ? tl_integer(io->quick_ns) : tl_absent(), files_cell(io),
                 timeline_cell(io));
    return table;
}

const struct tl_view tl_io_view = {
    .name = "io",
    .key = "io",
    .title = "I/O",
    .summary = "I/O by file, operations in flight, and how much computation hid",
    .record = true,
    .build = build,
    .needs = TL_NEEDS_CALLS,
};
