/* One wake-up rouses many threads, and most of them sleep again at once. */
#include "analyzer/common/activity.h"
#include "analyzer/model/rows.h"
#include "analyzer/replay/replay.h"
#include "analyzer/waits/hold_times.h"
#include "remedy.h"
#include "rounds.h"

#define LEAST_FUTILE 100
/* Threads woken for each one that finds work, and threads that wait at the place. */
#define LEAST_HERD 3
/* Testing a condition or trying a read, and waiting again, with the tracer's share of that. */
#define FUTILE_NS 12000
/* Of one core. A herd that burns this much is a fault even where no recorded wake-up shows a gain.
 */
#define WASTEFUL_SHARE 0.3

/* The kernel wakes the threads of one call one after another. */
#define SAME_CALL_NS 10000

struct wake {
    const struct tl_thread *waker;
    int64_t at_ns;
};

/* The waits of one stack. */
struct herd {
    const struct tl_replay *replay;
    const struct tl_stack *stack;
    const struct tl_thread *last_thread;
    int64_t threads, waits;
    bool polls; /* so that one wait can be woken several times */

    int64_t woken, futile, futile_in_kernel;
    struct tl_rows *wakes; /* struct wake */
    int64_t work_ns, futile_work_ns, futile_core_ns;
    const struct tl_family *family, *lock; /* what they await, and then take; either may be NULL */
    struct tl_sites wakers;
};

static bool may_be_herded(const struct tl_wait *wait)
{
    enum tl_state state = tl_wait_kind_state(wait->kind);

    return wait->outcome == TL_OUTCOME_DONE && wait->stack->caller &&
           (state == TL_STATE_WAIT || state == TL_STATE_POLL) && !tl_wait_is_join(wait) &&
           wait->kind != TL_WAIT_BARRIER && !tl_wait_kind_is_busy(wait->kind);
}

static void add_wait(const struct tl_diagnosis *diagnosis, struct herd *herd,
                     const struct tl_selected_wait *selected)
{
    const struct tl_thread *thread = selected->thread;
    const struct tl_wait *wait = &selected->wait;
    struct tl_round round = tl_round_after(diagnosis->results, thread, selected->index);
    struct tl_segment_cursor cursor =
        tl_segments_in(thread, wait->begin_ns, round.has_next ? round.next.begin_ns : wait->end_ns);
    bool in_vain = wait->waker && round.has_next && round.next.stack == wait->stack &&
                   !round.woke && round.work_ns <= FUTILE_NS;
    int64_t sleeps = 0, core_ns = 0,
            inside_ns = tl_thread_work_ns(thread, wait->begin_ns, wait->end_ns);

    /* The kernel puts a thread back to sleep inside a poll, if what woke it has gone. */
    for (struct tl_segment segment; tl_segment_next(&cursor, &segment);) {
        sleeps += segment.switched_out && tl_state_blocks(segment.state) &&
                  segment.start_ns < wait->end_ns;
        core_ns += tl_state_computes(segment.state) ? segment.end_ns - segment.start_ns : 0;
    }
    if (tl_wait_kind_state(wait->kind) != TL_STATE_POLL)
        sleeps = wait->waker != NULL;
    if (sleeps == 0)
        return;

    int64_t futile = sleeps - !in_vain;

    herd->woken += sleeps;
    herd->futile += futile;
    herd->futile_in_kernel += sleeps - 1;
    herd->work_ns += inside_ns + round.work_ns;
    herd->futile_work_ns += inside_ns * futile / sleeps + (in_vain ? round.work_ns : 0);
    herd->futile_core_ns += in_vain ? core_ns : inside_ns * futile / sleeps;
    herd->family = wait->object ? wait->object->family : NULL;
    if (wait->waker) {
        tl_sites_charge(&herd->wakers, wait->waker_stack)->wait_ns++;
        tl_rows_append(herd->wakes, &(struct wake){wait->waker, wait->wake_ns}, 1);
    }

    struct tl_wait relock = in_vain ? tl_thread_wait(thread, selected->index + 1) : *wait;

    if (tl_wait_kind_state(relock.kind) == TL_STATE_LOCK && relock.object)
        herd->lock = relock.object->family;
}

/* Only the threads that had something to do are woken, and only they come to the lock. */
static void wake_fewer(struct tl_terms *terms, enum tl_case which G_GNUC_UNUSED,
                       const void *context)
{
    const struct herd *herd = context;
    uint32_t role = herd->replay->population->participants[herd->last_thread->index].role;
    float share = 1 - (float)herd->futile / (float)herd->woken;

    terms->roles[role].overhead = share;
    for (uint32_t tag = 0; tag < terms->tag_count; tag++) {
        if (g_array_index(herd->replay->tags.roles, uint32_t, tag) == role)
            terms->paces[tag] = 1 - (float)herd->futile_work_ns / (float)MAX(herd->work_ns, 1);
    }
    if (herd->lock) {
        terms->families[herd->lock->index].lock_cost = terms->families[herd->lock->index].used =
            share;
        terms->families[herd->lock->index].friction *= share;
    }
}

