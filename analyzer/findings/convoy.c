/* A lock with little work under it, whose queue waits for the scheduler. */
#include "lock_suspects.h"

#include <math.h>

/* With more work in a hold than this, shortening it helps whatever the scheduler does. */
#define SHORT_HOLD_NS 100000
#define LEAST_WAITERS 2
/* A wait that is shorter than this did not go through the scheduler. */
#define SCHEDULED_WAIT_NS 10000

static void blame_preemption(const struct tl_diagnosis *diagnosis, const struct tl_lock *lock,
                             int64_t queued_ns, struct tl_finding *finding)
{
    g_autofree char *holder = tl_sites_describe(&lock->holders);
    int64_t cores = (int64_t)ceil(diagnosis->capacity);

    finding->message = g_strdup_printf(
        "For %s of that its holder, mostly %s, had lost its core, with up to %u threads behind it.",
        TL_PART(queued_ns, lock->wait_ns), holder, lock->max_waiters);
    if (lock->max_waiters >= cores)
        finding->advice =
            g_strdup_printf("Use fewer threads, no more than the %s, so that holders keep running.",
                            tl_figure_plural(cores, "core").text);
    else
        finding->advice =
            g_strdup("Keep other work off these cores, so that holders keep running.");
}

bool tl_explain_spin_lock(const struct tl_diagnosis *diagnosis, const struct tl_lock *lock,
                          struct tl_finding *finding)
{
    int64_t queued_ns =
        lock->holder_state_ns[TL_STATE_PREEMPTED] + lock->holder_state_ns[TL_STATE_READY];

    /* With a core for each waiter, sleeping would gain nothing, and the lock is merely busy. */
    if (lock->family->kind != TL_OBJECT_SPINLOCK || lock->max_waiters < diagnosis->capacity)
        return false;

    g_autofree char *waiter = tl_sites_describe(&lock->waiters);

    finding->kind = TL_FINDING_SPINNING;
    finding->place = tl_sites_place(&lock->waiters);
    finding->message = g_strdup_printf(
        "Up to %u of them spun at once in %s, and for %s of that time its holder had no core.",
        lock->max_waiters, waiter, TL_PART(queued_ns, lock->wait_ns));
    finding->advice = g_strdup_printf(
        "Use a mutex in %s, whose waiters sleep; or run no more threads than cores.", waiter);
    return true;
}

static void blame_handoffs(const struct tl_lock *lock, struct tl_finding *finding)
{
    g_autofree char *waiter = tl_sites_describe(&lock->waiters);

    finding->message = g_strdup_printf(
        "For %s of that it was free, while up to %u threads slept or were being woken for it.",
        TL_PART(lock->handoff_ns, lock->wait_ns), lock->max_waiters);
    finding->advice = g_strdup_printf(
        "Take the lock less often in %s, by batching or per-thread data; shorter holds won't help.",
        waiter);
}

bool tl_explain_convoy(const struct tl_diagnosis *diagnosis, const struct tl_lock *lock,
                       struct tl_finding *finding)
{
    const int64_t *state_ns = lock->holder_state_ns;
    int64_t queued_ns = state_ns[TL_STATE_PREEMPTED] + state_ns[TL_STATE_READY];
    int64_t blamed_ns = lock->wait_ns - lock->handoff_ns - lock->unattributed_ns;

    if (diagnosis->selection->model->run->scheduler == TL_SCHEDULER_NONE || blamed_ns <= 0 ||
        lock->mean_hold_ns == TL_UNMEASURED || lock->max_waiters < LEAST_WAITERS)
        return false;

    double work_per_hold_ns = (double)lock->mean_hold_ns * state_ns[TL_STATE_RUNNING] / blamed_ns;

    if (work_per_hold_ns > SHORT_HOLD_NS || 2 * (queued_ns + lock->handoff_ns) < lock->wait_ns)
        return false;
    /* Brief waits with no core left idle cost the processor time spent on fighting for the lock. */
    if (lock->idle_core_wait_ns < finding->cost_ns && lock->median_wait_ns < SCHEDULED_WAIT_NS)
        return false;
    finding->kind = TL_FINDING_CONVOY;
    if (queued_ns >= lock->handoff_ns)
        blame_preemption(diagnosis, lock, queued_ns, finding);
    else
        blame_handoffs(lock, finding);
    return true;
}
