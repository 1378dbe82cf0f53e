/* What limits the run as a whole, which is worth saying even where nothing is wrong. */
#include <threadlane/analyzer/hidden_locks.h>
#include <threadlane/analyzer/utilization.h>

#include "analyzer/common/activity.h"
#include "analyzer/replay/caveats.h"
#include "jvm.h"
#include "remedy.h"
#include "runtimes.h"
#include "time_spent.h"

#define SATURATED_SHARE 0.85
#define COMPUTING_PATH_SHARE 0.8
#define IDLE_CORES 0.05
#define NOTABLE_OTHERS_SHARE 0.2
#define NOTABLE_PATH_SHARE 0.1
/* A lock that allows a greater speed-up than this is no concern on the machines that people have.
 */
#define NOTABLE_CEILING 32

struct limit {
    const char *kind, *words;
};

/* The cores that the program would have used, had it had the machine to itself. */
static double cores_wanted(const struct tl_utilization *utilization)
{
    double sum = 0;

    for (unsigned bin = 0; bin < TL_SERIES_BINS; bin++)
        sum += MIN(utilization->program->mean[bin] + utilization->queued->mean[bin],
                   utilization->capacity);
    return sum / TL_SERIES_BINS;
}

/* With switch records alone, a wait for another thread looks like one for the outside world. */
static int64_t unexplained_ns(const struct tl_diagnosis *diagnosis)
{
    const struct tl_model *model = diagnosis->selection->model;
    const int64_t *state_ns = diagnosis->path->state_ns;
    bool saw_wakers = model->run->scheduler == TL_SCHEDULER_TRACEPOINTS;

    for (guint i = 0; i < model->processes->len; i++)
        saw_wakers |= ((const struct tl_process *)model->processes->pdata[i])->wrapped;
    return state_ns[TL_STATE_BLOCKED] + (saw_wakers ? 0 : state_ns[TL_STATE_WAIT]);
}

/* Other work matters where the program's threads queued for cores that it had. */
static bool lost_cores_to_others(const struct tl_diagnosis *diagnosis,
                                 const struct tl_utilization *utilization)
{
    double used = (double)utilization->program_ns /
                  (double)(diagnosis->selection->to_ns - diagnosis->selection->from_ns);

    return tl_replay_is_disturbed(tl_replay_of(diagnosis->results)) &&
           used < (1 - NOTABLE_OTHERS_SHARE) * cores_wanted(utilization) &&
           tl_states_ns(diagnosis->path->state_ns, tl_state_queues) >=
               NOTABLE_PATH_SHARE * diagnosis->path->length_ns;
}

/* The path may stay on a thread that only watches it, if the link between them went unseen. */
static bool has_busy_thread(const struct tl_diagnosis *diagnosis)
{
    const struct tl_population *population = tl_replay_of(diagnosis->results)->population;

    for (guint i = 0; i < diagnosis->selection->threads->len; i++) {
        const struct tl_thread *thread = diagnosis->selection->threads->pdata[i];

        if (population->participants[thread->index].work_ns >=
            COMPUTING_PATH_SHARE * diagnosis->own_ns)
            return true;
    }
    return false;
}

/* On the path, for locks whose holders awaited work. */
static int64_t idle_lock_wait_ns(const struct tl_diagnosis *diagnosis)
{
    const bool *guards_idlers = tl_replay_of(diagnosis->results)->population->guards_idlers;
    int64_t sum_ns = 0;

    for (guint i = 0; i < diagnosis->path->locks->len; i++) {
        const struct tl_path_object *lock =
            &g_array_index(diagnosis->path->locks, struct tl_path_object, i);

        sum_ns += guards_idlers[lock->family->index] ? lock->state_ns[TL_STATE_LOCK] : 0;
    }
    return sum_ns;
}

/* A stall has no cost, and may stand before it. NULL if there is none. */
static const struct tl_finding *costliest(const struct tl_diagnosis *diagnosis)
{
    for (guint i = 0; i < diagnosis->rows->len; i++) {
        if (!g_array_index(diagnosis->rows, struct tl_finding, i).stalled)
            return &g_array_index(diagnosis->rows, struct tl_finding, i);
    }
    return NULL;
}

