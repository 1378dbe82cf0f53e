/*
 * Starvation at a pool or gate that is built on a condition. The waiter is woken, but another
 * thread has come through the same function and taken what it awaited, without ever waiting.
 */
#include <threadlane/analyzer/signals.h>

#include "rounds.h"
#include "starvation.h"

#define MOST_CANDIDATES 4
#define LEAST_LOST_RACES 20

/* One thread's waits on one condition. */
struct waiter {
    const struct tl_thread *thread, *rival; /* the rival woke it in its longest streak */
    const struct tl_stack *stack;
    int64_t wait_ns, streak_ns, longest_ns;
    int64_t waits, lost_races;
};

static void add_wait(struct tl_results *results, struct waiter *waiter,
                     const struct tl_selected_wait *selected)
{
    const struct tl_wait *wait = &selected->wait;
    /* Peers that run the same code are a pool, in which one worker may well take all the jobs. */
    bool has_rival = wait->waker && wait->waker->role != selected->thread->role;
    struct tl_round round = has_rival ? tl_round_after(results, selected->thread, selected->index)
                                      : (struct tl_round){0};
    bool has_lost = round.has_next && round.next.stack == wait->stack && !round.woke &&
                    round.work_ns < TL_TRIFLE_NS;

    waiter->thread = selected->thread;
    waiter->waits++;
    waiter->lost_races += has_lost;
    waiter->wait_ns += selected->to_ns - selected->from_ns;
    waiter->streak_ns += selected->to_ns - selected->from_ns;
    if (has_lost && waiter->streak_ns > waiter->longest_ns) {
        waiter->longest_ns = waiter->streak_ns;
        waiter->rival = wait->waker;
        waiter->stack = wait->stack;
    }
    waiter->streak_ns *= has_lost;
}

/* How often the mutex was taken in the function in which the waiter waits. */
struct passes {
    int64_t own, rivals;
};

static struct passes count_passes(const struct tl_model *model, const struct waiter *waiter)
{
    const struct tl_object *mutex = tl_find_mutex_of(model, waiter->thread->role, waiter->stack);
    struct passes passes = {0};

    for (guint i = 0; mutex && i < model->tallies->len; i++) {
        const struct tl_tally *tally = &g_array_index(model->tallies, struct tl_tally, i);

        if (tally->object != mutex || !tally->stack->caller ||
            strcmp(tally->stack->caller->function, waiter->stack->caller->function) != 0)
            continue;
        passes.own += tally->thread == waiter->thread ? (int64_t)tally->count : 0;
        passes.rivals += tally->thread->role == waiter->rival->role ? (int64_t)tally->count : 0;
    }
    return passes;
}

static bool starves(const struct tl_diagnosis *diagnosis, const struct waiter *waiters,
                    const struct waiter *waiter)
{
    const struct tl_model *model = diagnosis->selection->model;
    int64_t rivals_waits = 0;

    if (waiter->lost_races < LEAST_LOST_RACES || !waiter->rival || !waiter->stack->caller ||
        !tl_may_starve(diagnosis, waiter->thread, waiter->wait_ns))
        return false;
    for (guint i = 0; i < model->threads->len; i++) {
        if (waiters[i].thread && waiters[i].thread->role == waiter->rival->role)
            rivals_waits += waiters[i].waits;
    }

    struct passes passes = count_passes(model, waiter);

    /*
     * A very short job can pass for a lost race. It differs in that the waiter takes the mutex
     * again for each job.
     */
    return passes.rivals >= MAX(waiter->lost_races, 2 * TL_UNFAIR_RATIO * rivals_waits) &&
           waiter->lost_races >= TL_UNFAIR_RATIO * (passes.own - waiter->waits);
}

static void report(struct tl_diagnosis *diagnosis, const struct tl_family *family,
                   const struct waiter *waiter)
{
    g_autofree char *caller = tl_caller_describe(waiter->stack);
    struct tl_finding finding = {TL_FINDING_STARVATION, g_strdup(family->name),
                                 .thread_ns = waiter->wait_ns, .place = waiter->stack->caller,
                                 .family = family};

    finding.message = g_strdup_printf(
        "%s waited %s in %s, up to %s at a time. It was woken %s only to wait again, while %s went "
        "through the same function without waiting.",
        waiter->thread->role, TL_TIME(waiter->wait_ns), caller, TL_TIME(waiter->longest_ns),
        tl_figure_plural(waiter->lost_races, "time").text, waiter->rival->role);
    finding.advice = g_strdup_printf(
        "In %s, make newcomers queue behind those who wait, for instance with tickets.", caller);
    tl_add_starvation(diagnosis, finding);
}

static void judge(struct tl_diagnosis *diagnosis, const struct tl_family *family)
{
    guint count = diagnosis->selection->model->threads->len;
    g_autofree struct waiter *waiters = g_new0(struct waiter, count);
    struct tl_wait_cursor cursor = {.selection = diagnosis->selection};
    const struct waiter *worst = NULL;

    for (struct tl_selected_wait selected; tl_wait_next(&cursor, &selected);) {
        if (selected.wait.object && selected.wait.object->family == family)
            add_wait(diagnosis->results, &waiters[selected.thread->index], &selected);
    }
    for (guint i = 0; i < count; i++)
        worst = !worst || waiters[i].lost_races > worst->lost_races ? &waiters[i] : worst;
    if (worst && starves(diagnosis, waiters, worst))
        report(diagnosis, family, worst);
}

void tl_find_barging(struct tl_diagnosis *diagnosis)
{
    const GArray *signals = tl_signals_of(diagnosis->results)->rows;

    for (guint i = 0, candidates = 0; i < signals->len && candidates < MOST_CANDIDATES; i++) {
        const struct tl_signal *signal = &g_array_index(signals, struct tl_signal, i);

        if (signal->family->kind == TL_OBJECT_CONDITION && signal->count >= LEAST_LOST_RACES &&
            signal->wait_ns >= diagnosis->least_cost_ns) {
            candidates++;
            judge(diagnosis, signal->family);
        }
    }
}
