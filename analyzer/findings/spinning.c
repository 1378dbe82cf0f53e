/*
 * Cores burnt in waiting: a loop of yields or tries, a runtime that spins before it sleeps, or code
 * that does nothing but look at memory.
 */
#include <threadlane/analyzer/profile.h>
#include <threadlane/analyzer/utilization.h>

#include "analyzer/common/activity.h"
#include "analyzer/replay/replay.h"
#include "remedy.h"

/* Of one core. The program's own loop that burns this much is a fault even with cores to spare. */
#define WASTEFUL_SHARE 0.5
#define LEAST_SAMPLES 10
/* Samples are few and do not tell what the loop awaited, so it takes more than other findings do.
 */
#define LEAST_SAMPLED_COST_SHARE 0.1

enum manner {
    IN_A_WAIT,
    YIELDING,
    RETRYING,
    LOOKING,
    MANNER_COUNT
};

static const struct {
    const char *deed, *cure;
} words[MANNER_COUNT] = {
    [IN_A_WAIT] = {"spinning in a wait",
                   "sleep sooner, or run no more threads than there are free cores"},
    [YIELDING] = {"calling sched_yield again and again",
                  "sleep on a condition or futex in place of the loop of yields"},
    [RETRYING] = {"repeating a call that came back at once, to no effect",
                  "let the call wait: give it a timeout above 0, and stop watching what is ready "
                  "but not wanted"},
    [LOOKING] = {"in a loop that only looks at memory",
                 "use a mutex, condition or futex, which sleeps, in place of the loop"},
};

struct spinning {
    const struct tl_replay *replay;
    struct tl_sites sites[MANNER_COUNT];
    int64_t core_ns[MANNER_COUNT];
    int64_t own_ns;      /* in loops of the program's, rather than of a runtime */
    int64_t yielding_ns; /* in its loops of yields, on a core or not */
    double *shares;  /* by role: of its computation, the looking that kept another from a core */
    double *looking; /* likewise: all of the looking */
};

static bool runs(enum tl_state state)
{
    return state == TL_STATE_RUNNING;
}

static void charge(struct spinning *spinning, enum manner manner, const struct tl_stack *stack,
                   int64_t core_ns)
{
    tl_sites_charge(&spinning->sites[manner], stack)->wait_ns += core_ns;
    spinning->core_ns[manner] += core_ns;
}

/* A runtime's own yields, as in std::atomic::wait, are few, and end in sleep. */
static bool is_own_yield(const struct tl_stack *stack)
{
    for (uint32_t depth = 0; depth < stack->caller_depth; depth++) {
        if (!strstr(stack->frames[depth]->function, "yield"))
            return false;
    }
    return stack->caller && !stack->caller->system && !tl_frame_is_runtime(stack->caller);
}

static void add_waits(const struct tl_diagnosis *diagnosis, struct spinning *spinning)
{
    struct tl_wait_cursor cursor = {.selection = diagnosis->selection};

    for (struct tl_selected_wait selected; tl_wait_next(&cursor, &selected);) {
        const struct tl_wait *wait = &selected.wait;
        enum manner manner = wait->kind == TL_WAIT_YIELD   ? YIELDING
                             : wait->kind == TL_WAIT_RETRY ? RETRYING
                                                           : IN_A_WAIT;
        int64_t call_ns = manner == IN_A_WAIT ? TL_SLEEP_CALL_NS : 0;

        if (tl_wait_kind_state(wait->kind) != TL_STATE_WAIT || tl_wait_is_join(wait) ||
            selected.to_ns - selected.from_ns <= call_ns)
            continue;

        int64_t core_ns =
            tl_thread_states_ns(selected.thread, selected.from_ns, selected.to_ns, runs) - call_ns;

        if (manner == YIELDING && is_own_yield(wait->stack))
            spinning->yielding_ns += selected.to_ns - selected.from_ns;
        if (core_ns > 0) {
            charge(spinning, manner, wait->stack, core_ns);
            spinning->own_ns += manner == IN_A_WAIT ? 0 : core_ns;
        }
    }
}

static bool is_in_wait(const struct tl_sample *sample)
{
    struct tl_wait wait;

    return tl_thread_wait_after(sample->thread, sample->time_ns, &wait) &&
           wait.begin_ns <= sample->time_ns;
}

