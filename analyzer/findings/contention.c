/* A lock that is busy because of the work done under it. */
#include "lock_suspects.h"

#include <math.h>

/* Below this, a hold is about as quick as handing the lock over, and cannot get much shorter. */
#define BRIEF_HOLD_NS 2000
/* The holds that caused the wait are told apart from the mean once they are this much longer. */
#define UNEVEN_RATIO 2

/* A mean hides the few long holds that matter, so each counts by the waiting that it caused. */
static char *describe_holds(const struct tl_site *holder, int64_t mean_ns)
{
    int64_t blamed_ns = llround(holder->weighted_hold_ns / (double)MAX(holder->wait_ns, 1));

    if (holder->count == 1)
        return g_strdup_printf("in one hold of %s", TL_TIME(mean_ns));
    if (blamed_ns > UNEVEN_RATIO * mean_ns)
        return g_strdup_printf(
            "mostly in holds of about %s, though its %s averaged %s", TL_TIME(blamed_ns),
            tl_figure_plural((int64_t)holder->count, "contended hold").text, TL_TIME(mean_ns));
    return g_strdup_printf("in %s of about %s",
                           tl_figure_plural((int64_t)holder->count, "hold").text,
                           TL_TIME(blamed_ns));
}

void tl_explain_contention(const struct tl_lock *lock, struct tl_finding *finding)
{
    g_autofree char *holder = tl_sites_describe(&lock->holders);
    g_autofree char *waiter = tl_sites_describe(&lock->waiters);

    finding->kind = TL_FINDING_CONTENTION;
    if (lock->holders.by_caller->len == 0 || lock->mean_hold_ns == TL_UNMEASURED) {
        finding->message = g_strdup_printf("%s waited longest; no holder was recorded.", waiter);
        finding->advice = g_strdup("Hold this lock for less time, or split it by the data.");
        return;
    }

    const struct tl_site *worst = &g_array_index(lock->holders.by_caller, struct tl_site, 0);
    int64_t mean_ns = llround(worst->hold_ns / (double)MAX(worst->count, 1));
    g_autofree char *holds = describe_holds(worst, mean_ns);
    /* A Java thread that takes the lock again before its waiter has woken leaves no trace. */
    bool merges_holds =
        lock->family->kind == TL_OBJECT_MONITOR || lock->family->kind == TL_OBJECT_SYNCHRONIZER;

    finding->message = g_strdup_printf(
        "%s held it for %s of that, %s.%s", holder, TL_PART(worst->wait_ns, lock->wait_ns), holds,
        merges_holds ? " One thread's holds in a row can count as one." : "");
    if (mean_ns < BRIEF_HOLD_NS)
        finding->advice = g_strdup_printf(
            "The holds are brief already, so take the lock less often in %s, or split it.", waiter);
    else
        finding->advice = g_strdup_printf(
            "Shorten the critical section in %s, or split the lock by the data.", holder);
}
