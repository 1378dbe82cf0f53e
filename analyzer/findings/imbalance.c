/*
 * Work shared out unevenly, so that cores idle while one thread finishes. The evidence is time on a
 * core, since equal shares also end at different times when other programs take the cores.
 */
#include <threadlane/analyzer/profile.h>

#include "analyzer/common/hot_code.h"
#include "diagnosis.h"
#include "remedy.h"
#include "teams.h"

/* How far the longest share must exceed the mean. */
#define LEAST_EXCESS 1.25
/* Some rounds are uneven by chance, so it takes more than other findings do. */
#define LEAST_COST_SHARE 0.05
/* A thread with less of the longest share than this only coordinates. */
#define LEAST_WORKER_SHARE 0.01

/* The uneven rounds of one barrier, or of one role. */
struct tally {
    const struct tl_family *barrier;
    const char *name;
    int64_t rounds, waited_ns, longest_ns, mean_ns;
    GPtrArray *team;                   /* struct tl_thread, of the largest round */
    const struct tl_thread *straggler; /* NULL if it varies */
};

static int compare_work(const void *first, const void *second)
{
    return -TL_COMPARE(((const struct tl_team_member *)first)->work_ns,
                       ((const struct tl_team_member *)second)->work_ns);
}

static struct tally *tally_of(GHashTable *tallies, const struct tl_family *barrier,
                              const struct tl_thread *straggler)
{
    const char *name = barrier ? barrier->name : straggler->role;
    struct tally *tally = g_hash_table_lookup(tallies, name);

    if (!tally) {
        tally = g_new(struct tally, 1);
        *tally = (struct tally){barrier, name, .team = g_ptr_array_new(), .straggler = straggler};
        g_hash_table_insert(tallies, (void *)name, tally);
    }
    if (tally->straggler != straggler)
        tally->straggler = NULL;
    return tally;
}

static void free_tally(void *tally)
{
    g_ptr_array_unref(((struct tally *)tally)->team);
    g_free(tally);
}

static void judge_round(const struct tl_family *barrier, GArray *team, void *tallies)
{
    g_array_sort(team, compare_work);

    const struct tl_team_member *members = (const void *)team->data, *last = &members[0];
    int64_t total_ns = 0, waited_ns = 0;
    guint workers = 0;

    for (; workers < team->len && members[workers].work_ns > LEAST_WORKER_SHARE * last->work_ns;
         workers++) {
        total_ns += members[workers].work_ns;
        waited_ns += MAX(last->finished_ns - members[workers].finished_ns, 0);
    }
    if (workers < 2 || last->work_ns < LEAST_EXCESS * total_ns / workers)
        return;

    struct tally *tally = tally_of(tallies, barrier, last->thread);

    tally->rounds++;
    tally->waited_ns += waited_ns;
    tally->longest_ns += last->work_ns;
    tally->mean_ns += (total_ns - last->work_ns) / (workers - 1);
    if (workers > tally->team->len) {
        g_ptr_array_set_size(tally->team, 0);
        for (guint i = 0; i < workers; i++)
            g_ptr_array_add(tally->team, (void *)members[i].thread);
    }
}

struct sharing {
    struct tl_results *results;
    const struct tally *tally;
};

/* In each round before the barrier; or without one, over the threads' whole lives. */
static void share_evenly(struct tl_terms *terms, enum tl_case which G_GNUC_UNUSED,
                         const void *context)
{
    const struct sharing *sharing = context;
    const struct tl_population *population = tl_replay_of(sharing->results)->population;
    const struct tally *tally = sharing->tally;

    for (guint i = 0; i < tally->team->len; i++) {
        const struct tl_thread *thread = tally->team->pdata[i];

        terms->roles[population->participants[thread->index].role].balanced = true;
    }
    if (tally->barrier)
        terms->barrier = tally->barrier->index;
}

/* The pragma of an OpenMP region that ends in the team's barrier; or NULL. */
static const struct tl_frame *find_region(const struct tl_selection *selection,
                                          const struct tally *tally)
{
    struct tl_wait_cursor cursor = {.selection = selection};
    const struct tl_frame *own = NULL;
    bool is_openmp = false;

    /* Only the workers' stacks show the runtime, and only their master's the program. */
    for (struct tl_selected_wait selected;
         tally->barrier && !(own && is_openmp) && tl_wait_next(&cursor, &selected);) {
        const struct tl_stack *stack = selected.wait.stack;

        is_openmp |=
            tl_stack_is_in_openmp(stack) && g_ptr_array_find(tally->team, selected.thread, NULL);
        if (selected.wait.object && selected.wait.object->family == tally->barrier &&
            stack->caller && !tl_frame_is_runtime(stack->caller))
            own = stack->caller;
    }
    return is_openmp ? own : NULL;
}

