#include "hidden_costs.h"

#include "analyzer/waits/hold_times.h"

/* What a change saves: sums over samples, each weighted by the share of it that is removed. */
struct saving {
    double samples;
    double own;    /* of the time that the samples stand for */
    double kernel; /* of the time that they could not see */
};

/*
 * A collision goes for certain. The rest of a call is its work, but also atomic instructions and
 * cache lines on their way, and goes if the advice does away with the call.
 */
static struct saving saving_of(const struct tl_sample *sample, const struct tl_terms *terms,
                               enum tl_case which)
{
    static const enum tl_lock_part least_parts[TL_CASE_COUNT] = {
        [TL_CASE_LIKELY] = TL_LOCK_PART_AVOIDABLE,
        [TL_CASE_HOPEFUL] = TL_LOCK_PART_CALL,
        [TL_CASE_WARY] = TL_LOCK_PART_COLLISION};

    if (!sample->lock)
        return (struct saving){.samples = 1};

    const struct tl_family_terms *family = &terms->families[sample->lock->family->index];
    double eased = family->removed ? 1 : MAX(1 - family->lock_cost, 0);
    bool collides = sample->part == TL_LOCK_PART_COLLISION;
    bool goes = collides || (family->removed && sample->part >= least_parts[which]);

    return (struct saving){1, goes ? eased : 0, collides || which != TL_CASE_WARY ? eased : 0};
}

static void add(struct saving *sum, struct saving part, double weight)
{
    sum->samples += weight * part.samples;
    sum->own += weight * part.own;
    sum->kernel += weight * part.kernel;
}

/* By role: its time in I/O calls, as far as that may have been on a core. */
static double *measure_io(const struct tl_population *population)
{
    double *io_ns = g_new0(double, population->roles->len + 1);

    for (guint i = 0; i < population->model->tallies->len; i++) {
        const struct tl_tally *tally =
            &g_array_index(population->model->tallies, struct tl_tally, i);

        if (tally->thread->start_ns < population->to_ns &&
            tally->thread->end_ns > population->from_ns &&
            tl_wait_kind_state(tally->kind) == TL_STATE_IO)
            io_ns[population->participants[tally->thread->index].role] += (double)tally->time_ns;
    }
    for (guint i = 0; i < population->threads->len; i++) {
        const struct tl_thread *thread = population->threads->pdata[i];

        for (uint32_t j = tl_thread_find_wait(thread, population->from_ns); j < thread->wait_count;
             j++) {
            struct tl_wait wait = tl_thread_wait(thread, j);

            if (wait.begin_ns < population->to_ns && tl_wait_kind_state(wait.kind) == TL_STATE_IO)
                io_ns[population->participants[thread->index].role] +=
                    (double)tl_thread_work_ns(thread, wait.begin_ns, wait.end_ns);
        }
    }
    return io_ns;
}

/*
 * Without leave to sample the kernel, the futex calls are missing from the samples. These functions
 * enter the kernel for little else than I/O and their locks, so the rest of the unsampled time goes
 * by their share of the samples.
 */
static double saved_share(const struct tl_population *population, uint32_t role,
                          const struct saving *of_role, const struct saving *of_tag,
                          const double *io_ns)
{
    double work_ns = MAX(tl_population_role(population, role)->work_ns, 1);
    double seen =
        io_ns ? MIN(of_role->samples * (double)population->model->run->sampling.period / work_ns, 1)
              : 1;
    double unseen = io_ns ? MAX(1 - seen - io_ns[role] / work_ns, 0) : 0;

    return (seen * of_tag->own + unseen * of_tag->kernel) / of_tag->samples;
}

void tl_hidden_costs_apply(const struct tl_replay *replay, struct tl_terms *terms,
                           enum tl_case which)
{
    const struct tl_population *population = replay->population;
    const struct tl_model *model = population->model;
    g_autofree struct saving *by_stack = g_new0(struct saving, model->stacks->len);
    g_autofree struct saving *by_role = g_new0(struct saving, terms->role_count + 1);
    bool saves = false;

    for (guint i = 0; i < model->samples->len; i++) {
        const struct tl_sample *sample = &g_array_index(model->samples, struct tl_sample, i);
        struct saving saving = saving_of(sample, terms, which);

        if (sample->time_ns < MAX(population->from_ns, sample->thread->start_ns) ||
            sample->time_ns >= MIN(population->to_ns, sample->thread->end_ns))
            continue;
        add(&by_stack[sample->stack->index], saving, 1);
        add(&by_role[population->participants[sample->thread->index].role], saving, 1);
        saves |= saving.kernel > 0 || saving.own > 0;
    }
    if (!saves)
        return;

    g_autofree struct saving *by_tag = g_new0(struct saving, terms->tag_count + 1);
    g_autofree double *io_ns = model->run->sampling.kernel ? NULL : measure_io(population);

    for (guint i = 0; i < replay->tags.votes->len; i++) {
        const struct tl_vote *vote = &g_array_index(replay->tags.votes, struct tl_vote, i);

        add(&by_tag[vote->subject], by_stack[vote->stack],
            1 / MAX(by_stack[vote->stack].samples, 1));
    }
    for (uint32_t tag = 0; tag < terms->tag_count; tag++) {
        uint32_t role = g_array_index(replay->tags.roles, uint32_t, tag);
        const struct saving *saving = by_tag[tag].samples > 0 ? &by_tag[tag] : &by_role[role];

        if (saving->samples > 0)
            terms->paces[tag] *=
                (float)MAX(1 - saved_share(population, role, &by_role[role], saving, io_ns), 0);
    }
}
