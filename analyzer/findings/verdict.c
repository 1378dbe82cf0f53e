/* What limits the run as a whole, which is worth saying even where nothing is wrong. */
#include "diagnosis.h"

#include <threadlane/analyzer/utilization.h>

#include "analyzer/activity.h"

#define SATURATED_SHARE 0.85
#define COMPUTING_PATH_SHARE 0.8
#define NOTABLE_OTHERS_SHARE 0.2
#define NOTABLE_PATH_SHARE 0.15

/* The cores that the program would have used, had it had the machine to itself. */
static double cores_wanted(const struct tl_utilization *utilization)
{
    double sum = 0;

    for (unsigned bin = 0; bin < TL_SERIES_BINS; bin++)
        sum += MIN(utilization->program->mean[bin] + utilization->queued->mean[bin],
                   utilization->capacity);
    return sum / TL_SERIES_BINS;
}

static int64_t total_cost_ns(const struct tl_diagnosis *diagnosis)
{
    int64_t cost_ns = 0;

    for (guint i = 0; i < diagnosis->rows->len; i++)
        cost_ns += g_array_index(diagnosis->rows, struct tl_finding, i).cost_ns;
    return cost_ns;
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

static const char *name_limit(const struct tl_diagnosis *diagnosis,
                              const struct tl_utilization *utilization)
{
    const int64_t *state_ns = diagnosis->path->state_ns;
    int64_t length_ns = diagnosis->path->length_ns - state_ns[TL_STATE_TRACER];
    int64_t busy_ns = tl_states_ns(state_ns, tl_state_is_runnable);
    double wanted = cores_wanted(utilization) *
                    (diagnosis->selection->to_ns - diagnosis->selection->from_ns) /
                    MAX(diagnosis->own_ns, 1);

    if (total_cost_ns(diagnosis) >= (1 - SATURATED_SHARE) * diagnosis->range_ns)
        return "Held back";
    if (wanted >= SATURATED_SHARE * diagnosis->capacity)
        return "CPU-bound";
    if (busy_ns >= COMPUTING_PATH_SHARE * length_ns)
        return "CPU-bound on its critical path";
    if (2 * state_ns[TL_STATE_IO] >= length_ns)
        return "Mostly waiting for I/O";
    if (2 * state_ns[TL_STATE_LOCK] >= length_ns)
        return "Mostly waiting for locks";
    if (2 * unexplained_ns(diagnosis) >= length_ns)
        return "The last thread mostly waited, for reasons not recorded";
    if (2 * diagnosis->paced_ns >= length_ns)
        return wanted < 0.5 ? "Mostly idle or asleep" : "Paced by timers or input";
    return "Partly computing, partly waiting";
}

static bool blames_a_lock(const struct tl_finding *finding)
{
    return finding->kind == TL_FINDING_SERIALIZATION ||
           (finding->family && finding->family->class == TL_FAMILY_LOCK);
}

static bool is_blamed(const struct tl_diagnosis *diagnosis, const struct tl_family *family)
{
    for (guint i = 0; i < diagnosis->rows->len; i++) {
        if (g_array_index(diagnosis->rows, struct tl_finding, i).family == family)
            return true;
    }
    return false;
}

/* The lock with the most waiting leads every other table, so say it if that misleads. */
static void judge_locks(const struct tl_diagnosis *diagnosis, GString *verdict)
{
    const struct tl_locks *locks = tl_locks_of(diagnosis->results);
    const GArray *on_path = diagnosis->path->locks;

    if (locks->rows->len == 0 || diagnosis->range_ns < diagnosis->least_cost_ns)
        return;

    const struct tl_lock *busiest = &g_array_index(locks->rows, struct tl_lock, 0);
    const struct tl_path_object *longest = on_path->len ? (const void *)on_path->data : NULL;
    bool any_blamed = false;

    for (guint i = 0; i < diagnosis->rows->len; i++)
        any_blamed |= blames_a_lock(&g_array_index(diagnosis->rows, struct tl_finding, i));
    if (!any_blamed && longest && longest->ns >= NOTABLE_PATH_SHARE * diagnosis->path->length_ns)
        g_string_append_printf(verdict,
                               " Waits for %s are %s of the critical path, but seldom left a core "
                               "idle.",
                               longest->family->name,
                               TL_PART(longest->ns, diagnosis->path->length_ns));
    else if (!any_blamed && busiest->idle_core_wait_ns >= NOTABLE_PATH_SHARE * diagnosis->range_ns)
        g_string_append_printf(
            verdict,
            " Threads waited %s for %s, but the run's end does not seem to depend on them.",
            TL_TIME(busiest->wait_ns), busiest->family->name);
    else if (!any_blamed)
        g_string_append(verdict, " The locks do not matter.");
    else if (busiest->wait_ns > g_array_index(diagnosis->rows, struct tl_finding, 0).thread_ns &&
             !is_blamed(diagnosis, busiest->family))
        g_string_append_printf(verdict,
                               " %s has the most waiting of any lock, %s, but delays little.",
                               busiest->family->name, TL_TIME(busiest->wait_ns));
}

char *tl_diagnosis_verdict(const struct tl_diagnosis *diagnosis)
{
    const struct tl_utilization *utilization = tl_utilization_of(diagnosis->results);
    const struct tl_critical_path *path = diagnosis->path;

    if (diagnosis->deadlocked)
        return g_strdup("Deadlocked.");
    if (diagnosis->range_ns == 0 && diagnosis->selection->pauses)
        return g_strdup("Collection was paused throughout.");
    if (path->length_ns == 0)
        return g_strdup("No thread ran in this range.");
    if (2 * path->state_ns[TL_STATE_UNKNOWN] >= path->length_ns)
        return g_strdup("Too little was recorded to tell what limits the run.");
    if (!utilization->measured)
        return g_strdup(
            "Without scheduler data, what limits the run is unknown, and costs are rough.");

    GString *verdict = g_string_new(name_limit(diagnosis, utilization));
    int64_t cost_ns = total_cost_ns(diagnosis);
    int64_t core_ns = utilization->cpus * diagnosis->range_ns;

    g_string_append_printf(verdict, ": %.2f of %.4g cores in use",
                           (double)utilization->program_ns / diagnosis->range_ns,
                           diagnosis->capacity);
    if (utilization->others && utilization->others_ns >= NOTABLE_OTHERS_SHARE * core_ns)
        g_string_append_printf(verdict, ", while other work took %.2f",
                               (double)utilization->others_ns / diagnosis->range_ns);
    if (cost_ns >= diagnosis->least_cost_ns)
        g_string_append_printf(verdict, "; the findings cost about %s of the time",
                               TL_PART(cost_ns, diagnosis->range_ns));
    g_string_append_c(verdict, '.');
    judge_locks(diagnosis, verdict);
    return g_string_free(verdict, false);
}
