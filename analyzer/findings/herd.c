/* One wake-up rouses many threads, and most of them sleep again at once. */
#include <threadlane/analyzer/signals.h>

#include "analyzer/replay/replay.h"
#include "remedy.h"
#include "rounds.h"

#define MOST_CANDIDATES 4
#define LEAST_FUTILE 100
#define LEAST_HERD 3
/* Testing a condition and waiting again, with the tracer's share of that. */
#define FUTILE_NS 10000
/* The kernel wakes the threads of one call one after another. */
#define SAME_CALL_NS 20000

struct wake {
    const struct tl_thread *waker;
    int64_t at_ns;
};

struct herd {
    const struct tl_replay *replay;
    const struct tl_signal *signal;
    int64_t woken, futile, calls;
    int64_t work_ns, futile_work_ns, futile_ns;
    uint32_t role;
    const struct tl_family *lock; /* that the woken threads go on to wait for; or NULL */
};

static int compare_wakes(const void *left, const void *right)
{
    const struct wake *a = left, *b = right;

    return TL_COMPARE(a->waker->index, b->waker->index) ?: TL_COMPARE(a->at_ns, b->at_ns);
}

static int64_t count_calls(GArray *wakes)
{
    const struct wake *all = (const void *)wakes->data;
    int64_t calls = wakes->len > 0;

    g_array_sort(wakes, compare_wakes);
    for (guint i = 1; i < wakes->len; i++)
        calls += all[i].waker != all[i - 1].waker || all[i].at_ns - all[i - 1].at_ns > SAME_CALL_NS;
    return calls;
}

static void count_herd(const struct tl_diagnosis *diagnosis, struct herd *herd)
{
    struct tl_wait_cursor cursor = {.selection = diagnosis->selection};
    g_autoptr(GArray) wakes = g_array_new(false, false, sizeof(struct wake));

    for (struct tl_selected_wait selected; tl_wait_next(&cursor, &selected);) {
        const struct tl_thread *thread = selected.thread;
        const struct tl_wait *wait = &selected.wait;

        if (!wait->waker || !wait->object || wait->object->family != herd->signal->family)
            continue;

        struct tl_round round = tl_round_after(diagnosis->results, thread, selected.index);

        herd->woken++;
        herd->work_ns += round.work_ns;
        g_array_append_val(wakes, ((struct wake){wait->waker, wait->wake_ns}));
        if (!round.has_next || round.next.stack != wait->stack || round.woke ||
            round.work_ns > FUTILE_NS)
            continue;

        struct tl_wait relock = tl_thread_wait(thread, selected.index + 1);

        herd->futile++;
        herd->futile_work_ns += round.work_ns;
        herd->futile_ns += round.next.begin_ns - wait->wake_ns;
        herd->role = herd->replay->cast->actors[thread->index].role;
        if (tl_wait_kind_state(relock.kind) == TL_STATE_LOCK && relock.object)
            herd->lock = relock.object->family;
    }
    herd->calls = count_calls(wakes);
}

/* Only the threads that had something to do are woken, and only they come to the lock. */
static void wake_fewer(struct tl_terms *terms, enum tl_case which G_GNUC_UNUSED,
                       const void *context)
{
    const struct herd *herd = context;
    float share = 1 - (float)herd->futile / (float)herd->woken;

    terms->roles[herd->role].overhead = share;
    for (uint32_t tag = 0; tag < terms->tag_count; tag++) {
        if (g_array_index(herd->replay->tags.roles, uint32_t, tag) == herd->role)
            terms->paces[tag] = 1 - (float)herd->futile_work_ns / (float)MAX(herd->work_ns, 1);
    }
    if (herd->lock) {
        terms->families[herd->lock->index].toll = terms->families[herd->lock->index].used = share;
        terms->families[herd->lock->index].friction *= share;
    }
}

static void judge(struct tl_diagnosis *diagnosis, const struct tl_signal *signal)
{
    struct herd herd = {tl_replay_of(diagnosis->results), .signal = signal};
    struct tl_remedy remedy = {.amend = wake_fewer, .context = &herd};

    count_herd(diagnosis, &herd);
    if (herd.futile < LEAST_FUTILE || 2 * herd.futile < herd.woken ||
        herd.woken < LEAST_HERD * herd.calls ||
        tl_remedy_gain_ns(diagnosis, &remedy) < diagnosis->least_cost_ns)
        return;

    g_autofree char *waker = tl_sites_describe(&signal->wakers);
    g_autofree char *waiter = tl_sites_describe(&signal->waiters);
    struct tl_finding finding = {
        TL_FINDING_HERD, g_strdup(signal->family->name), .thread_ns = herd.futile_ns,
        .place = tl_sites_place(&signal->wakers), .family = signal->family};

    finding.message = g_strdup_printf("Each of %s from %s roused %.0f threads on average, and %s "
                                      "of those went straight back to sleep in %s.",
                                      tl_figure_plural(herd.calls, "wake-up").text, waker,
                                      (double)herd.woken / (double)herd.calls,
                                      TL_PART(herd.futile, herd.woken), waiter);
    finding.advice = g_strdup_printf("In %s, wake one thread for each item; if the waiters await "
                                     "different things, give each its own condition.",
                                     waker);
    tl_remedy_price(diagnosis, &remedy, &finding);
    tl_diagnosis_withdraw(diagnosis, herd.lock);
    tl_diagnosis_withdraw(diagnosis, signal->family);
    tl_diagnosis_add(diagnosis, finding);
}

void tl_find_herds(struct tl_diagnosis *diagnosis)
{
    const GArray *signals = tl_signals_of(diagnosis->results)->rows;
    unsigned candidates = 0;

    for (guint i = 0; i < signals->len && candidates < MOST_CANDIDATES; i++) {
        const struct tl_signal *signal = &g_array_index(signals, struct tl_signal, i);

        /* A herd waits for longer than the run lasts, being many. */
        if (signal->count < LEAST_FUTILE || signal->family->kind == TL_OBJECT_BARRIER ||
            signal->wait_ns < diagnosis->own_ns / 2)
            continue;
        candidates++;
        judge(diagnosis, signal);
    }
}
