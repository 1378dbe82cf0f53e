/* A lock whose holder went to sleep with it, or to a database. */
#include "lock_suspects.h"

#include <threadlane/analyzer/queries.h>

#include "analyzer/common/activity.h"
#include "analyzer/replay/population.h"

/* The share of the wait that blocked holders must have caused. */
#define LEAST_SHARE 0.25
#define QUOTED_CHARACTERS 120

static const struct cause {
    enum tl_state state;
    const char *doing, *remedy;
} causes[] = {
    {TL_STATE_IO, "in I/O", "Move the I/O out of the critical section"},
    {TL_STATE_SLEEP, "asleep", "Release the lock before sleeping"},
    {TL_STATE_LOCK, "waiting for another lock", "Release the lock before taking the next one"},
    {TL_STATE_MEMORY, "in page faults", "Touch the memory before taking the lock"},
    {TL_STATE_BLOCKED, "blocked in the kernel",
     "Move the blocking call out of the critical section"},
    {TL_STATE_WAIT, "waiting for a thread, a child process or a task to end",
     "Release the lock before waiting"},
};

static const struct tl_site *worst_holder(const struct tl_lock *lock, enum tl_state state)
{
    const GArray *sites = lock->holders.by_caller;
    const struct tl_site *worst = &g_array_index(sites, struct tl_site, 0);

    for (guint i = 1; i < sites->len; i++) {
        if (g_array_index(sites, struct tl_site, i).state_ns[state] > worst->state_ns[state])
            worst = &g_array_index(sites, struct tl_site, i);
    }
    return worst;
}

bool tl_explain_blocking_under_lock(const struct tl_lock *lock, struct tl_finding *finding)
{
    const int64_t *state_ns = lock->holder_state_ns;
    const struct cause *chief = causes;
    int64_t blocked_ns = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(causes); i++) {
        if (causes[i].state == TL_STATE_WAIT && !tl_holders_await_results(lock))
            continue;
        blocked_ns += state_ns[causes[i].state];
        if (state_ns[causes[i].state] > state_ns[chief->state])
            chief = &causes[i];
    }
    if (blocked_ns <= tl_states_ns(state_ns, tl_state_computes) ||
        blocked_ns < LEAST_SHARE * lock->wait_ns)
        return false;

    const struct tl_stack *stack = worst_holder(lock, chief->state)->stack;
    g_autofree char *holder = tl_caller_describe(stack);

    finding->place = stack->caller;
    finding->kind = TL_FINDING_BLOCKING_UNDER_LOCK;
    finding->message =
        g_strdup_printf("For %s of that its holder, mostly %s, was %s.",
                        TL_PART(state_ns[chief->state], lock->wait_ns), holder, chief->doing);
    finding->advice = g_strdup_printf("%s in %s.", chief->remedy, holder);
    return true;
}

bool tl_explain_query_under_lock(const struct tl_diagnosis *diagnosis, const struct tl_lock *lock,
                                 struct tl_finding *finding)
{
    const struct tl_lock_queries *queries =
        &tl_queries_of(diagnosis->results)->by_lock[lock->family->index];

    if (!queries->worst_text || queries->wait_ns < LEAST_SHARE * lock->wait_ns)
        return false;

    glong length = g_utf8_strlen(queries->worst_text, -1);
    g_autofree char *text =
        g_utf8_substring(queries->worst_text, 0, MIN(length, QUOTED_CHARACTERS));
    g_autofree char *caller = tl_caller_describe(queries->stack);

    finding->kind = TL_FINDING_BLOCKING_UNDER_LOCK;
    finding->message = g_strdup_printf(
        "For %s of that its holder was in database calls, most of all \"%s%s\" from %s.",
        TL_PART(queries->wait_ns, lock->wait_ns), text, length > QUOTED_CHARACTERS ? " ..." : "",
        caller);
    finding->advice = g_strdup_printf("Make the query in %s outside the critical section, with a "
                                      "connection for each thread if the lock guards one.",
                                      caller);
    return true;
}
