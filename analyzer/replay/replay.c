#include "replay.h"

#include <math.h>

#include <threadlane/analyzer/utilization.h>

#include "causes.h"
#include "writer.h"

/* Segments and waits. A range with more is abridged, so that time and memory stay bounded. */
#define MOST_PLAYED 400000
#define ABRIDGED_SLICES 16
#define ABRIDGED_SLICE_EVENTS 12000
/* Computation is cut into about this many actions, but none shorter than a wake-up. */
#define GRAINS 40000
#define LEAST_GRAIN_NS 50000
/* Friction is kept until the unchanged replay is this close to the recording. */
#define CLOSE_ENOUGH 0.995
#define BISECTIONS 8
/*
 * At the full dose, each lock is handed from thread to thread, and keeps all its waiting unless the
 * simulation explains three quarters of it. At twice that, it keeps all in any case. Below 0,
 * waiters wake sooner, and at -1 at once.
 */
#define FULL_DOSE 4.0
/* For the interval only: added cores may be hyperthreads, and share caches and memory. */
#define WARY_CORE_WORTH 0.7
/* Of the cores. The recorder itself can take a tenth of a small machine. */
#define DISTURBING_SHARE 0.2

bool tl_replay_is_disturbed(const struct tl_replay *replay)
{
    return replay->other_cores > DISTURBING_SHARE * tl_run_capacity(replay->population->model->run);
}

static uint64_t count_events(const struct tl_population *population, int64_t from_ns, int64_t to_ns)
{
    uint64_t count = 0;

    for (guint i = 0; i < population->threads->len; i++) {
        const struct tl_thread *thread = population->threads->pdata[i];

        if (thread->start_ns < to_ns && thread->end_ns > from_ns)
            count += tl_thread_find_segment(thread, to_ns) -
                     tl_thread_find_segment(thread, from_ns) + tl_thread_find_wait(thread, to_ns) -
                     tl_thread_find_wait(thread, from_ns);
    }
    return count;
}

static void add_slice(struct tl_replay *replay, int64_t from_ns, int64_t to_ns,
                      uint64_t most_events)
{
    const struct tl_population *population = replay->population;
    uint64_t events = count_events(population, from_ns, to_ns);
    double share = events > most_events ? (double)most_events / (double)events : 1, work_ns = 0;
    int64_t played_ns = MAX(llround(share * (double)(to_ns - from_ns)), 1);
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    g_autoptr(GArray) points = g_array_new(false, false, sizeof(struct tl_sync_point));

    for (guint i = 0; i < population->roles->len; i++)
        work_ns += tl_population_role(population, i)->work_ns +
                   tl_population_role(population, i)->lock_wait_ns /
                       tl_population_role(population, i)->width;

    struct tl_excerpt excerpt = {population,
                                 from_ns,
                                 from_ns + played_ns,
                                 threads,
                                 tl_workload_create(MAX(share * work_ns / GRAINS, LEAST_GRAIN_NS)),
                                 points,
                                 replay->endings.timed_role != TL_NONE,
                                 tl_replay_is_disturbed(replay),
                                 replay->other_cores};

    for (guint i = 0; i < population->threads->len; i++) {
        if (tl_excerpt_has(&excerpt, population->threads->pdata[i]))
            g_ptr_array_add(threads, population->threads->pdata[i]);
    }
    tl_causes_add_points(&excerpt, &replay->endings);
    tl_holdings_add_points(replay->holdings, &excerpt);

    int64_t last_ns = tl_scripts_write(&excerpt, replay->holdings, &replay->tags);
    struct tl_slice slice = {excerpt.workload, (double)(to_ns - from_ns) / (double)played_ns,
                             (double)(excerpt.to_ns - last_ns)};

    replay->is_abridged |= share < 1;
    g_array_append_val(replay->slices, slice);
}

static void add_slices(struct tl_replay *replay)
{
    const struct tl_population *population = replay->population;
    int64_t length_ns = population->to_ns - population->from_ns;
    int64_t count = count_events(population, population->from_ns, population->to_ns) > MOST_PLAYED
                        ? MIN(ABRIDGED_SLICES, length_ns)
                        : 1;

    for (int64_t i = 0; i < count && length_ns > 0; i++)
        add_slice(replay, population->from_ns + length_ns * i / count,
                  population->from_ns + length_ns * (i + 1) / count,
                  count > 1 ? ABRIDGED_SLICE_EVENTS : MOST_PLAYED);
}

