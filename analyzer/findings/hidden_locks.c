/* A lock of the C library's or the kernel's, which may cost much with hardly any waiting. */
#include "lock_suspects.h"
#include "remedy.h"

#include <threadlane/analyzer/hidden_locks.h>

/* What the chosen threads' samples say of one lock. */
struct lock_cost {
    struct tl_sites callers; /* by their waits and their samples together */
    int64_t samples, collisions, avoidable;
};

static struct lock_cost measure_lock_cost(const struct tl_selection *selection,
                                          const struct tl_lock *lock)
{
    const struct tl_model *model = selection->model;
    struct lock_cost lock_cost = {0};

    for (guint i = 0; i < model->samples->len; i++) {
        const struct tl_sample *sample = &g_array_index(model->samples, struct tl_sample, i);

        if (!sample->lock || sample->lock->family != lock->family ||
            !tl_selection_has_lock_sample(selection, sample))
            continue;
        lock_cost.samples++;
        lock_cost.collisions += sample->part == TL_LOCK_PART_COLLISION;
        lock_cost.avoidable += sample->part == TL_LOCK_PART_AVOIDABLE;
        tl_sites_charge(&lock_cost.callers, sample->stack)->wait_ns +=
            (int64_t)model->run->sampling.period;
    }
    for (guint i = 0; i < lock->waiters.by_stack->len; i++) {
        const struct tl_site *site = &g_array_index(lock->waiters.by_stack, struct tl_site, i);

        if (site->stack->caller)
            tl_sites_charge(&lock_cost.callers, site->stack)->wait_ns += site->wait_ns;
    }
    tl_sites_finish(&lock_cost.callers);
    return lock_cost;
}

static char *tell_evidence(const struct tl_lock *lock, const struct lock_cost *lock_cost,
                           const struct tl_run_sampling *sampling, const char *caller)
{
    const struct tl_hidden_lock *hidden = tl_family_hidden_lock(lock->family);
    int64_t period_ns = (int64_t)sampling->period;
    GString *text = g_string_new(NULL);

    if (hidden->kind == TL_OBJECT_KERNEL_LOCK)
        g_string_printf(text, "Threads collide at %s, the kernel's lock on %s, mostly from %s.",
                        lock->family->name, hidden->guards, caller);
    else
        g_string_printf(text, "Threads collide in %s, called by %s, at the C library's lock on %s.",
                        lock->family->name, caller, hidden->guards);
    if (lock->wait_ns)
        g_string_append_printf(text, " They slept %s for it, in %s.", TL_TIME(lock->wait_ns),
                               tl_figure_plural((int64_t)lock->contentions, "wait").text);
    if (lock_cost->samples)
        g_string_append_printf(text, " By %s, its calls took %s %s",
                               tl_figure_plural(lock_cost->samples, "sample").text,
                               TL_TIME(lock_cost->samples * period_ns),
                               sampling->kernel ? "on a core" : "outside the kernel");
    if (lock_cost->collisions)
        g_string_append_printf(text, ", %s of it in waiting and waking",
                               TL_PART(lock_cost->collisions, lock_cost->samples));
    if (lock_cost->samples)
        g_string_append(text,
                        lock_cost->avoidable ? "; the cost is that of doing without them." : ".");
    return g_string_free(text, false);
}

static void explain(const struct tl_diagnosis *diagnosis, const struct tl_lock *lock,
                    const struct lock_cost *lock_cost, struct tl_finding *finding)
{
    g_autofree char *caller = tl_sites_describe(&lock_cost->callers);
    g_autofree char *evidence =
        tell_evidence(lock, lock_cost, &diagnosis->selection->model->run->sampling, caller);
    bool blocks = tl_sites_place(&lock->holders) && tl_explain_blocking_under_lock(lock, finding);
    g_autofree char *cause = g_steal_pointer(&finding->message);

    if (!blocks) {
        finding->kind = TL_FINDING_CONTENTION;
        finding->place = tl_sites_place(&lock_cost->callers);
    }
    g_free(finding->advice);
    finding->subject = g_strdup(lock->family->name);
    finding->message = g_strjoin(" ", evidence, cause, NULL);
    finding->advice =
        g_strdup_printf("In %s, %s.", caller, tl_family_hidden_lock(lock->family)->advice);
}

/*
 * Whether most of the waiting may have been behind a holder that a slow reader held up. With no
 * holder known, the replay would let those writes overlap, though the reader is no faster for it.
 */
static bool follows_a_reader(const struct tl_selection *selection, const struct tl_lock *lock)
{
    struct tl_wait_cursor cursor = {.selection = selection};
    int64_t writing_ns = 0;

    if (!lock->wait_ns || lock->holders.by_caller->len)
        return false;
    for (struct tl_selected_wait selected; tl_wait_next(&cursor, &selected);) {
        const struct tl_wait *wait = &selected.wait;

        if (wait->kind == TL_WAIT_WRITE && wait->object && wait->object->kind != TL_OBJECT_FILE &&
            tl_hidden_lock_under(wait->stack) == tl_family_hidden_lock(lock->family))
            writing_ns += selected.to_ns - selected.from_ns;
    }
    return 2 * (double)writing_ns * lock->max_waiters >= (double)lock->wait_ns;
}

void tl_find_hidden_locks(struct tl_diagnosis *diagnosis)
{
    const GArray *locks = tl_locks_of(diagnosis->results)->rows;

    for (guint i = 0; i < locks->len; i++) {
        const struct tl_lock *lock = &g_array_index(locks, struct tl_lock, i);
        struct tl_remedy remedy = {&lock->family, .family_count = 1};

        if (!tl_family_hidden_lock(lock->family) ||
            tl_remedy_gain_ns(diagnosis, &remedy) < diagnosis->least_cost_ns ||
            follows_a_reader(diagnosis->selection, lock))
            continue;

        struct lock_cost lock_cost = measure_lock_cost(diagnosis->selection, lock);
        struct tl_finding finding = {
            .thread_ns =
                lock->wait_ns + (lock_cost.collisions + lock_cost.avoidable) *
                                    (int64_t)diagnosis->selection->model->run->sampling.period,
            .family = lock->family};

        tl_remedy_price(diagnosis, &remedy, &finding);
        explain(diagnosis, lock, &lock_cost, &finding);
        tl_diagnosis_add(diagnosis, finding);
        tl_sites_clear(&lock_cost.callers);
    }
}
