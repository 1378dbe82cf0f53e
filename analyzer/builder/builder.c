/*
 * Builds a model in two phases. Feeding (feed.c) only files each event under its thread or object,
 * since events are written late and definitions may follow their use. Finishing then runs five
 * stages. Each is a folder, whose header says what it reads and writes.
 */
#include "links/links.h"
#include "locks/locks.h"
#include "naming/naming.h"
#include "settle/settle.h"
#include "states/states.h"

static void measure_duration(struct tl_builder *builder)
{
    struct tl_model *model = &builder->model->base;
    const struct tl_run *run = model->run;
    int64_t end_ns = run->end_ns == TL_UNMEASURED ? builder->last_ns : run->end_ns;
    uint64_t duration_ns = (uint64_t)MAX(end_ns, run->start_ns) - (uint64_t)run->start_ns;

    builder->origin_ns = run->start_ns;
    if (run->startup_end_ns) {
        builder->cut_at_ns = run->startup_end_ns - run->start_ns;
        builder->cut_ns = run->startup_end_ns - run->startup_begin_ns;
    }
    if (duration_ns <= TL_MAX_DURATION_NS)
        model->duration_ns = (int64_t)duration_ns;
    else
        g_set_error(&builder->error, TL_ERROR, TL_ERROR_FAILED,
                    "the recording spans %.0f hours, and the limit is %.0f",
                    (double)duration_ns / 3.6e12, (double)TL_MAX_DURATION_NS / 3.6e12);
}

static void settle(struct tl_builder *builder)
{
    /* Threads and objects become final, and then the contexts can point at them. */
    tl_lives_settle(builder);
    tl_pauses_settle(builder);
    tl_step_downs_settle(builder);
    tl_found_states_settle(builder); /* needs the pauses */
    tl_objects_merge_shared(builder);
    tl_round_trips_settle(builder); /* adds contexts */
    tl_builder_resolve_contexts(builder);

    tl_amounts_settle(builder);
    tl_spans_settle(builder);
    tl_waits_settle(builder);
    tl_samples_settle(builder);
}

static void find_locks(struct tl_builder *builder)
{
    tl_parking_find_locks(builder);
    tl_futexes_classify(builder); /* those that parking made, too */
    tl_semaphores_classify(builder);
    tl_hidden_locks_find(builder);
}

/* Holds are in order of release from the first pass until the last. */
static void link_waits(struct tl_builder *builder)
{
    tl_holds_order_by_release(builder);
    tl_file_locks_settle(builder);
    tl_wakers_link_signals(builder);
    tl_waits_split_conditions(builder); /* needs the signal's instant, and adds waits for locks */
    tl_wakers_link_locks(builder);
    tl_holds_find_beginnings(builder);
}

static void find_states(struct tl_builder *builder)
{
    tl_pauses_cut(builder);
    tl_segments_build(builder); /* segments hold indices of waits, so none is added after this */
    tl_aio_find_completions(builder);
    tl_spare_cores_measure(builder);
}

static void give_names(struct tl_builder *builder)
{
    tl_callers_find(builder);
    tl_roles_assign(builder);
    tl_roles_name_stripped(builder);
    tl_objects_make_up_joins(builder); /* named after roles */
    tl_families_form(builder);         /* named after callers, once all objects exist */
    tl_holders_name(builder);
    tl_hold_samples_settle(builder); /* scaled by family */
    tl_sums_settle(builder);
    tl_own_code_fold(builder); /* last, so that it changes no name */
}

struct tl_model *tl_builder_finish(struct tl_builder *builder, struct tl_run *run, GError **error)
{
    builder->model->base.run = run;
    if (!builder->error)
        measure_duration(builder);
    if (builder->error) {
        g_propagate_error(error, g_steal_pointer(&builder->error));
        tl_model_destroy(tl_builder_dismantle(builder));
        return NULL;
    }
    settle(builder);
    find_locks(builder);
    link_waits(builder);
    find_states(builder);
    give_names(builder);
    return tl_builder_dismantle(builder);
}

void tl_builder_abandon(struct tl_builder *builder)
{
    tl_model_destroy(tl_builder_dismantle(builder));
}