static void report(struct tl_diagnosis *diagnosis, const struct herd *herd,
                   const struct tl_remedy *remedy)
{
    bool signalled =
        herd->family && herd->family->class == TL_FAMILY_SIGNAL && tl_sites_place(&herd->wakers);
    g_autofree char *waker = tl_sites_describe(&herd->wakers);
    g_autofree char *from = signalled ? g_strconcat(" by ", waker, NULL) : g_strdup("");
    g_autofree char *waiter = tl_caller_describe(herd->stack);
    struct tl_finding finding = {
        TL_FINDING_HERD, g_strdup(signalled ? herd->family->name : herd->stack->caller->function),
        .thread_ns = herd->futile_core_ns,
        .place = signalled ? tl_sites_place(&herd->wakers) : herd->stack->caller,
        .family = herd->family};

    finding.message = g_strdup_printf(
        "%s that wait in %s were woken %s%s, and went straight back to sleep %s of those times.",
        tl_figure_plural(herd->threads, "thread").text, waiter,
        tl_figure_plural(herd->woken, "time").text, from, TL_PART(herd->futile, herd->woken));
    finding.advice = signalled
                         ? g_strdup_printf("In %s, wake one thread for each item; if the waiters "
                                           "await different things, give each its own condition.",
                                           waker)
                         : g_strdup_printf("In %s, let one thread watch the descriptor, or use "
                                           "EPOLLEXCLUSIVE, SO_REUSEPORT or a blocking read.",
                                           waiter);
    tl_remedy_price(diagnosis, remedy, &finding);
    tl_diagnosis_withdraw(diagnosis, herd->lock);
    tl_diagnosis_withdraw(diagnosis, herd->family);
    tl_diagnosis_add(diagnosis, finding);
}

static int compare_wakes(const void *left, const void *right)
{
    const struct wake *a = left, *b = right;

    return TL_COMPARE(a->waker->index, b->waker->index) ?: TL_COMPARE(a->at_ns, b->at_ns);
}

/*
 * A very short job can pass for a futile wake-up, so a herd also needs calls that wake several
 * threads each.
 */
static bool wakes_several(const struct herd *herd)
{
    const struct wake *wakes = (const void *)herd->wakes->data;
    int64_t same_call_ns =
        herd->family && herd->family->class == TL_FAMILY_SIGNAL ? 0 : SAME_CALL_NS;
    guint calls = 1;

    tl_rows_sort(herd->wakes, compare_wakes);
    for (guint i = 1; i < herd->wakes->len; i++)
        calls += wakes[i].waker != wakes[i - 1].waker ||
                 wakes[i].at_ns - wakes[i - 1].at_ns > same_call_ns;
    return herd->wakes->len >= LEAST_HERD * calls || 2 * herd->futile_in_kernel >= herd->futile;
}

/* False once so many wake-ups have found work that the rest cannot outweigh them. */
static bool may_be_herd(const struct herd *herd)
{
    return herd->polls || herd->waits >= LEAST_HERD * (herd->woken - herd->futile);
}

static void judge(struct tl_diagnosis *diagnosis, struct herd *herd)
{
    struct tl_wait_cursor cursor = {.selection = diagnosis->selection};
    struct tl_remedy remedy = {.amend = wake_fewer, .context = herd};
    g_autoptr(tl_rows) wakes = tl_rows_create(sizeof(struct wake));

    herd->wakes = wakes;
    for (struct tl_selected_wait selected; may_be_herd(herd) && tl_wait_next(&cursor, &selected);) {
        if (selected.wait.stack == herd->stack && may_be_herded(&selected.wait))
            add_wait(diagnosis, herd, &selected);
    }
    tl_sites_finish(&herd->wakers);
    if (herd->futile >= LEAST_FUTILE && herd->woken >= LEAST_HERD * (herd->woken - herd->futile) &&
        wakes_several(herd) &&
        (herd->futile_core_ns >= WASTEFUL_SHARE * diagnosis->own_ns ||
         tl_remedy_gain_ns(diagnosis, &remedy) >= diagnosis->least_cost_ns))
        report(diagnosis, herd, &remedy);
    tl_sites_clear(&herd->wakers);
}

/* Looks at the place with the most waits among those where several threads wait. */
void tl_find_herd(struct tl_diagnosis *diagnosis)
{
    struct tl_wait_cursor cursor = {.selection = diagnosis->selection};
    g_autoptr(GHashTable) herds = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct herd *largest = NULL;

    for (struct tl_selected_wait selected; tl_wait_next(&cursor, &selected);) {
        if (!may_be_herded(&selected.wait))
            continue;

        struct herd *herd = g_hash_table_lookup(herds, selected.wait.stack);

        if (!herd) {
            herd = g_new(struct herd, 1);
            *herd = (struct herd){tl_replay_of(diagnosis->results), .stack = selected.wait.stack};
            g_hash_table_insert(herds, (void *)herd->stack, herd);
        }
        herd->threads += herd->last_thread != selected.thread;
        herd->last_thread = selected.thread;
        herd->polls |= tl_wait_kind_state(selected.wait.kind) == TL_STATE_POLL;
        if (++herd->waits > (largest ? largest->waits : LEAST_FUTILE) &&
            herd->threads >= LEAST_HERD)
            largest = herd;
    }
    if (largest)
        judge(diagnosis, largest);
}
