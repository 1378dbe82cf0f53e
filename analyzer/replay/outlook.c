/* The best single changes, and the speed-up over cores. */
#include <threadlane/analyzer/predict.h>

#include <math.h>

#include <threadlane/analyzer/code.h>
#include <threadlane/analyzer/locks.h>

#include "alterations.h"
#include "caveats.h"
#include "limit.h"

#define CANDIDATES_OF_A_KIND 4
#define MOST_SUGGESTIONS 8
#define LEAST_GAIN 0.01
/* For a role or a function, and for the cores. */
#define SUGGESTED_FACTOR 2
#define LEAST_SAMPLES 5
#define MOST_CORES 256

struct candidate {
    const char *name;
    double weight;
};

static void consider(struct tl_results *results, struct tl_outlook *outlook,
                     enum tl_alteration_kind kind, const char *name, double amount)
{
    struct tl_alteration alteration = {kind, (char *)name, amount};
    g_autoptr(tl_proposal) proposal =
        tl_proposal_create(tl_replay_of(results), &alteration, 1, NULL);

    if (!proposal || tl_price_gain(proposal->replay, &proposal->amendment) < LEAST_GAIN)
        return;

    struct tl_suggestion suggestion = {{kind, g_strdup(name), amount},
                                       tl_predict(results, &alteration, 1, NULL)};

    g_array_append_val(outlook->suggestions, suggestion);
}

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;

    return -TL_COMPARE(a->weight, b->weight) ?: strcmp(a->name, b->name);
}

static void consider_heaviest(struct tl_results *results, struct tl_outlook *outlook,
                              GArray *candidates, enum tl_alteration_kind kind, double amount)
{
    g_array_sort(candidates, compare_candidates);
    for (guint i = 0; i < MIN(candidates->len, CANDIDATES_OF_A_KIND); i++)
        consider(results, outlook, kind, g_array_index(candidates, struct candidate, i).name,
                 amount);
}

/* Whether most of its life is one timed wait, which more threads would not shorten. */
static bool is_mostly_one_wait(const struct tl_thread *thread)
{
    struct tl_wait wait;

    return tl_thread_wait_after(thread, (thread->start_ns + thread->end_ns) / 2, &wait) &&
           2 * (wait.end_ns - wait.begin_ns) > thread->end_ns - thread->start_ns &&
           tl_wait_is_timer(&wait);
}

static void consider_roles(struct tl_results *results, struct tl_outlook *outlook)
{
    const struct tl_population *population = tl_replay_of(results)->population;
    g_autoptr(GArray) busy = g_array_new(false, false, sizeof(struct candidate));
    g_autoptr(GArray) few = g_array_new(false, false, sizeof(struct candidate));

    for (guint i = 0; i < population->roles->len; i++) {
        const struct tl_role *role = tl_population_role(population, i);
        const struct tl_thread *first = role->members->pdata[0];
        struct candidate candidate = {role->name, role->work_ns / role->width};

        if (!results->selection->has_thread[first->index])
            continue;
        g_array_append_val(busy, candidate);
        if (role->width < outlook->recorded_cores && !is_mostly_one_wait(first))
            g_array_append_val(few, candidate);
    }
    consider_heaviest(results, outlook, busy, TL_ALTER_SPEED_UP, SUGGESTED_FACTOR);
    consider_heaviest(results, outlook, few, TL_ALTER_THREADS, outlook->recorded_cores);
}

static void consider_functions(struct tl_results *results, struct tl_outlook *outlook)
{
    const struct tl_replay *replay = tl_replay_of(results);
    const GArray *votes = replay->tags.votes;
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(struct candidate));
    GHashTableIter functions;
    void *name, *count;

    for (guint i = 0; i < votes->len; i++) {
        const struct tl_frame *frame = tl_stack_function(
            results->model->stacks->pdata[g_array_index(votes, struct tl_vote, i).stack]);

        if (frame && tl_selection_names_function(results->selection, frame->function))
            g_hash_table_insert(
                counts, (void *)frame->function,
                GUINT_TO_POINTER(GPOINTER_TO_UINT(g_hash_table_lookup(counts, frame->function)) +
                                 1));
    }
    /* Functions that name a role were already tried as that role. */
    for (guint i = 0; i < replay->population->roles->len; i++)
        g_hash_table_remove(counts, tl_population_role(replay->population, i)->name);
    for (g_hash_table_iter_init(&functions, counts);
         g_hash_table_iter_next(&functions, &name, &count);) {
        if (GPOINTER_TO_UINT(count) >= LEAST_SAMPLES)
            g_array_append_val(candidates, ((struct candidate){name, GPOINTER_TO_UINT(count)}));
    }
    consider_heaviest(results, outlook, candidates, TL_ALTER_SPEED_UP, SUGGESTED_FACTOR);
}

static void clear_suggestion(void *element)
{
    struct tl_suggestion *suggestion = element;

    g_free(suggestion->alteration.name);
    tl_prediction_destroy(suggestion->prediction);
}

static int compare_suggestions(const void *left, const void *right)
{
    return -TL_COMPARE(((const struct tl_suggestion *)left)->prediction->gain,
                       ((const struct tl_suggestion *)right)->prediction->gain);
}

