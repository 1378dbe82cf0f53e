#include "cells.h"
#include "views.h"

#include <threadlane/analyzer/threads.h>

static const struct tl_column columns[] = {
    {"id", "ID", TL_ID, TL_DATA_ONLY},
    {"pid", "PID", TL_ID, TL_DATA_ONLY},
    {"tid", "TID", TL_ID},
    {"label", "Thread", TL_TEXT, TL_PEOPLE_ONLY},
    {"name", "Name", TL_TEXT, TL_DATA_ONLY},
    {"role", "Role", TL_TEXT, TL_DATA_ONLY, TL_NAMES_ROW},
    {"start_ns", "Start", TL_INSTANT, TL_DATA_ONLY},
    {"end_ns", "End", TL_INSTANT, TL_DATA_ONLY},
    {"life_ns", "Life", TL_DURATION, .compare = TL_NO_DIRECTION},
    {"states", "States", TL_RECORD, .columns = tl_state_columns},
    {"context_switches", "Switches", TL_COUNT, TL_OPTIONAL | TL_SPARSE, TL_LOWER_IS_BETTER},
    {"migrations", "Migrations", TL_COUNT, TL_OPTIONAL | TL_SPARSE, TL_LOWER_IS_BETTER},
    {"cpu_ns", "CPU clock", TL_DURATION, TL_DATA_ONLY},
    {"process", "Process", TL_TEXT, TL_DATA_ONLY},
    {"creator_tid", "Creator", TL_ID, TL_DATA_ONLY},
    {0},
};

/* The time in which a thread had work to do and could not do it. */
static int64_t held_up_ns(const struct tl_thread_times *times)
{
    const int64_t *state_ns = times->state_ns;

    return state_ns[TL_STATE_PREEMPTED] + state_ns[TL_STATE_READY] + state_ns[TL_STATE_LOCK] +
           state_ns[TL_STATE_IO] + state_ns[TL_STATE_MEMORY];
}

static int compare_held_up(const void *left, const void *right)
{
    return TL_COMPARE(held_up_ns(right), held_up_ns(left));
}

/* A thread that was never named bears its program's name, which seldom tells it from the others. */
static struct tl_cell label_cell(struct tl_table *table, const struct tl_model *model,
                                 const struct tl_thread *thread)
{
    bool unnamed = g_str_equal(thread->name, thread->process->name);

    if (g_str_equal(thread->name, thread->role) || (unnamed && model->processes->len == 1))
        return tl_text(thread->role);
    return tl_table_printf(table, "%s (%s)", thread->name, thread->role);
}

static struct tl_table *build(struct tl_results *results)
{
    g_autoptr(GArray) rows = g_array_copy(tl_threads_of(results)->rows);
    struct tl_table *table = tl_table_create(columns);

    g_array_sort(rows, compare_held_up);
    for (size_t i = 0; i < rows->len; i++) {
        const struct tl_thread_times *times = &g_array_index(rows, struct tl_thread_times, i);
        const struct tl_thread *thread = times->thread;

        TL_TABLE_ADD(table, tl_integer(thread->index), tl_integer(thread->process->pid),
                     tl_integer(thread->tid), label_cell(table, results->model, thread),
                     tl_text(thread->name), tl_text(thread->role), tl_integer(times->start_ns),
                     tl_integer(times->end_ns), tl_integer(times->end_ns - times->start_ns),
                     tl_states_cell(results->model->run, times->state_ns),
                     tl_integer(times->context_switches), tl_integer(times->migrations),
                     results->selection->timed || thread->pauses ? tl_absent()
                                                                 : tl_integer(thread->cpu_ns),
                     tl_text(thread->process->name),
                     thread->creator ? tl_integer(thread->creator->tid) : tl_absent());
    }
    return table;
}

const struct tl_view tl_threads_view = {
    .name = "threads",
    .key = "threads",
    .title = "Threads, most held up first",
    .summary = "each thread's time by state, its switches and migrations",
    .build = build,
    .summarize = tl_summarize_threads,
};
