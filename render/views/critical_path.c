#include "cells.h"
#include "views.h"

#include <threadlane/analyzer/critical_path.h>

static const struct tl_column thread_columns[] = {
    {"id", "ID", TL_ID, TL_DATA_ONLY},
    {"tid", "TID", TL_ID},
    {"name", "Name", TL_TEXT},
    {"role", "Role", TL_TEXT, TL_OPTIONAL, TL_NAMES_ROW},
    {"ns", "Time", TL_DURATION, .compare = TL_NO_DIRECTION},
    {"share", "Share", TL_SHARE, TL_PEOPLE_ONLY | TL_BAR},
    {0},
};

static const struct tl_column object_columns[] = {
    {"id", "ID", TL_ID, TL_DATA_ONLY},
    {"name", "Name", TL_TEXT, .compare = TL_NAMES_ROW},
    {"ns", "Time", TL_DURATION, .compare = TL_LOWER_IS_BETTER},
    {"share", "Share", TL_SHARE, TL_PEOPLE_ONLY | TL_BAR},
    {"doing", "Meanwhile the path was", TL_TEXT, TL_PEOPLE_ONLY | TL_OPTIONAL},
    {"states", "States", TL_RECORD, TL_DATA_ONLY, .columns = tl_state_columns},
    {0},
};

static const struct tl_column columns[] = {
    {"length_ns", "Length", TL_DURATION, .compare = TL_LOWER_IS_BETTER},
    {"states", "States", TL_RECORD, .columns = tl_state_columns},
    {"stretches", "Stays on a thread", TL_COUNT},
    {"threads", "By thread", TL_LIST, .columns = thread_columns},
    {"locks", "In waits for locks", TL_LIST, .columns = object_columns},
    {"files", "In I/O calls", TL_LIST, .columns = object_columns},
    {"waits", "In waits for conditions, semaphores and barriers", TL_LIST,
     .columns = object_columns},
    {0},
};

static struct tl_cell threads_cell(const struct tl_critical_path *path)
{
    struct tl_table *table = tl_table_create(thread_columns);

    for (guint i = 0; i < path->threads->len; i++) {
        const struct tl_path_thread *row = &g_array_index(path->threads, struct tl_path_thread, i);

        TL_TABLE_ADD(table, tl_integer(row->thread->index), tl_integer(row->thread->tid),
                     tl_text(row->thread->name), tl_text(row->thread->role), tl_integer(row->ns),
                     tl_share(row->ns, path->length_ns));
    }
    return tl_nested(table);
}

static struct tl_cell objects_cell(const struct tl_run *run, const GArray *objects,
                                   int64_t length_ns)
{
    struct tl_table *table = tl_table_create(object_columns);

    for (guint i = 0; i < objects->len; i++) {
        const struct tl_path_object *row = &g_array_index(objects, struct tl_path_object, i);

        TL_TABLE_ADD(table, tl_integer(row->family->index), tl_text(row->family->name),
                     tl_integer(row->ns), tl_share(row->ns, length_ns),
                     tl_doing_cell(table, row->state_ns), tl_states_cell(run, row->state_ns));
    }
    return tl_nested(table);
}

static struct tl_table *build(struct tl_results *results)
{
    const struct tl_run *run = results->model->run;

    if (!tl_saw_wakers(results->model))
        return NULL;

    const struct tl_critical_path *path = tl_critical_path_of(results);
    struct tl_table *table = tl_table_create(columns);

    TL_TABLE_ADD(table, tl_integer(path->length_ns), tl_states_cell(run, path->state_ns),
                 tl_integer(path->stretch_count), threads_cell(path),
                 objects_cell(run, path->locks, path->length_ns),
                 objects_cell(run, path->files, path->length_ns),
                 objects_cell(run, path->signals, path->length_ns));
    return table;
}

const struct tl_view tl_critical_path_view = {
    .name = "critical-path",
    .key = "critical_path",
    .title = "Critical path",
    .summary = "the chain of work that decided when the run ended, by thread, state and lock",
    .record = true,
    .build = build,
    .needs = "it needs to know who woke whom, from the wrappers or from --scheduler tracepoints",
};