static bool looks(const struct tl_sample *sample)
{
    return sample->stack->depth && sample->stack->frames[0]->idling == TL_IDLING_SPINS;
}

/*
 * How far spinning at that instant kept others from a core. With a core to spare it costs no time.
 */
static double crowding_at(const struct tl_diagnosis *diagnosis, int64_t time_ns)
{
    const struct tl_utilization *utilization = tl_utilization_of(diagnosis->results);
    const struct tl_selection *selection = diagnosis->selection;
    int64_t bin =
        (time_ns - selection->from_ns) * TL_SERIES_BINS / (selection->to_ns - selection->from_ns);

    return utilization->measured ? MIN(utilization->queued->mean[MIN(bin, TL_SERIES_BINS - 1)], 1)
                                 : 0;
}

static void add_samples(const struct tl_diagnosis *diagnosis, struct spinning *spinning)
{
    const struct tl_population *population = spinning->replay->population;
    const struct tl_run_sampling *sampling = &population->model->run->sampling;
    struct tl_sample_cursor cursor = {.selection = diagnosis->selection};
    g_autoptr(GPtrArray) samples = g_ptr_array_new();

    for (const struct tl_sample *sample;
         sampling->is_clock && (sample = tl_sample_next(&cursor));) {
        if (looks(sample) && !is_in_wait(sample))
            g_ptr_array_add(samples, (void *)sample);
    }
    for (guint i = 0; samples->len >= LEAST_SAMPLES && i < samples->len; i++) {
        const struct tl_sample *sample = samples->pdata[i];
        uint32_t role = population->participants[sample->thread->index].role;
        double share =
            (double)sampling->period / MAX(tl_population_role(population, role)->work_ns, 1);

        charge(spinning, LOOKING, sample->stack, sampling->period);
        spinning->own_ns += sample->stack->frames[0]->system ? 0 : sampling->period;
        spinning->shares[role] += crowding_at(diagnosis, sample->time_ns) * share;
        spinning->looking[role] += share;
    }
}

static void stop_spinning(struct tl_terms *terms, enum tl_case which, const void *context)
{
    const struct spinning *spinning = context;

    terms->never_spins = true;
    for (uint32_t tag = 0; tag < terms->tag_count; tag++) {
        double share = spinning->shares[g_array_index(spinning->replay->tags.roles, uint32_t, tag)];

        /* Sleeping frees the core but does not end the wait sooner, so the wary case keeps half. */
        terms->paces[tag] = (float)(1 - MIN(share, 1) / (which == TL_CASE_WARY ? 2 : 1));
    }
}

/* A runtime's workers wait in no code of the program's, but the thread that joins them does. */
static const struct tl_stack *pick_place(const struct tl_sites *sites)
{
    const struct tl_site *first = (const void *)sites->by_caller->data;

    for (guint i = 0; i < sites->by_caller->len; i++) {
        if (first[i].stack->caller && !tl_frame_is_runtime(first[i].stack->caller))
            return first[i].stack;
    }
    return first->stack;
}

static char *advise(const struct tl_stack *stack, enum manner manner, const char *caller)
{
    if (tl_stack_is_in_openmp(stack))
        return g_strdup("Set OMP_WAIT_POLICY=passive, or run no more OpenMP threads than there "
                        "are free cores.");
    return g_strdup_printf("In %s, %s.", caller, words[manner].cure);
}

static void stop_waiting(struct tl_terms *terms, enum tl_case which, const void *context)
{
    struct spinning without = *(const struct spinning *)context;

    without.shares = without.looking;
    stop_spinning(terms, which, &without);
    terms->skips_spins = true;
}

/* A loop is taken for a spin lock only if a function in its stack is named like one. */
static bool is_in_lock(const struct tl_stack *stack)
{
    for (uint32_t depth = 0; depth < MIN(stack->caller_depth + 1, stack->depth); depth++) {
        if (g_regex_match_simple("spin_?(rw_?)?(lock|mutex)|(::|_)(lock|acquire)$",
                                 stack->frames[depth]->function, G_REGEX_CASELESS, 0))
            return true;
    }
    return false;
}

