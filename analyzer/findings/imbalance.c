/*
 * Work shared out unevenly, so that cores idle while one thread finishes. The evidence is time on a
 * core, since equal shares also end at different times when other programs take the cores.
 */
#include "diagnosis.h"
#include "teams.h"

#include <math.h>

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
    int64_t rounds, cost_ns, waited_ns, longest_ns, mean_ns;
    uint32_t threads;
    const struct tl_thread *straggler; /* NULL if it varies */
};

struct inquiry {
    const struct tl_diagnosis *diagnosis;
    GHashTable *tallies; /* struct tally, by name */
};

static int compare_work(const void *first, const void *second)
{
    return -TL_COMPARE(((const struct tl_member *)first)->work_ns,
                       ((const struct tl_member *)second)->work_ns);
}

static struct tally *tally_of(struct inquiry *inquiry, const struct tl_family *barrier,
                              const struct tl_thread *straggler)
{
    const char *name = barrier ? barrier->name : straggler->role;
    struct tally *tally = g_hash_table_lookup(inquiry->tallies, name);

    if (!tally) {
        tally = g_new(struct tally, 1);
        *tally = (struct tally){barrier, name, .straggler = straggler};
        g_hash_table_insert(inquiry->tallies, (void *)name, tally);
    }
    if (tally->straggler != straggler)
        tally->straggler = NULL;
    return tally;
}

/* While more threads than cores have work, nothing is lost. So only the longest shares count. */
static int64_t round_cost_ns(const struct tl_diagnosis *diagnosis, const struct tl_member *members,
                             guint workers)
{
    const struct tl_model *model = diagnosis->selection->model;
    guint cores = MIN(workers, (guint)floor(diagnosis->capacity));
    int64_t last_ns = members[0].finished_ns, first_ns = last_ns, idle_ns = 0;

    for (guint i = 1; i < cores; i++) {
        idle_ns +=
            CLAMP(last_ns - members[i].finished_ns, 0, members[0].work_ns - members[i].work_ns);
        first_ns = MIN(first_ns, members[i].finished_ns);
    }
    if (idle_ns == 0)
        return 0;
    if (model->run->scheduler != TL_SCHEDULER_NONE)
        idle_ns = MIN(idle_ns, llround(tl_model_spare_core_ns(model, first_ns, last_ns)));
    return idle_ns / cores;
}

static void judge_round(const struct tl_family *barrier, GArray *team, void *context)
{
    struct inquiry *inquiry = context;

    g_array_sort(team, compare_work);

    const struct tl_member *members = (const void *)team->data, *last = &members[0];
    int64_t total_ns = 0, waited_ns = 0;
    guint workers = 0;

    for (; workers < team->len && members[workers].work_ns > LEAST_WORKER_SHARE * last->work_ns;
         workers++) {
        total_ns += members[workers].work_ns;
        waited_ns += MAX(last->finished_ns - members[workers].finished_ns, 0);
    }
    if (workers < 2 || last->work_ns < LEAST_EXCESS * total_ns / workers)
        return;

    int64_t cost_ns = round_cost_ns(inquiry->diagnosis, members, workers);

    /* A straggler that nobody waits for delays nothing. A barrier's always has its team waiting. */
    if (!barrier || !tl_diagnosis_is_paced(inquiry->diagnosis))
        cost_ns = MIN(cost_ns, inquiry->diagnosis->path_ns[last->thread->index]);
    if (cost_ns == 0)
        return;

    struct tally *tally = tally_of(inquiry, barrier, last->thread);

    tally->rounds++;
    tally->cost_ns += cost_ns;
    tally->waited_ns += waited_ns;
    tally->longest_ns += last->work_ns;
    tally->mean_ns += (total_ns - last->work_ns) / (workers - 1);
    tally->threads = MAX(tally->threads, workers);
}

static void report(struct tl_diagnosis *diagnosis, const struct tally *tally)
{
    const struct tl_thread *straggler = tally->straggler;
    g_autofree char *who = straggler
                               ? g_strdup_printf("thread %d (%s)", straggler->tid, straggler->name)
                               : g_strdup("the slowest, not always the same,");
    g_autofree char *rounds = tally->rounds > 1
                                  ? g_strdup_printf(", in each of %s on average",
                                                    tl_figure_plural(tally->rounds, "round").text)
                                  : g_strdup("");
    struct tl_finding finding = {
        .kind = TL_FINDING_IMBALANCE,
        .subject = g_strdup(tally->name),
        .advice = g_strdup("Share the work out evenly, or cut it into small pieces that idle "
                           "threads take from a queue."),
        .thread_ns = tally->waited_ns,
        .cost_ns = tally->cost_ns,
        .family = tally->barrier,
    };

    finding.message = g_strdup_printf(
        "Of %u threads %s %s, %s computed for %s and the others for %s each%s. Cores stood idle "
        "until it finished.",
        tally->threads, tally->barrier ? "that meet at the barrier" : "that run", tally->name, who,
        TL_TIME(tally->longest_ns / tally->rounds), TL_TIME(tally->mean_ns / tally->rounds),
        rounds);
    tl_diagnosis_add(diagnosis, finding);
}

void tl_find_imbalance(struct tl_diagnosis *diagnosis)
{
    const struct tl_selection *selection = diagnosis->selection;
    g_autoptr(GHashTable) tallies = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    struct inquiry inquiry = {diagnosis, tallies};
    GHashTableIter iterator;
    void *tally;

    tl_teams_at_barriers(selection, judge_round, &inquiry);
    if (!selection->has_object && !selection->has_stack)
        tl_teams_at_exits(selection, judge_round, &inquiry);

    g_hash_table_iter_init(&iterator, tallies);
    while (g_hash_table_iter_next(&iterator, NULL, &tally)) {
        if (((struct tally *)tally)->cost_ns >=
            MAX(diagnosis->least_cost_ns, LEAST_COST_SHARE * diagnosis->own_ns))
            report(diagnosis, tally);
    }
}
