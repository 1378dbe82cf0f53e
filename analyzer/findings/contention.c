/* A lock that is busy because of the work done under it. */
#include "stalls.h"

/* Below this, a hold is about as quick as handing the lock over, and cannot get much shorter. */
#define BRIEF_HOLD_NS 2000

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
    finding->message = g_strdup_printf(
        "%s held it for %s of that; a contended hold lasted %s on average.", holder,
        TL_PART(g_array_index(lock->holders.by_caller, struct tl_site, 0).wait_ns, lock->wait_ns),
        TL_TIME(lock->mean_hold_ns));
    if (lock->mean_hold_ns < BRIEF_HOLD_NS)
        finding->advice = g_strdup_printf(
            "The holds are brief already, so take the lock less often in %s, or split it.", waiter);
    else
        finding->advice = g_strdup_printf(
            "Shorten the critical section in %s, or split the lock by the data.", holder);
}