/* With cores to spare, sleeping would gain nothing: what costs is that the lock is busy. */
static bool report_busy_lock(struct tl_diagnosis *diagnosis, const struct spinning *spinning,
                             const struct tl_stack *stack, int64_t total_ns, int64_t least_ns)
{
    struct tl_remedy sleeping = {.amend = stop_spinning, .context = spinning};
    struct tl_remedy remedy = {.amend = stop_waiting, .context = spinning};

    if (!is_in_lock(stack) || tl_remedy_gain_ns(diagnosis, &sleeping) >= least_ns ||
        tl_remedy_gain_ns(diagnosis, &remedy) <
            MAX(least_ns, LEAST_SAMPLED_COST_SHARE * diagnosis->own_ns))
        return false;

    g_autofree char *caller = tl_caller_describe(stack);
    struct tl_finding finding = {TL_FINDING_CONTENTION, g_strdup(stack->caller->function),
                                 .thread_ns = total_ns, .place = stack->caller};

    finding.message = g_strdup_printf("Threads spent %s spinning for a lock, mostly in %s. Such a "
                                      "lock makes no call, so its holders were not recorded.",
                                      TL_TIME(total_ns), caller);
    finding.advice = g_strdup("Hold this lock for less time, or split it by the data.");
    tl_remedy_price(diagnosis, &remedy, &finding);
    tl_diagnosis_add(diagnosis, finding);
    return true;
}

static void report(struct tl_diagnosis *diagnosis, const struct spinning *spinning,
                   enum manner manner, int64_t total_ns)
{
    struct tl_remedy remedy = {.amend = stop_spinning, .context = spinning};
    int64_t least_ns =
        MAX(diagnosis->least_cost_ns,
            manner == LOOKING ? (int64_t)(LEAST_SAMPLED_COST_SHARE * diagnosis->own_ns) : 0);

    /*
     * A yield loop's time on a core depends on the scheduler, so one that lasts the whole run
     * counts whatever it got.
     */
    bool always_yields = manner == YIELDING && spinning->yielding_ns >= diagnosis->own_ns;

    if (total_ns >= least_ns &&
        report_busy_lock(diagnosis, spinning, pick_place(&spinning->sites[manner]), total_ns,
                         least_ns))
        return;
    if (!always_yields &&
        (total_ns < least_ns || (spinning->own_ns < WASTEFUL_SHARE * diagnosis->own_ns &&
                                 tl_remedy_gain_ns(diagnosis, &remedy) < least_ns)))
        return;

    const struct tl_stack *stack = pick_place(&spinning->sites[manner]);
    g_autofree char *caller = tl_caller_describe(stack);
    struct tl_finding finding = {
        TL_FINDING_SPINNING, g_strdup(stack->caller ? stack->caller->function : caller),
        .advice = advise(stack, manner, caller), .thread_ns = total_ns, .place = stack->caller};

    g_autofree char *more =
        always_yields && spinning->yielding_ns > 2 * total_ns
            ? g_strdup_printf(" They were in the loop for %s, and take any core that is free.",
                              TL_TIME(spinning->yielding_ns))
            : g_strdup("");

    finding.message = g_strdup_printf(
        "Threads with nothing to do spent %s on a core, %s of the cores' time, %s, mostly in %s.%s",
        TL_TIME(total_ns), TL_PART(total_ns, diagnosis->capacity * (double)diagnosis->own_ns),
        words[manner].deed, caller, more);
    tl_remedy_price(diagnosis, &remedy, &finding);
    tl_diagnosis_add(diagnosis, finding);
}

void tl_find_spinning(struct tl_diagnosis *diagnosis)
{
    const struct tl_replay *replay = tl_replay_of(diagnosis->results);
    g_autofree double *shares = g_new0(double, replay->population->roles->len + 1);
    g_autofree double *looking = g_new0(double, replay->population->roles->len + 1);
    struct spinning spinning = {replay, .shares = shares, .looking = looking};
    enum manner most = IN_A_WAIT;
    int64_t total_ns = 0;

    add_waits(diagnosis, &spinning);
    add_samples(diagnosis, &spinning);
    for (enum manner manner = 0; manner < MANNER_COUNT; manner++) {
        tl_sites_finish(&spinning.sites[manner]);
        total_ns += spinning.core_ns[manner];
        most = spinning.core_ns[manner] > spinning.core_ns[most] ? manner : most;
    }
    report(diagnosis, &spinning, most, total_ns);
    for (enum manner manner = 0; manner < MANNER_COUNT; manner++)
        tl_sites_clear(&spinning.sites[manner]);
}