static struct limit name_limit(const struct tl_diagnosis *diagnosis,
                               const struct tl_utilization *utilization)
{
    const int64_t *state_ns = diagnosis->path->state_ns;
    int64_t length_ns = diagnosis->path->length_ns - state_ns[TL_STATE_TRACER];
    int64_t busy_ns = tl_states_ns(state_ns, tl_state_is_runnable);
    double wanted = cores_wanted(utilization) *
                    (diagnosis->selection->to_ns - diagnosis->selection->from_ns) /
                    MAX(diagnosis->own_ns, 1);

    if (lost_cores_to_others(diagnosis, utilization))
        return (struct limit){"busy_machine",
                              "Other work took the cores, so record again on a quiet machine"};
    if (costliest(diagnosis) &&
        costliest(diagnosis)->cost_ns >= (1 - SATURATED_SHARE) * diagnosis->own_ns)
        return (struct limit){"held_back", "Held back"};
    if (wanted >= SATURATED_SHARE * diagnosis->capacity)
        return (struct limit){"cpu_bound", "CPU-bound"};
    if (busy_ns >= COMPUTING_PATH_SHARE * length_ns)
        return (struct limit){"cpu_bound", "CPU-bound on its critical path"};
    if (2 * busy_ns < length_ns && has_busy_thread(diagnosis))
        return (struct limit){"cpu_bound", "CPU-bound in one thread"};
    if ((2 * state_ns[TL_STATE_IO] >= length_ns && 2 * diagnosis->paced_ns >= length_ns &&
         (tl_diagnosis_serves(diagnosis) ||
          (wanted < IDLE_CORES && (diagnosis->selection->model->run->timed_out ||
                                   diagnosis->selection->model->run->is_snapshot)))) ||
        2 * idle_lock_wait_ns(diagnosis) >= length_ns)
        return (struct limit){"idle", "Mostly idle, awaiting requests"};
    if (2 * state_ns[TL_STATE_IO] >= length_ns)
        return (struct limit){"io", "Mostly waiting for I/O"};
    if (2 * state_ns[TL_STATE_LOCK] >= length_ns)
        return (struct limit){"locks", "Mostly waiting for locks"};
    if (2 * unexplained_ns(diagnosis) >= length_ns)
        return (struct limit){"unexplained",
                              "The last thread mostly waited, for reasons not recorded"};
    if (2 * diagnosis->paced_ns >= length_ns)
        return wanted < 0.5 ? (struct limit){"idle", "Mostly idle or asleep"}
                            : (struct limit){"paced", "Paced by timers or input"};
    return (struct limit){"mixed", "Partly computing, partly waiting"};
}

static bool blames_a_lock(const struct tl_finding *finding)
{
    return finding->kind == TL_FINDING_SERIALIZATION ||
           (finding->family && finding->family->class == TL_FAMILY_LOCK);
}

/* Of the locks that have no finding, the one that would be full on the fewest cores. */
static void tell_ceiling(const struct tl_diagnosis *diagnosis, GString *verdict)
{
    const GArray *locks = tl_locks_of(diagnosis->results)->rows;
    const struct tl_lock *lowest = NULL;

    for (guint i = 0; i < locks->len; i++) {
        const struct tl_lock *lock = &g_array_index(locks, struct tl_lock, i);

        /* Any Python program holds the GIL while it starts. */
        if (lock->family->kind == TL_OBJECT_INTERPRETER_LOCK &&
            lock->wait_ns < diagnosis->least_cost_ns)
            continue;
        if (lock->ceiling <= (lowest ? lowest->ceiling : NOTABLE_CEILING) &&
            lock->held_ns >= diagnosis->least_cost_ns)
            lowest = lock;
    }
    if (lowest && !tl_diagnosis_blames(diagnosis, lowest->family) &&
        lowest->ceiling > diagnosis->capacity)
        g_string_append_printf(verdict,
                               " On more cores, %s would cap the speed-up at about %.2g times.",
                               tl_lock_in_words(lowest->family), lowest->ceiling);
}