struct tl_terms *tl_replay_terms(const struct tl_replay *replay, enum tl_case which)
{
    const struct tl_population *population = replay->population;
    struct tl_terms *terms =
        tl_terms_create(tl_run_capacity(population->model->run), population->model->families->len,
                        population->roles->len, replay->tags.roles->len);

    terms->waking = replay->waking;
    terms->handover = replay->handover;
    for (uint32_t i = 0; i < terms->family_count; i++)
        terms->families[i].friction = replay->friction[i];
    for (uint32_t i = 0; i < terms->role_count; i++) {
        const struct tl_role *role = tl_population_role(population, i);
        /* Work that a clock or the end of a slice cuts off has no fixed share for each thread. */
        bool is_cut_off =
            i == replay->endings.timed_role || (replay->is_abridged && role->ends_together);

        terms->roles[i].may_stop_early = which == TL_CASE_HOPEFUL && replay->endings.is_in_doubt[i];
        terms->roles[i].in_team = role->meets_at_barriers;
        terms->roles[i].lends = (is_cut_off && !role->meets_at_barriers) ||
                                (which == TL_CASE_LIKELY && role->shares_work) ||
                                (which == TL_CASE_HOPEFUL && role->ends_together);
    }

    if (which == TL_CASE_HOPEFUL)
        terms->skipped |= TL_ACTION_DOUBTFUL;
    return terms;
}

double tl_replay_run(const struct tl_replay *replay, const struct tl_terms *terms,
                     struct tl_notes *notes)
{
    double length_ns = 0;

    for (guint i = 0; i < replay->slices->len; i++) {
        const struct tl_slice *slice = &g_array_index(replay->slices, struct tl_slice, i);

        if (notes)
            notes->weight = slice->weight;
        length_ns +=
            slice->weight * (tl_engine_run(slice->workload, terms, notes) + slice->idle_ns);
    }
    return length_ns;
}

/* By family: the share of its recorded waiting that the simulation does not bring about. */
static void find_unexplained(const struct tl_replay *replay, const double *simulated_ns,
                             double *shares, uint32_t count)
{
    for (guint i = 0; i < replay->slices->len; i++) {
        const struct tl_slice *slice = &g_array_index(replay->slices, struct tl_slice, i);

        for (guint j = 0; j < slice->workload->scripts->len; j++) {
            const GArray *actions =
                g_array_index(slice->workload->scripts, struct tl_script, j).actions;

            for (guint k = 0; k < actions->len; k++) {
                const struct tl_action *action = &g_array_index(actions, struct tl_action, k);

                if (action->kind == TL_ACTION_FRICTION)
                    shares[action->family] += slice->weight * action->ns;
            }
        }
    }
    for (uint32_t i = 0; i < count; i++)
        shares[i] = shares[i] > simulated_ns[i] ? 1 - simulated_ns[i] / shares[i] : 0;
}

static double run_with_dose(struct tl_replay *replay, struct tl_terms *terms,
                            const double *unexplained, double dose)
{
    terms->waking = replay->waking = (float)MIN(1 + dose, 1);
    dose = MAX(dose, 0);
    terms->handover = replay->handover = (float)MIN(dose / FULL_DOSE, 1);
    for (uint32_t i = 0; i < terms->family_count; i++)
        terms->families[i].friction = replay->friction[i] =
            (float)MIN(dose * unexplained[i] + MAX(dose / FULL_DOSE - 1, 0), 1);
    return tl_replay_run(replay, terms, NULL);
}

/*
 * Threads also collide at a lock that is far from full, and then sleep for longer than it was
 * held. That cannot be simulated from sums, so as little of the recorded waiting is kept as brings
 * the replay up to the recorded length. Returns that replay's length, with the tracer's time.
 */
static double calibrate(struct tl_replay *replay)
{
    g_autoptr(tl_terms) terms = tl_replay_terms(replay, TL_CASE_LIKELY);
    g_autofree double *simulated_ns = g_new0(double, terms->family_count + 1);
    g_autofree double *unexplained = g_new0(double, terms->family_count + 1);
    double wanted_ns = (double)replay->selection->collected_ns, least = 0, most = 0;

    terms->skipped = 0;

    double length_ns = tl_replay_run(replay, terms, &(struct tl_notes){.waited_ns = simulated_ns});

    if (fabs(length_ns / wanted_ns - 1) <= 1 - CLOSE_ENOUGH)
        return length_ns;
    find_unexplained(replay, simulated_ns, unexplained, terms->family_count);
    if (length_ns > wanted_ns)
        least = -1;
    else
        most = 2 * FULL_DOSE;

    double furthest_ns = run_with_dose(replay, terms, unexplained, least + most);

    /* If recorded lock waiting cannot change the replay's length notably, none of it is added. */
    if (fabs(furthest_ns / length_ns - 1) <= 1 - CLOSE_ENOUGH)
        return run_with_dose(replay, terms, unexplained, 0);
    wanted_ns = CLOSE_ENOUGH * (most > 0 ? MIN(wanted_ns, furthest_ns) : wanted_ns);
    for (int i = 0; i < BISECTIONS; i++) {
        double dose = (least + most) / 2;

        if (run_with_dose(replay, terms, unexplained, dose) >= wanted_ns)
            most = dose;
        else
            least = dose;
    }
    return run_with_dose(replay, terms, unexplained, most);
}

