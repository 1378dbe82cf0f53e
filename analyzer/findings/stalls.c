/* Turns waiting, which threads do side by side, into wall time. */
#include "stalls.h"

#include <math.h>

#include <threadlane/analyzer/queries.h>
#include <threadlane/analyzer/utilization.h>

#include "analyzer/activity.h"
#include "analyzer/sweep.h"

/* Assumed, for the holder's side: waking the waiter, and fetching back the lock's cache line. */
#define CONTENTION_COST_NS 2000

struct ledger {
    const struct tl_diagnosis *diagnosis;
    const struct tl_utilization *utilization;
    const int64_t *ceiling_ns; /* by family: the most that its waits can cost */
    double *lost_ns;           /* by family */
    /* What a thread would owe had it been stalled all along. A wait owes the rise during it. */
    double dues_ns;
    int stalled, computing, queued;
};

static bool watches(const struct tl_wait *wait, void *context)
{
    const struct ledger *ledger = context;
    const struct tl_family *family = wait->object ? wait->object->family : NULL;

    if (!family || (ledger->diagnosis->deadlocked && wait->outcome == TL_OUTCOME_UNFINISHED))
        return false;
    return ledger->ceiling_ns[family->index] >= ledger->diagnosis->least_cost_ns;
}

static void count(const struct tl_step *step, int sign, void *context)
{
    struct ledger *ledger = context;
    const struct tl_selection *selection = ledger->diagnosis->selection;
    const struct tl_wait *wait = step->wait;

    if (!wait) {
        /* Where nothing was recorded, assume what makes the waiting cheapest. */
        ledger->computing +=
            tl_state_blocks(step->state) || tl_state_queues(step->state) ? 0 : sign;
        ledger->queued += tl_state_queues(step->state) ? sign : 0;
        return;
    }
    ledger->stalled += sign;
    if (selection->has_thread[step->thread->index] &&
        tl_selection_admits(selection, wait->object, wait->stack))
        ledger->lost_ns[wait->object->family->index] -= sign * ledger->dues_ns;
}

/* The queued threads that a quota or other work keeps from running, and that would come first. */
static double first_in_line(const struct ledger *ledger, int64_t now_ns)
{
    const struct tl_utilization *utilization = ledger->utilization;
    const struct tl_series *others = utilization->others;

    if (ledger->queued == 0 || utilization->capacity < utilization->cpus)
        return ledger->queued;
    if (!others)
        return 0;

    uint32_t bin = tl_series_bin(others, now_ns);

    return MIN(ledger->queued, others->mean[MIN(bin, TL_SERIES_BINS - 1)]);
}

/* Had the stalled threads used the free cores, this stretch's work would have taken less time. */
static void elapse(int64_t from_ns, int64_t to_ns, void *context)
{
    struct ledger *ledger = context;
    const struct tl_diagnosis *diagnosis = ledger->diagnosis;

    if (ledger->stalled == 0)
        return;

    double free_cores = diagnosis->capacity - ledger->computing - first_in_line(ledger, from_ns);
    int working = ledger->computing + ledger->queued;
    /* Blocked threads need no core to make progress side by side. */
    double gained = working == 0 ? ledger->stalled : CLAMP(free_cores, 0, ledger->stalled);

    ledger->dues_ns += (to_ns - from_ns) * gained / (MAX(working, 1) + gained) / ledger->stalled;
}

static void raise_ceilings(const GArray *path_locks, int64_t *ceiling_ns)
{
    for (guint i = 0; i < path_locks->len; i++) {
        const struct tl_path_object *lock = &g_array_index(path_locks, struct tl_path_object, i);

        ceiling_ns[lock->family->index] = MAX(ceiling_ns[lock->family->index], lock->ns);
    }
}

/* Waiting off the critical path delays nothing, unless the path itself was only marking time. */
static void set_ceilings(const struct tl_diagnosis *diagnosis, const GArray *turnstiles,
                         int64_t *ceiling_ns)
{
    const GArray *locks = tl_locks_of(diagnosis->results)->rows;
    bool paced = tl_diagnosis_is_paced(diagnosis);

    raise_ceilings(diagnosis->path->locks, ceiling_ns);
    raise_ceilings(tl_critical_path_of(diagnosis->results)->locks, ceiling_ns);
    for (guint i = 0; paced && i < locks->len; i++) {
        const struct tl_lock *lock = &g_array_index(locks, struct tl_lock, i);

        ceiling_ns[lock->family->index] = lock->wait_ns;
    }
    for (guint i = 0; i < turnstiles->len; i++) {
        const struct tl_turnstile *turnstile = &g_array_index(turnstiles, struct tl_turnstile, i);

        ceiling_ns[turnstile->signal->family->index] =
            MIN(turnstile->most_gain_ns, paced ? INT64_MAX : turnstile->path_ns);
    }
}

