/* Finds the locks, and the conditions that act as locks, without which the run would be shorter. */
#include "lock_suspects.h"

#include <threadlane/analyzer/hidden_locks.h>

#include "analyzer/replay/replay.h"
#include "remedy.h"

/* Each takes a replay, and only those with the most waiting can cost much. */
#define MOST_CANDIDATES 8
#define MOST_DISCOUNTED_ERROR 0.15
/* A gain can exceed the waiting by what handing the lock over cost, but not by more than this. */
#define MOST_GAIN_PER_WAIT 2

static int64_t least_lock_cost_ns(const struct tl_diagnosis *diagnosis)
{
    /* Estimated states can double the wait to take a condition's mutex again. */
    bool is_estimated = diagnosis->selection->model->run->scheduler == TL_SCHEDULER_CLOCKS;
    /*
     * If the unchanged replay is too long, removing a lock may only remove that error, so the bar
     * rises by it.
     */
    double excess = CLAMP(tl_replay_of(diagnosis->results)->error, 0, MOST_DISCOUNTED_ERROR);

    return diagnosis->least_cost_ns * (is_estimated ? 2 : 1) +
           (int64_t)(excess * diagnosis->own_ns);
}

static void judge_lock(struct tl_diagnosis *diagnosis, const struct tl_lock *lock)
{
    struct tl_remedy remedy = {&lock->family, .family_count = 1};
    struct tl_finding finding = {.thread_ns = lock->wait_ns, .family = lock->family};

    if (tl_replay_of(diagnosis->results)->population->guards_idlers[lock->family->index] ||
        tl_remedy_gain_ns(diagnosis, &remedy) < least_lock_cost_ns(diagnosis))
        return;
    tl_remedy_price(diagnosis, &remedy, &finding);
    /* The GIL is held nearly all the time, so a replay can make threads meet there that did not. */
    if (lock->family->kind == TL_OBJECT_INTERPRETER_LOCK &&
        finding.cost_ns > MOST_GAIN_PER_WAIT * lock->wait_ns) {
        g_free(finding.next_limit);
        return;
    }
    finding.place = tl_sites_place(&lock->holders) ?: tl_sites_place(&lock->waiters);
    if (!tl_explain_interpreter_lock(diagnosis, lock, &finding) &&
        !tl_explain_query_under_lock(diagnosis, lock, &finding) &&
        !tl_explain_blocking_under_lock(lock, &finding) &&
        !tl_explain_spin_lock(diagnosis, lock, &finding) &&
        !tl_explain_convoy(diagnosis, lock, &finding))
        tl_explain_contention(lock, &finding);

    g_autofree char *cause = finding.message;

    finding.subject = g_strdup(lock->family->name);
    finding.message = g_strdup_printf("Threads waited %s for %s, in %s. %s", TL_TIME(lock->wait_ns),
                                      tl_lock_in_words(lock->family),
                                      tl_figure_plural(lock->contentions, "wait").text, cause);
    tl_diagnosis_add(diagnosis, finding);
}

static void judge_serializer(struct tl_diagnosis *diagnosis, const struct tl_serializer *serializer)
{
    const struct tl_signal *signal = serializer->signal;
    struct tl_remedy remedy = {&signal->family, .family_count = 1};
    struct tl_finding finding = {.thread_ns = signal->wait_ns, .family = signal->family};

    if (tl_remedy_gain_ns(diagnosis, &remedy) < diagnosis->least_cost_ns)
        return;
    tl_remedy_price(diagnosis, &remedy, &finding);
    finding.subject = g_strdup(signal->family->name);
    tl_explain_serialization(serializer, &finding);
    tl_diagnosis_add(diagnosis, finding);
}

void tl_find_costly_locks(struct tl_diagnosis *diagnosis)
{
    const GArray *locks = tl_locks_of(diagnosis->results)->rows;
    g_autoptr(GArray) serializers = tl_find_serializers(diagnosis);

    for (guint i = 0; i < MIN(locks->len, MOST_CANDIDATES); i++) {
        const struct tl_lock *lock = &g_array_index(locks, struct tl_lock, i);

        if (lock->wait_ns >= diagnosis->least_cost_ns && !tl_family_hidden_lock(lock->family))
            judge_lock(diagnosis, lock);
    }
    for (guint i = 0; i < serializers->len; i++)
        judge_serializer(diagnosis, &g_array_index(serializers, struct tl_serializer, i));
}
