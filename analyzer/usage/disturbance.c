#include <threadlane/analyzer/disturbance.h>

#include <threadlane/analyzer/critical_path.h>

#include <math.h>

#include "analyzer/common/activity.h"
#include "analyzer/model/layout.h"

/*
 * What recording adds to each, as bench/operations measures it in virtual machines of about 3 GHz.
 * Events that follow the program, as those of `switches` do, cost more for each core.
 */
#define SWITCH_NS 1000
#define SWITCH_A_CORE_NS 30
#define TRACEPOINTS_NS 1500
#define BIRTH_NS 10000
#define BIRTH_A_CORE_NS 3300
#define SAMPLE_NS 10000
#define ACQUISITION_NS 7
#define WAIT_NS 400

struct account {
    double cost_ns[TL_COST_COUNT];
    double busy_ns; /* on a core, costs included */
    unsigned wrapper_samples;
};

static unsigned count_following_cores(const struct tl_run *run)
{
    return run->scheduler == TL_SCHEDULER_SWITCHES || run->attached ? run->cpus : 0;
}

static void charge_switches(const struct tl_model *model, const struct tl_thread *thread,
                            struct account *account)
{
    double switch_ns = SWITCH_NS + SWITCH_A_CORE_NS * count_following_cores(model->run);
    struct tl_segment_cursor cursor = tl_segments_in(thread, 0, model->duration_ns);

    for (struct tl_segment segment; tl_segment_next(&cursor, &segment);) {
        if (tl_state_computes(segment.state))
            account->busy_ns += (double)(segment.end_ns - segment.start_ns);
        if (!segment.switched_out)
            continue;

        enum tl_scheduler source = tl_model_scheduler_in(model, segment.start_ns, segment.start_ns);

        account->cost_ns[TL_COST_SWITCHES] += source == TL_SCHEDULER_TRACEPOINTS
                                                  ? switch_ns + TRACEPOINTS_NS
                                              : source == TL_SCHEDULER_SWITCHES ? switch_ns
                                                                                : 0;
    }
}

/* The creator and the new thread each do about half. */
static void charge_birth(const struct tl_run *run, const struct tl_thread *thread,
                         struct account *accounts)
{
    double half_ns = (BIRTH_NS + BIRTH_A_CORE_NS * count_following_cores(run)) / 2.0;

    if (!thread->creator)
        return;
    accounts[thread->index].cost_ns[TL_COST_BIRTHS] += half_ns;
    accounts[thread->creator->index].cost_ns[TL_COST_BIRTHS] += half_ns;
}

static void charge_calls(const struct tl_model *model, struct account *accounts)
{
    for (guint i = 0; i < model->tallies->len; i++) {
        const struct tl_tally *tally = &g_array_index(model->tallies, struct tl_tally, i);

        accounts[tally->thread->index].cost_ns[TL_COST_WRAPPERS] +=
            ACQUISITION_NS * (double)tally->count;
    }
    for (guint i = 0; i < model->threads->len; i++) {
        const struct tl_thread *thread = model->threads->pdata[i];

        if (thread->process->wrapped)
            accounts[i].cost_ns[TL_COST_WRAPPERS] += WAIT_NS * (double)thread->wait_count;
    }
}

/* The wrappers' samples count where they show more than the calls do, beyond what chance could. */
static void charge_samples(const struct tl_model *model, struct account *accounts)
{
    const struct tl_run_sampling *sampling = &model->run->sampling;
    unsigned in_wrappers = 0;

    for (guint i = 0; i < model->samples->len; i++) {
        const struct tl_sample *sample = &g_array_index(model->samples, struct tl_sample, i);
        struct account *account = &accounts[sample->thread->index];

        account->cost_ns[TL_COST_SAMPLES] += SAMPLE_NS;
        for (uint32_t depth = 0; depth < MIN(sample->stack->depth, 2); depth++) {
            bool is_tracers = g_str_equal(sample->stack->frames[depth]->module, TL_TRACER_FRAME);

            account->wrapper_samples += is_tracers;
            in_wrappers += is_tracers;
        }
    }
    for (guint i = 0; sampling->is_clock && in_wrappers && i < model->threads->len; i++) {
        double *cost_ns = &accounts[i].cost_ns[TL_COST_WRAPPERS];
        double sure_share = 1 - 1 / sqrt(in_wrappers);

        *cost_ns =
            MAX(*cost_ns, sure_share * accounts[i].wrapper_samples * (double)sampling->period);
    }
}