static double lost_share(const struct tl_population *population)
{
    const GArray *losses = population->model->losses;
    int64_t lost_ns = 0, counted_ns = population->from_ns;

    for (guint i = 0; i < losses->len; i++) {
        const struct tl_loss *loss = &g_array_index(losses, struct tl_loss, i);
        int64_t end_ns = MIN(loss->end_ns, population->to_ns);

        lost_ns += MAX(end_ns - MAX(loss->begin_ns, counted_ns), 0);
        counted_ns = MAX(counted_ns, end_ns);
    }
    return (double)lost_ns / (double)MAX(population->to_ns - population->from_ns, 1);
}

static void measure_baselines(struct tl_replay *replay, double with_tracer_ns)
{
    for (enum tl_case which = 0; which < TL_CASE_COUNT; which++) {
        g_autoptr(tl_terms) terms = tl_replay_terms(replay, which);
        struct tl_notes notes = {.notes_peers = which == TL_CASE_LIKELY};

        if (which == TL_CASE_WARY)
            terms->cores = tl_replay_wary_cores(replay, terms->cores);
        replay->baseline_ns[which] = MAX(tl_replay_run(replay, terms, &notes), 1);
        replay->forced = MAX(replay->forced, notes.forced);
    }

    double recorded_ns = (double)replay->selection->collected_ns;

    replay->tracer_ns = CLAMP(with_tracer_ns - replay->baseline_ns[TL_CASE_LIKELY], 0, recorded_ns);
    replay->error =
        replay->baseline_ns[TL_CASE_LIKELY] / MAX(recorded_ns - replay->tracer_ns, 1) - 1;
}

double tl_replay_wary_cores(const struct tl_replay *replay, double cores)
{
    const struct tl_run *run = replay->population->model->run;
    double recorded = tl_run_capacity(run);

    if (cores > recorded)
        cores = recorded + (cores - recorded) * WARY_CORE_WORTH;
    return MAX(cores - replay->other_cores, MIN(cores, 1));
}

static double other_cores(struct tl_results *results, const struct tl_population *population)
{
    const struct tl_utilization *utilization = tl_utilization_of(results);

    /* To a filter, the threads that it leaves out are other work too. */
    if (!utilization->measured || !utilization->others ||
        results->selection->threads->len < population->threads->len)
        return 0;
    return MAX((double)utilization->others_ns / (double)MAX(results->selection->collected_ns, 1) -
                   (utilization->cpus - utilization->capacity),
               0);
}

static void clear_slice(void *slice)
{
    tl_workload_destroy(((struct tl_slice *)slice)->workload);
}

static void *analyze(struct tl_results *results)
{
    struct tl_replay *replay = g_new(struct tl_replay, 1);
    struct tl_population *population = tl_population_create(results);

    *replay = (struct tl_replay){.selection = results->selection,
                                 .population = population,
                                 .endings = tl_endings_find(population),
                                 .holdings = tl_holdings_gather(population),
                                 .tags = tl_tags_create(),
                                 .slices = g_array_new(false, false, sizeof(struct tl_slice)),
                                 .friction = g_new0(float, results->model->families->len),
                                 .waking = 1,
                                 .other_cores = other_cores(results, population),
                                 .lost_share = lost_share(population)};
    g_array_set_clear_func(replay->slices, clear_slice);
    add_slices(replay);

    measure_baselines(replay, calibrate(replay));
    return replay;
}

static void destroy(void *result)
{
    struct tl_replay *replay = result;

    g_array_unref(replay->slices);
    tl_tags_clear(&replay->tags);
    tl_holdings_destroy(replay->holdings);
    g_array_unref(replay->endings.followers);
    g_free(replay->endings.is_in_doubt);
    tl_population_destroy(replay->population);
    g_free(replay->friction);

    g_free(replay);
}

const struct tl_replay *tl_replay_of(struct tl_results *results)
{
    static const struct tl_analysis analysis = {analyze, destroy};

    return tl_results_get(results, &analysis);
}