static void remove_locks(struct tl_terms *terms, enum tl_case which G_GNUC_UNUSED,
                         const void *context)
{
    const struct tl_population *population = context;

    for (uint32_t i = 0; i < terms->family_count; i++) {
        const struct tl_family *family = population->model->families->pdata[i];

        terms->families[i].removed =
            family->class == TL_FAMILY_LOCK && !population->guards_idlers[i];
    }
}

/*
 * A hidden lock in a run without samples. Its blocks were seen, but most of its cost is running
 * time.
 */
static const struct tl_family *find_unpriced(const struct tl_diagnosis *diagnosis)
{
    const GArray *locks = tl_locks_of(diagnosis->results)->rows;

    for (guint i = 0; i < locks->len && !diagnosis->selection->model->run->sampling.event; i++) {
        const struct tl_family *family = g_array_index(locks, struct tl_lock, i).family;

        if (tl_family_hidden_lock(family))
            return family;
    }
    return NULL;
}

/* Says what a replay with no waiting for any lock showed, beyond the findings. */
static void judge_locks(const struct tl_diagnosis *diagnosis, GString *verdict)
{
    const struct tl_locks *locks = tl_locks_of(diagnosis->results);

    if (locks->rows->len == 0 || diagnosis->range_ns < diagnosis->least_cost_ns)
        return;

    const struct tl_lock *busiest = &g_array_index(locks->rows, struct tl_lock, 0);
    struct tl_remedy remedy = {.amend = remove_locks,
                               .context = tl_replay_of(diagnosis->results)->population};
    int64_t gain_ns = tl_remedy_gain_ns(diagnosis, &remedy), blamed_ns = 0;
    const struct tl_family *unpriced = find_unpriced(diagnosis);
    bool is_explained = false;
    bool is_filtered = diagnosis->selection->has_object || diagnosis->selection->has_stack;

    for (guint i = 0; i < diagnosis->rows->len; i++) {
        const struct tl_finding *finding = &g_array_index(diagnosis->rows, struct tl_finding, i);

        blamed_ns +=
            blames_a_lock(finding) || finding->kind == TL_FINDING_HERD ? finding->cost_ns : 0;
        is_explained |= blames_a_lock(finding) || finding->stalled ||
                        finding->kind == TL_FINDING_SPINNING ||
                        finding->cost_ns >= diagnosis->least_cost_ns;
    }
    if (gain_ns >= blamed_ns + diagnosis->least_cost_ns && !is_filtered)
        g_string_append_printf(verdict,
                               " With no waiting for any lock, the replay gains %s, more than it "
                               "does for each lock alone.",
                               TL_PART(gain_ns, diagnosis->own_ns));
    else if (!is_explained && unpriced)
        g_string_append_printf(verdict,
                               " Threads collided in %s, and without samples its cost is unknown.",
                               unpriced->name);
    else if (!is_explained &&
             !tl_replay_of(diagnosis->results)->population->guards_idlers[busiest->family->index] &&
             busiest->idle_core_wait_ns >= 2 * NOTABLE_PATH_SHARE * diagnosis->own_ns)
        g_string_append_printf(verdict,
                               " Threads waited %s for %s beside an idle core, but in the replay "
                               "the run's end does not depend on that.",
                               TL_TIME(busiest->idle_core_wait_ns),
                               tl_lock_in_words(busiest->family));
    else if (gain_ns < diagnosis->least_cost_ns && !is_explained &&
             tl_replay_is_faithful(tl_replay_of(diagnosis->results)) &&
             unexplained_ns(diagnosis) < NOTABLE_PATH_SHARE * diagnosis->path->length_ns)
        g_string_append_printf(verdict,
                               " On %s, the recorded locks cost under %s of the throughput.",
                               diagnosis->capacity > 1 ? "these cores" : "this core",
                               TL_PART(diagnosis->least_cost_ns, diagnosis->own_ns));
    /* The lock with the most waiting leads every other table, so say it if that misleads. */
    if (blamed_ns && !tl_diagnosis_blames(diagnosis, busiest->family) &&
        !tl_diagnosis_has(diagnosis, TL_FINDING_HERD) &&
        busiest->wait_ns > costliest(diagnosis)->thread_ns)
        g_string_append_printf(verdict, " Threads waited most for %s, %s, but that delays little.",
                               tl_lock_in_words(busiest->family), TL_TIME(busiest->wait_ns));
    tell_ceiling(diagnosis, verdict);
}