static const struct tl_frame *find_work(const struct tl_selection *selection,
                                        const struct tally *tally)
{
    struct tl_sample_cursor cursor = {.selection = selection};
    g_autoptr(GPtrArray) stacks = g_ptr_array_new();

    for (const struct tl_sample *sample; (sample = tl_sample_next(&cursor));) {
        if (tally->straggler ? sample->thread == tally->straggler
                             : g_ptr_array_find(tally->team, sample->thread, NULL))
            g_ptr_array_add(stacks, (void *)sample->stack);
    }
    return tl_hottest_code(stacks).frame;
}

static void advise(const struct tl_selection *selection, const struct tally *tally,
                   struct tl_finding *finding)
{
    const struct tl_frame *region = find_region(selection, tally);

    finding->place = region ?: find_work(selection, tally);

    g_autofree char *code =
        finding->place ? tl_frame_describe(finding->place) : g_strdup(tally->name);

    finding->advice =
        region ? g_strdup_printf("Share the work in %s out evenly: for a loop, with "
                                 "schedule(dynamic) or schedule(guided).",
                                 code)
               : g_strdup_printf(
                     "Share the work of %s out evenly, or cut it into small pieces that idle "
                     "threads take from a queue.",
                     code);
}

static void report(struct tl_diagnosis *diagnosis, const struct tally *tally)
{
    struct sharing sharing = {diagnosis->results, tally};
    struct tl_remedy remedy = {.amend = share_evenly,
                               .context = &sharing,
                               !tl_diagnosis_has(diagnosis, TL_FINDING_SPINNING)};
    int64_t least_ns =
        MAX(diagnosis->least_cost_ns, (int64_t)(LEAST_COST_SHARE * diagnosis->own_ns));

    /* The replay evens out every round, but only the uneven ones are the evidence. */
    if (MIN(tally->longest_ns - tally->mean_ns, tally->waited_ns / (tally->team->len - 1)) <
            least_ns ||
        tl_remedy_gain_ns(diagnosis, &remedy) < least_ns)
        return;

    const struct tl_thread *straggler = tally->straggler;
    g_autofree char *who = straggler
                               ? g_strdup_printf("thread %d (%s)", straggler->tid, straggler->name)
                               : g_strdup(tl_run_saw_switches(diagnosis->selection->model->run)
                                              ? "the slowest, not always the same,"
                                              : "the slowest");
    g_autofree char *rounds = tally->rounds > 1
                                  ? g_strdup_printf(", in each of %s on average",
                                                    tl_figure_plural(tally->rounds, "round").text)
                                  : g_strdup("");
    struct tl_finding finding = {
        .kind = TL_FINDING_IMBALANCE,
        .subject = g_strdup(tally->name),
        .thread_ns = tally->waited_ns,
        .family = tally->barrier,
    };

    advise(diagnosis->selection, tally, &finding);
    tl_remedy_price(diagnosis, &remedy, &finding);
    finding.message = g_strdup_printf(
        "Of %u threads %s %s, %s computed for %s and the others for %s each%s. Cores stood idle "
        "until it finished.",
        tally->team->len, tally->barrier ? "that meet at the barrier" : "that run", tally->name,
        who, TL_TIME(tally->longest_ns / tally->rounds), TL_TIME(tally->mean_ns / tally->rounds),
        rounds);
    tl_diagnosis_add(diagnosis, finding);
}

void tl_find_imbalance(struct tl_diagnosis *diagnosis)
{
    const struct tl_selection *selection = diagnosis->selection;
    g_autoptr(GHashTable) tallies =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_tally);
    GHashTableIter iterator;
    void *tally;

    tl_teams_at_barriers(selection, judge_round, tallies);
    if (!selection->has_object && !selection->has_stack)
        tl_teams_at_exits(selection, judge_round, tallies);

    g_hash_table_iter_init(&iterator, tallies);
    while (g_hash_table_iter_next(&iterator, NULL, &tally))
        report(diagnosis, tally);
}
