#include "cells.h"
#include "views.h"

#include <threadlane/analyzer/locks.h>

static const struct tl_column instance_columns[] = {
    {"id", "ID", TL_ID, TL_DATA_ONLY},
    {"name", "Instance", TL_TEXT},
    {"acquisitions", "Acquired", TL_COUNT},
    {"contentions", "Contended", TL_COUNT},
    {"wait_ns", "Wait", TL_DURATION},
    {"max_wait_ns", "Longest", TL_DURATION},
    {"made_by", "Made by", TL_TEXT, TL_OPTIONAL | TL_SPARSE},
    {0},
};

static const struct tl_column columns[] = {
    {"id", "ID", TL_ID},
    {"name", "Lock", TL_TEXT, .compare = TL_NAMES_ROW},
    {"kind", "Kind", TL_TEXT, TL_OPTIONAL},
    {"acquisitions", "Acquired", TL_COUNT, .compare = TL_NO_DIRECTION},
    {"contentions", "Contended", TL_COUNT, .compare = TL_LOWER_IS_BETTER},
    {"wait_ns", "Total wait", TL_DURATION, .compare = TL_LOWER_IS_BETTER},
    {"median_wait_ns", "Median wait", TL_DURATION, TL_OPTIONAL},
    {"p99_wait_ns", "p99 wait", TL_DURATION, TL_OPTIONAL},
    {"max_wait_ns", "Longest wait", TL_DURATION},
    {"instance_count", "Instances", TL_COUNT, TL_OPTIONAL, TL_NO_DIRECTION},
    {"max_waiters", "Most waiters", TL_COUNT, TL_OPTIONAL},
    {"idle_core_wait_ns", "With a core unused", TL_DURATION, TL_OPTIONAL, TL_LOWER_IS_BETTER},
    {"contended_holds", "Contended holds", TL_COUNT, TL_DATA_ONLY},
    {"hold_ns", "Contended hold", TL_DURATION, TL_DATA_ONLY},
    {"mean_hold_ns", "Mean hold", TL_DURATION, TL_OPTIONAL},
    {"max_hold_ns", "Longest hold", TL_DURATION, TL_OPTIONAL},
    {"handoff_ns", "Hand-off", TL_DURATION, TL_OPTIONAL},
    {"unattributed_ns", "Unattributed", TL_DURATION, TL_OPTIONAL},
    {"timeouts", "Timeouts", TL_COUNT, TL_OPTIONAL | TL_SPARSE},
    {"top_waiter", "Top waiter", TL_TEXT, TL_DATA_ONLY},
    {"top_holder", "Top holder", TL_TEXT, TL_DATA_ONLY},
    {"holder_states", "Holder states", TL_RECORD, TL_DATA_ONLY, .columns = tl_state_columns},
    {"handoff_states", "Hand-off states", TL_RECORD, TL_DATA_ONLY, .columns = tl_state_columns},
    {"held_ns", "Held", TL_DURATION},
    {"ceiling", "Ceiling", TL_NUMBER},
    {"waiters", "Who waited", TL_LIST, .columns = tl_site_columns},
    {"holders", "Who held it meanwhile", TL_LIST, .columns = tl_holder_columns},
    {"instances", "Instances", TL_LIST, TL_SPARSE, .columns = instance_columns},
    {0},
};

static void add_instance(struct tl_table *table, size_t index, void *instances)
{
    const struct tl_lock_instance *instance =
        &g_array_index((GArray *)instances, struct tl_lock_instance, index);
    const struct tl_object *object = instance->object;

    TL_TABLE_ADD(table, tl_integer(object->index), tl_text(object->name),
                 tl_integer(instance->acquisitions), tl_integer((int64_t)instance->contentions),
                 tl_integer(instance->wait_ns),
                 instance->contentions ? tl_integer(instance->max_wait_ns) : tl_absent(),
                 object->made_at && object->made_at->caller ? tl_caller_cell(table, object->made_at)
                                                            : tl_absent());
}

/* A program may make a lock for each of millions of objects. */
static struct tl_cell instances_cell(GArray *instances)
{
    return tl_nested(
        tl_table_create_lazy(instance_columns, (struct tl_row_source){instances->len, add_instance,
                                                                      .context = instances}));
}

static struct tl_cell top_caller_cell(struct tl_table *table, const GArray *sites)
{
    return sites->len ? tl_caller_cell(table, g_array_index(sites, struct tl_site, 0).stack)
                      : tl_absent();
}

static void add_lock(struct tl_table *table, const struct tl_run *run, const struct tl_lock *lock)
{
    const struct tl_family *family = lock->family;
    const GArray *waiters = lock->waiters.by_caller, *holders = lock->holders.by_caller;

    TL_TABLE_ADD(table, tl_integer(family->index), tl_text(family->name),
                 tl_text(tl_object_kind_name(family->kind)), tl_integer(lock->acquisitions),
                 tl_integer((int64_t)lock->contentions), tl_integer(lock->wait_ns),
                 tl_integer(lock->median_wait_ns), tl_integer(lock->p99_wait_ns),
                 tl_integer(lock->max_wait_ns), tl_integer(lock->instances->len),
                 tl_integer(lock->max_waiters), tl_integer(lock->idle_core_wait_ns),
                 tl_integer((int64_t)lock->contended_holds), tl_integer(lock->hold_ns),
                 tl_integer(lock->mean_hold_ns), tl_integer(lock->max_hold_ns),
                 tl_integer(lock->handoff_ns), tl_integer(lock->unattributed_ns),
                 tl_integer((int64_t)lock->timeouts), top_caller_cell(table, waiters),
                 top_caller_cell(table, holders), tl_states_cell(run, lock->holder_state_ns),
                 tl_states_cell(run, lock->handoff_state_ns), tl_integer(lock->held_ns),
                 tl_real(lock->ceiling), tl_sites_cell(waiters, lock->wait_ns),
                 tl_holders_cell(run, holders, lock->wait_ns), instances_cell(lock->instances));
}

static struct tl_table *build(struct tl_results *results)
{
    const GArray *locks = tl_locks_of(results)->rows;

    if (locks->len == 0 && !tl_saw_locks(results->model))
        return NULL;

    struct tl_table *table = tl_table_create(columns);

    for (size_t i = 0; i < locks->len; i++)
        add_lock(table, results->model->run, &g_array_index(locks, struct tl_lock, i));
    return table;
}

static size_t count_contended(struct tl_results *results)
{
    const GArray *locks = tl_locks_of(results)->rows;
    size_t count = 0;

    while (count < locks->len && g_array_index(locks, struct tl_lock, count).wait_ns > 0)
        count++;
    return count;
}

const struct tl_view tl_locks_view = {
    .name = "locks",
    .key = "locks",
    .title = "Locks",
    .summary = "contention, with the stacks that waited and those that held the lock",
    .build = build,
    .telling_rows = count_contended,
    .needs = TL_NEEDS_CALLS,
    .summarize = tl_summarize_locks,
};