static void report_lock(struct tl_diagnosis *diagnosis, const struct tl_lock *lock, int64_t cost)
{
    struct tl_finding finding = {.subject = g_strdup(lock->family->name),
                                 .thread_ns = lock->wait_ns,
                                 .cost_ns = cost,
                                 .family = lock->family};

    if (!tl_explain_query_under_lock(diagnosis, lock, &finding) &&
        !tl_explain_blocking_under_lock(lock, &finding) &&
        !tl_explain_convoy(diagnosis, lock, &finding))
        tl_explain_contention(lock, &finding);

    g_autofree char *cause = finding.message;

    finding.message =
        g_strdup_printf("Threads waited %s for %s%s, in %s. %s", TL_TIME(lock->wait_ns),
                        lock->family->named_by_code ? "the lock of " : "", lock->family->name,
                        tl_figure_plural(lock->contentions, "wait").text, cause);
    tl_diagnosis_add(diagnosis, finding);
}

static void judge_lock(struct tl_diagnosis *diagnosis, const struct ledger *ledger,
                       const struct tl_lock *lock)
{
    /* Idle workers line up behind the one that holds the queue's lock while it awaits work. */
    int64_t idle_ns = lock->holder_state_ns[TL_STATE_WAIT] + lock->holder_state_ns[TL_STATE_POLL];

    /* Awaiting a database's answer is not idling. */
    idle_ns -=
        MIN(tl_queries_of(diagnosis->results)->by_lock[lock->family->index].idle_ns, idle_ns);
    if (lock->wait_ns < diagnosis->least_cost_ns)
        return;

    double cores = CLAMP(diagnosis->capacity, 1, lock->max_waiters + 1);
    double overhead_ns = (double)lock->contentions * CONTENTION_COST_NS / cores;
    double lost_ns = (ledger->lost_ns[lock->family->index] + overhead_ns) *
                     (1 - (double)idle_ns / lock->wait_ns);
    int64_t cost = MIN(llround(lost_ns), ledger->ceiling_ns[lock->family->index]);

    if (cost >= diagnosis->least_cost_ns)
        report_lock(diagnosis, lock, cost);
}

static void judge_turnstile(struct tl_diagnosis *diagnosis, const struct ledger *ledger,
                            const struct tl_turnstile *turnstile)
{
    const struct tl_family *family = turnstile->signal->family;
    struct tl_finding finding = {.thread_ns = turnstile->signal->wait_ns,
                                 .cost_ns = llround(ledger->lost_ns[family->index]),
                                 .family = family};

    finding.cost_ns = MIN(finding.cost_ns, ledger->ceiling_ns[family->index]);
    if (finding.cost_ns < diagnosis->least_cost_ns)
        return;
    finding.subject = g_strdup(family->name);
    tl_explain_serialization(turnstile, &finding);
    tl_diagnosis_add(diagnosis, finding);
}

void tl_find_stalls(struct tl_diagnosis *diagnosis)
{
    static const struct tl_observer observer = {watches, count, elapse};
    const struct tl_selection *selection = diagnosis->selection;
    const struct tl_model *model = selection->model;
    const struct tl_locks *locks = tl_locks_of(diagnosis->results);
    g_autoptr(GArray) turnstiles = tl_find_turnstiles(diagnosis);
    g_autofree int64_t *ceiling_ns = g_new0(int64_t, model->families->len);
    g_autofree double *lost_ns = g_new0(double, model->families->len);
    struct ledger ledger = {diagnosis, tl_utilization_of(diagnosis->results), ceiling_ns,
                            .lost_ns = lost_ns};

    if (turnstiles->len == 0 && locks->wait_ns < diagnosis->least_cost_ns)
        return;
    set_ceilings(diagnosis, turnstiles, ceiling_ns);
    /* Threads that the filter leaves out still take cores. */
    tl_sweep(model->threads, selection->from_ns, selection->to_ns, &observer, &ledger);

    for (guint i = 0; i < locks->rows->len; i++)
        judge_lock(diagnosis, &ledger, &g_array_index(locks->rows, struct tl_lock, i));
    for (guint i = 0; i < turnstiles->len; i++)
        judge_turnstile(diagnosis, &ledger, &g_array_index(turnstiles, struct tl_turnstile, i));
}