static void tell_stall(const struct tl_diagnosis *diagnosis, GString *verdict)
{
    int64_t longest_ns = 0;

    for (guint i = 0; i < diagnosis->rows->len; i++) {
        const struct tl_finding *finding = &g_array_index(diagnosis->rows, struct tl_finding, i);

        longest_ns = MAX(longest_ns, finding->stalled ? finding->end_ns - finding->start_ns : 0);
    }
    if (longest_ns)
        g_string_append_printf(verdict, " There was a stall of %s.", TL_TIME(longest_ns));
}

/* A verdict that needs no figures; or one of kind NULL. */
static struct limit rule_out(const struct tl_diagnosis *diagnosis)
{
    const struct tl_critical_path *path = diagnosis->path;

    if (diagnosis->deadlocked)
        return (struct limit){"deadlock", "Deadlocked."};
    if (diagnosis->hung)
        return (struct limit){"hang", "Hung: threads wait for what no thread is left to do."};
    if (diagnosis->range_ns == 0 && diagnosis->selection->pauses)
        return (struct limit){"empty", "Collection was paused throughout."};
    if (path->length_ns == 0)
        return (struct limit){"empty", "No thread ran in this range."};
    if (2 * path->state_ns[TL_STATE_UNKNOWN] >= path->length_ns)
        return (struct limit){"unknown", "Too little was recorded to tell what limits the run."};
    if (!tl_utilization_of(diagnosis->results)->measured)
        return (struct limit){
            "unknown",
            "Without scheduler data, what limits the run is unknown, and costs are rough."};
    return (struct limit){0};
}

struct tl_run_verdict tl_diagnosis_verdict(const struct tl_diagnosis *diagnosis)
{
    const struct tl_utilization *utilization = tl_utilization_of(diagnosis->results);
    struct limit limit = rule_out(diagnosis);
    struct tl_run_verdict verdict = {limit.kind, g_strdup(limit.words),
                                     unexplained_ns(diagnosis) +
                                         diagnosis->path->state_ns[TL_STATE_UNKNOWN],
                                     g_ptr_array_new_with_free_func(g_free)};

    if (limit.kind)
        return verdict;
    limit = name_limit(diagnosis, utilization);

    GString *message = g_string_new(limit.words);

    g_string_append_printf(message, ": %.2f of %.4g cores in use",
                           (double)utilization->program_ns / diagnosis->range_ns,
                           diagnosis->capacity);
    if (utilization->others &&
        utilization->others_ns >= NOTABLE_OTHERS_SHARE * utilization->cpus * diagnosis->range_ns)
        g_string_append_printf(message, ", while other work took %.2f",
                               (double)utilization->others_ns / diagnosis->range_ns);
    g_string_append_c(message, '.');
    tl_tell_time_spent(diagnosis, verdict.unexplained_ns, strcmp(limit.kind, "cpu_bound") == 0,
                       message);
    judge_locks(diagnosis, message);
    tell_stall(diagnosis, message);
    tl_tell_of_safepoints(diagnosis, message);
    tl_tell_unseen_runtimes(diagnosis, message);
    tl_caveats_of_recording(tl_replay_of(diagnosis->results), verdict.caveats);
    verdict.kind = limit.kind;
    verdict.message = g_string_free(message, false);
    return verdict;
}