static void suggest(struct tl_results *results, struct tl_outlook *outlook)
{
    const GArray *locks = tl_locks_of(results)->rows;

    for (guint i = 0; i < MIN(locks->len, CANDIDATES_OF_A_KIND); i++)
        consider(results, outlook, TL_ALTER_WITHOUT_LOCK,
                 g_array_index(locks, struct tl_lock, i).family->name, 0);
    consider_roles(results, outlook);
    consider_functions(results, outlook);
    consider(results, outlook, TL_ALTER_CORES, NULL, SUGGESTED_FACTOR * outlook->recorded_cores);
    g_array_sort(outlook->suggestions, compare_suggestions);
    g_array_set_size(outlook->suggestions, MIN(outlook->suggestions->len, MOST_SUGGESTIONS));
}

struct machine {
    const struct tl_replay *replay;
    uint32_t cores;
    bool grows; /* the roles that have several threads, and a team, get one for each core */
};

static bool follows(const struct tl_replay *replay, uint32_t role)
{
    const GArray *followers = replay->endings.followers;

    for (guint i = 0; i < followers->len; i++) {
        if (replay->population
                ->participants[g_array_index(followers, struct tl_follower, i).thread->index]
                .role == role)
            return true;
    }
    return false;
}

static void move_to(struct tl_terms *terms, enum tl_case which G_GNUC_UNUSED, const void *context)
{
    const struct machine *machine = context;
    const struct tl_population *population = machine->replay->population;
    uint32_t team = 0;

    terms->cores = machine->cores;
    for (uint32_t i = 0; i < terms->role_count; i++)
        team += terms->roles[i].in_team ? tl_population_role(population, i)->width : 0;
    for (uint32_t i = 0; i < terms->role_count && machine->grows; i++) {
        uint32_t threads =
            terms->roles[i].in_team ? team : tl_population_role(population, i)->width;

        if (threads > 1 && threads < machine->cores && !follows(machine->replay, i))
            terms->roles[i].width = (float)machine->cores / (float)threads;
    }
}

static double time_on(struct machine machine, enum tl_case which)
{
    g_autoptr(tl_terms) terms =
        tl_price_terms(machine.replay, &(struct tl_amendment){move_to, .context = &machine}, which);

    return MAX(tl_replay_run(machine.replay, terms, NULL), 1);
}

static void add_point(const struct tl_replay *replay, struct tl_outlook *outlook,
                      const double *alone_ns, uint32_t cores)
{
    struct tl_scaling_point point = {
        cores,
        alone_ns[TL_CASE_LIKELY] / time_on((struct machine){replay, cores, false}, TL_CASE_LIKELY),
        .low = INFINITY};

    for (enum tl_case which = 0; which < TL_CASE_COUNT; which++) {
        double speed_up = alone_ns[which] / time_on((struct machine){replay, cores, true}, which);

        point.speed_up = which == TL_CASE_LIKELY ? speed_up : point.speed_up;
        point.low = MIN(point.low, speed_up);
        point.high = MAX(point.high, speed_up);
    }
    point.low -= TL_UNSEEN_SHARE_OF_GAIN * MAX(point.low - 1, 0);
    point.high =
        MIN(point.high + TL_UNSEEN_SHARE_OF_GAIN * MAX(point.high - 1, 0), MAX(point.high, cores));
    g_array_append_val(outlook->scaling, point);
}

static void scale(const struct tl_replay *replay, struct tl_outlook *outlook)
{
    struct machine largest = {replay, MOST_CORES, true};
    g_autoptr(tl_terms) terms = tl_price_terms(
        replay, &(struct tl_amendment){move_to, .context = &largest}, TL_CASE_LIKELY);
    double alone_ns[TL_CASE_COUNT];

    for (enum tl_case which = 0; which < TL_CASE_COUNT; which++)
        alone_ns[which] = time_on((struct machine){replay, 1, false}, which);
    for (uint32_t cores = 1; cores <= MOST_CORES; cores *= 2) {
        if (outlook->recorded_cores > cores / 2 && outlook->recorded_cores < cores)
            add_point(replay, outlook, alone_ns, outlook->recorded_cores);
        add_point(replay, outlook, alone_ns, cores);
    }
    outlook->scaling_limit = tl_limit_find(replay, terms);
    tl_caveats_of_change(replay, terms, outlook->scaling_caveats);
}

static void *analyze(struct tl_results *results)
{
    struct tl_outlook *outlook = g_new(struct tl_outlook, 1);
    g_autoptr(GError) error = NULL;

    *outlook =
        (struct tl_outlook){.unchanged = tl_predict(results, NULL, 0, &error),
                            .suggestions = g_array_new(false, false, sizeof(struct tl_suggestion)),
                            .recorded_cores = (uint32_t)ceil(tl_run_capacity(results->model->run)),
                            .scaling = g_array_new(false, false, sizeof(struct tl_scaling_point)),
                            .scaling_caveats = g_ptr_array_new_with_free_func(g_free)};
    g_array_set_clear_func(outlook->suggestions, clear_suggestion);
    if (error) {
        outlook->refusal = g_strdup(error->message);
        return outlook;
    }
    suggest(results, outlook);
    scale(tl_replay_of(results), outlook);
    return outlook;
}

static void destroy(void *result)
{
    struct tl_outlook *outlook = result;

    g_free(outlook->refusal);
    tl_prediction_destroy(outlook->unchanged);
    g_array_unref(outlook->suggestions);
    g_array_unref(outlook->scaling);
    g_free(outlook->scaling_limit.text);
    g_ptr_array_unref(outlook->scaling_caveats);
    g_free(outlook);
}

const struct tl_outlook *tl_outlook_of(struct tl_results *results)
{
    static const struct tl_analysis analysis = {analyze, destroy};

    return tl_results_get(results, &analysis);
}