struct accounts {
    GArray *by_thread; /* struct account */
};

static void *charge_threads(struct tl_results *results)
{
    const struct tl_model *model = results->model;
    GArray *by_thread =
        g_array_set_size(g_array_new(false, true, sizeof(struct account)), model->threads->len);
    struct account *accounts = (void *)by_thread->data;

    for (guint i = 0; i < model->threads->len; i++) {
        charge_switches(model, model->threads->pdata[i], &accounts[i]);
        charge_birth(model->run, model->threads->pdata[i], accounts);
    }
    charge_calls(model, accounts);
    charge_samples(model, accounts);
    return g_memdup2(&(struct accounts){by_thread}, sizeof(struct accounts));
}

static const struct tl_data_layout accounts_layout =
    TL_LAYOUT(accounts, TL_MEMBER(ARRAY, accounts, by_thread));

static const struct account *accounts_of(struct tl_results *results)
{
    static const struct tl_stored_analysis analysis = {"costs", charge_threads, &accounts_layout,
                                                       .ignores_selection = true};
    const struct accounts *accounts = tl_results_get_stored(results, &analysis);

    return (const void *)accounts->by_thread->data;
}

static double sum_costs(const struct account *account)
{
    double sum_ns = 0;

    for (enum tl_cost cost = 0; cost < TL_COST_COUNT; cost++)
        sum_ns += account->cost_ns[cost];
    return sum_ns;
}

/* Adds the costs that lie in so much of an account's time on a core. */
static void add_part(struct account *sum, const struct account *account, double busy_ns)
{
    double part = busy_ns / MAX(MAX(account->busy_ns, sum_costs(account)), 1);

    sum->busy_ns += busy_ns;
    for (enum tl_cost cost = 0; cost < TL_COST_COUNT; cost++)
        sum->cost_ns[cost] += part * account->cost_ns[cost];
}

/* A thread that awaits a core is held up by the costs of all. */
static struct account follow_path(const struct tl_critical_path *path,
                                  const struct account *accounts, const struct account *all)
{
    struct account on_path = {.cost_ns[TL_COST_LOADING] = (double)path->state_ns[TL_STATE_TRACER]};

    for (guint i = 0; i < path->stretch_count; i++) {
        struct tl_path_stretch stretch = tl_path_stretch(path, i);
        int64_t busy_ns = tl_thread_states_ns(stretch.thread, stretch.start_ns, stretch.end_ns,
                                              tl_state_computes);

        add_part(&on_path, &accounts[stretch.thread->index], (double)busy_ns);
    }
    add_part(&on_path, all, (double)tl_states_ns(path->state_ns, tl_state_queues));
    return on_path;
}

static void raise_to(struct tl_disturbance *disturbance, const struct account *account,
                     double whole_ns)
{
    double share = MIN(sum_costs(account) / MAX(whole_ns, 1), 1);

    if (share <= disturbance->share)
        return;
    disturbance->share = share;
    for (enum tl_cost cost = 0; cost < TL_COST_COUNT; cost++) {
        if (account->cost_ns[cost] > account->cost_ns[disturbance->chief])
            disturbance->chief = cost;
    }
}

static void *analyze(struct tl_results *results)
{
    const struct tl_model *model = results->model;
    const struct tl_run *run = model->run;
    struct tl_disturbance *disturbance = g_new0(struct tl_disturbance, 1);

    if (run->foreign || (run->attached && run->contention)) {
        disturbance->share = NAN;
        return disturbance;
    }

    const struct account *accounts = accounts_of(results);
    struct account all = {0};

    for (guint i = 0; i < model->threads->len; i++)
        add_part(&all, &accounts[i], accounts[i].busy_ns);

    struct account on_path = follow_path(tl_critical_path_of(results), accounts, &all);

    raise_to(disturbance, &on_path, (double)results->selection->collected_ns);
    raise_to(disturbance, &all,
             tl_run_capacity(run) *
                 (double)tl_pauses_collected_ns(model->pauses, 0, model->duration_ns));
    return disturbance;
}

static const struct tl_data_layout layout = TL_LAYOUT(tl_disturbance);

const struct tl_disturbance *tl_disturbance_of(struct tl_results *results)
{
    static const struct tl_stored_analysis analysis = {"disturbance", analyze, .layout = &layout};

    return tl_results_get_stored(results, &analysis);
}
