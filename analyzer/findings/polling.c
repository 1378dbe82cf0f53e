/*
 * A sleep or timeout that delays work which was ready. A loop that paces itself has much the same
 * timeline, so it takes a sign that the thread looks for work, and may find none.
 */
#include "analyzer/path/path_ends.h"
#include "analyzer/replay/replay.h"
#include "analyzer/waits/hold_times.h"
#include "remedy.h"
#include "rounds.h"

#include <threadlane/analyzer/round_trips.h>

#define LEAST_FINDS 4
/* The evidence is indirect, so it takes this many times the least cost of other findings. */
#define LEAST_COST_FACTOR 2
/* A round that finds work does this many times more than one that finds none. */
#define CLEAR_RATIO 4
/* The share of naps followed by work in which another thread was seen to produce that work. */
#define LEAST_PROMPTED_SHARE 0.7
/*
 * Limits on the search for that thread: threads examined in all, and naps gone back through in
 * each.
 */
#define MOST_LOOKS 4000000
#define MOST_STEPS_BACK 64
/* In each round, a timer takes its mutex before its wait, after it, and to hand its item over. */
#define MOST_TIMER_TAKES 3
/* Starting a thread takes up to half of this much running time, even if it does nothing. */
#define START_UP_NS 200000
/*
 * Many programs wait for a background thread's nap at exit. That is reported only above this share
 * of the run.
 */
#define LEAST_STOPPING_SHARE 0.25

/* A nap after which there was work. */
struct find {
    const struct tl_thread *thread;
    int64_t begin_ns, end_ns;
    int64_t idle_ns; /* when the thread last set to work before it */
    int64_t work_ns;
};

/* The timed waits of one stack. */
struct site {
    const struct tl_stack *stack;
    const char *role;
    GArray *finds; /* struct find */
    GArray *stops; /* struct find: naps in which the thread was joined, and after which it ended */
    int64_t naps, nap_ns, threads;
    int64_t after_try;       /* naps that followed a failed try */
    int64_t empty, empty_ns; /* naps with nothing but the next after them, and that work */
    int64_t late_finds;      /* finds that came after such a nap */
    int64_t worked, work_ns, woke;
    int64_t signalled;  /* waits here that another thread ended, with work to follow */
    int64_t idle_ended; /* threads that began and ended with a nap, and no work */
    int64_t last_thread;
    enum tl_wait_kind kind;
    int64_t joined_ns; /* in those naps */
    bool loses_wake_ups, stops_late, polls;
};

struct stretch {
    int64_t from_ns, to_ns;
};

static struct site *site_of(GHashTable *sites, const struct tl_thread *thread,
                            const struct tl_stack *stack)
{
    struct site *site = g_hash_table_lookup(sites, stack);

    if (!site) {
        site = g_new(struct site, 1);
        *site = (struct site){stack, thread->role, g_array_new(false, false, sizeof(struct find)),
                              g_array_new(false, false, sizeof(struct find)), .last_thread = -1};
        g_hash_table_insert(sites, (void *)stack, site);
    }
    return site;
}

static void free_site(void *site)
{
    g_array_unref(((struct site *)site)->finds);
    g_array_unref(((struct site *)site)->stops);
    g_free(site);
}

struct walk {
    int64_t idle_ns;
    int64_t joined_ns;    /* when another thread set out to join this one; or 0 */
    int64_t first_nap_ns; /* what it did before that is its start-up */
    bool was_empty, began_idle, has_found;
};

static void add_nap(const struct tl_diagnosis *diagnosis, struct site *site,
                    const struct tl_selected_wait *nap, struct walk *walk)
{
    const struct tl_thread *thread = nap->thread;
    struct tl_round round = tl_round_after(diagnosis->results, thread, nap->index);
    bool naps_again = round.has_next && round.next.stack == site->stack;
    /* A thread leaves a loop around a condition because what it awaited has come about. */
    bool is_trifle = round.work_ns < TL_TRIFLE_NS && !round.woke &&
                     (naps_again || nap->wait.kind != TL_WAIT_CONDITION);

    /*
     * The last round includes the thread's exit, so it is judged against the mean job and not the
     * fixed limit.
     */
    is_trifle |= !round.has_next && !round.woke && nap->wait.kind != TL_WAIT_CONDITION &&
                 2 * round.work_ns * site->finds->len < site->work_ns;
    site->kind = nap->wait.kind;

    if (site->last_thread != thread->index) {
        site->last_thread = thread->index;
        site->threads++;
        walk->first_nap_ns = nap->wait.begin_ns;
    }
    if (walk->joined_ns > nap->wait.begin_ns && walk->joined_ns < nap->wait.end_ns &&
        tl_is_joined_in_last_nap(thread, walk->joined_ns)) {
        g_array_append_val(site->stops, ((struct find){thread, nap->wait.begin_ns, nap->wait.end_ns,
                                                       .idle_ns = walk->idle_ns}));
        site->joined_ns += nap->wait.end_ns - walk->joined_ns;
    }
    site->naps++;
    site->after_try += nap->wait.follows_try;
    site->nap_ns += nap->to_ns - nap->from_ns;
    site->idle_ended += is_trifle && !round.has_next && walk->began_idle;
    if (is_trifle) {
        walk->was_empty = naps_again;
        site->empty += walk->was_empty;
        site->empty_ns += walk->was_empty ? round.work_ns : 0;
        return;
    }
    g_array_append_val(site->finds, ((struct find){thread, nap->wait.begin_ns, nap->wait.end_ns,
                                                   walk->idle_ns, round.work_ns}));
    site->late_finds += walk->was_empty;
    site->worked += round.work_ns >= TL_TRIFLE_NS;
    site->work_ns += round.work_ns;
    site->woke += round.woke;
    if (!walk->has_found)
        walk->began_idle = 2 * tl_thread_work_ns(thread, thread->own_from_ns, walk->first_nap_ns) <
                           MAX(round.work_ns, START_UP_NS);
    walk->has_found = true;
    walk->was_empty = false;
    walk->idle_ns = nap->wait.end_ns;
}

/* By thread. */
static int64_t *find_join_times(const struct tl_selection *selection)
{
    int64_t *joined_ns = g_new0(int64_t, selection->model->threads->len);
    struct tl_wait_cursor cursor = {selection, .kinds = 1U << TL_WAIT_JOIN};

    for (struct tl_selected_wait selected; tl_wait_next(&cursor, &selected);) {
        if (selected.wait.waker)
            joined_ns[selected.wait.waker->index] = selected.wait.begin_ns;
    }
    return joined_ns;
}

static void survey(const struct tl_diagnosis *diagnosis, GHashTable *sites)
{
    g_autofree int64_t *joined_ns = find_join_times(diagnosis->selection);
    struct tl_wait_cursor cursor = {.selection = diagnosis->selection};
    const struct tl_thread *thread = NULL;
    struct walk walk = {0};

    for (struct tl_selected_wait selected; tl_wait_next(&cursor, &selected);) {
        const struct tl_wait *wait = &selected.wait;

        if (selected.thread != thread)
            walk = (struct walk){.idle_ns = selected.thread->start_ns,
                                 .joined_ns = joined_ns[selected.thread->index]};
        thread = selected.thread;
        if (!wait->stack->caller || tl_wait_kind_state(wait->kind) == TL_STATE_LOCK)
            continue;
        if (tl_wait_is_timer(wait)) {
            add_nap(diagnosis, site_of(sites, thread, wait->stack), &selected, &walk);
        } else if (wait->waker) {
            struct tl_round round = tl_round_after(diagnosis->results, thread, selected.index);

            /*
             * A timer queue that is signalled just waits again with a new timeout, which does not
             * count as signalled.
             */
            site_of(sites, thread, wait->stack)->signalled +=
                round.woke || round.work_ns >= TL_TRIFLE_NS || !round.has_next ||
                round.next.stack != wait->stack;
            walk.was_empty = false;
            walk.idle_ns = wait->end_ns;
        }
    }
}

/*
 * Whether the thread mostly passes through the condition's mutex without waiting, which a timer
 * would not, and others take it for each find, and so change what it awaits.
 */
static bool shares_its_mutex(const struct tl_model *model, const struct site *site)
{
    const struct tl_tally *tallies = (const void *)model->tallies->data;
    const struct tl_object *mutex = tl_find_mutex_of(model, site->role, site->stack);
    uint64_t by_others = 0, own = 0;

    for (guint i = 0; i < model->tallies->len && mutex; i++)
        *(tallies[i].thread->role == site->role ? &own : &by_others) +=
            tallies[i].object == mutex ? tallies[i].count : 0;
    return by_others >= site->finds->len && own > MOST_TIMER_TAKES * (uint64_t)(site->naps + 1);
}

/* A wait that is meant to be signalled, but whose timeouts are followed by work. */
static bool loses_wake_ups(const struct tl_model *model, const struct site *site)
{
    /* A language's event loop takes its timeouts from the program's timers. */
    if (site->kind == TL_WAIT_POLL && site->stack->frames[0]->runtime)
        return false;
    return (site->signalled >= LEAST_FINDS && 2 * site->woke >= site->finds->len) ||
           (site->kind == TL_WAIT_CONDITION && shares_its_mutex(model, site));
}

/* The loop may lie some calls above the nap, if those in between need do nothing else. */
static const struct tl_frame *find_loop(const struct site *site)
{
    for (uint32_t depth = 0; depth < site->stack->depth; depth++) {
        const struct tl_frame *frame = site->stack->frames[depth];

        if (!tl_frame_is_runtime(frame) && frame->idling != TL_IDLING_FORWARDS)
            return frame->idling == TL_IDLING_LOOKS ||
                           (site->stops_late && frame->idling == TL_IDLING_CHECKS)
                       ? frame
                       : NULL;
    }
    return NULL;
}

/*
 * A timer made of a condition tests the wait's result, and a poll does not. That shows only at the
 * call itself, so outer frames are not searched.
 */
static bool looks_in_a_loop(const struct site *site)
{
    return site->kind == TL_WAIT_CONDITION ? site->stack->frames[0]->idling == TL_IDLING_LOOKS
                                           : find_loop(site) != NULL;
}

static bool looks_for_work(const struct tl_diagnosis *diagnosis, struct site *site)
{
    int64_t finds = site->finds->len;
    bool works = 2 * site->worked >= finds &&
                 (site->empty == 0 ||
                  site->work_ns / MAX(finds, 1) >= CLEAR_RATIO * site->empty_ns / site->empty);

    if (finds < LEAST_FINDS || site->nap_ns < diagnosis->least_cost_ns)
        return false;
    site->loses_wake_ups = loses_wake_ups(diagnosis->selection->model, site);
    return site->loses_wake_ups || 2 * site->after_try > site->naps || looks_in_a_loop(site) ||
           (site->empty >= finds && site->late_finds >= LEAST_FINDS) ||
           (works && (site->late_finds >= LEAST_FINDS || site->idle_ended == site->threads));
}

/* Whether the thread learns only after its nap, from a flag, that it is to end. */
static bool stops_late(const struct tl_diagnosis *diagnosis, struct site *site)
{
    site->stops_late = site->stops->len >= LEAST_FINDS ||
                       site->joined_ns >= LEAST_STOPPING_SHARE * diagnosis->own_ns;
    return site->stops_late && find_loop(site);
}

/* When the thread last did more than look for work, up to that instant. */
static int64_t last_work_ns(const struct tl_thread *thread, int64_t until_ns)
{
    uint32_t index = tl_thread_find_wait(thread, until_ns);

    if (thread->start_ns >= until_ns)
        return 0;
    if (index == thread->wait_count)
        return MIN(thread->end_ns, until_ns);

    struct tl_wait wait = tl_thread_wait(thread, index);

    for (int steps = 0; index > 0 && steps < MOST_STEPS_BACK && tl_wait_is_timer(&wait); steps++) {
        struct tl_wait before = tl_thread_wait(thread, --index);

        if (before.stack != wait.stack ||
            tl_thread_work_ns(thread, before.end_ns, wait.begin_ns) >= TL_TRIFLE_NS)
            break;
        wait = before;
    }
    return MIN(wait.begin_ns, until_ns);
}

/* Whether the thread, from that instant, sleeps by a timer of its own, and so awaits nobody. */
static bool keeps_own_pace(GHashTable *sites, const struct tl_thread *thread, int64_t from_ns)
{
    struct tl_wait wait;

    if (!tl_thread_wait_after(thread, from_ns, &wait))
        return false;

    const struct site *site = g_hash_table_lookup(sites, wait.stack);

    return wait.begin_ns <= from_ns && tl_wait_is_timer(&wait) && !(site && site->polls);
}

/* Whether the thread answered a request in that stretch and has no other, so that no client waits.
 */
static bool has_answered(const struct tl_thread *thread, int64_t from_ns, int64_t to_ns)
{
    uint32_t next = tl_thread_find_round_trip(thread, to_ns);

    return next > 0 && tl_thread_round_trip(thread, next - 1).end_ns >= from_ns &&
           (next == tl_thread_round_trip_count(thread) ||
            tl_thread_round_trip(thread, next).begin_ns > to_ns);
}

/* Adds the ends of its naps in which nobody worked any more. Returns false if the work came from
 * elsewhere. */
static bool find_delays(const struct tl_diagnosis *diagnosis, GHashTable *sites,
                        const struct site *site, GArray *delays)
{
    const GPtrArray *threads = tl_replay_of(diagnosis->results)->population->threads;
    const GArray *finds = site->stops_late ? site->stops : site->finds;
    guint earlier = delays->len;

    for (guint i = 0; i < finds->len && (uint64_t)finds->len * threads->len <= MOST_LOOKS; i++) {
        const struct find *find = &g_array_index(finds, struct find, i);
        int64_t ready_ns = 0;
        const struct tl_thread *maker = NULL;

        for (guint j = 0; j < threads->len; j++) {
            const struct tl_thread *other = threads->pdata[j];
            int64_t worked_ns = other == find->thread ? 0 : last_work_ns(other, find->end_ns);

            maker = worked_ns > ready_ns ? other : maker;
            ready_ns = MAX(ready_ns, worked_ns);
        }
        if (!maker || keeps_own_pace(sites, maker, ready_ns) ||
            has_answered(maker, find->begin_ns, ready_ns))
            continue;
        /*
         * The work may have become ready before the nap: any time since the thread went idle if the
         * signal was lost, else just after its last check.
         */
        if (ready_ns > (site->loses_wake_ups ? find->idle_ns : find->begin_ns - TL_TRIFLE_NS))
            g_array_append_val(delays,
                               ((struct stretch){MAX(ready_ns, find->begin_ns), find->end_ns}));
    }
    if (delays->len - earlier >= LEAST_PROMPTED_SHARE * finds->len)
        return true;
    g_array_set_size(delays, earlier);
    return false;
}

static int compare_stretches(const void *left, const void *right)
{
    return TL_COMPARE(((const struct stretch *)left)->from_ns,
                      ((const struct stretch *)right)->from_ns);
}

/* By stack: the share of its naps that is left when the delays are cut out of every poller's. */
static float *cut_out(const struct tl_diagnosis *diagnosis, GHashTable *sites, GArray *delays)
{
    const struct tl_model *model = diagnosis->selection->model;
    float *shares = g_new(float, model->stacks->len);

    for (guint i = 0; i < model->stacks->len; i++)
        shares[i] = 1;
    g_array_sort(delays, compare_stretches);
    for (guint i = 0; i < diagnosis->selection->threads->len; i++) {
        const struct tl_thread *thread = diagnosis->selection->threads->pdata[i];
        int64_t done_ns = 0;

        for (guint j = 0; j < delays->len; j++) {
            struct stretch delay = g_array_index(delays, struct stretch, j);

            delay.from_ns = MAX(delay.from_ns, done_ns);
            done_ns = MAX(done_ns, delay.to_ns);
            for (uint32_t k = tl_thread_find_wait(thread, delay.from_ns); k < thread->wait_count;
                 k++) {
                struct tl_wait wait = tl_thread_wait(thread, k);
                const struct site *site =
                    tl_wait_is_timer(&wait) ? g_hash_table_lookup(sites, wait.stack) : NULL;
                int64_t cut_ns = MIN(wait.end_ns, delay.to_ns) - MAX(wait.begin_ns, delay.from_ns);

                if (wait.begin_ns >= delay.to_ns)
                    break;
                if (site && site->polls && cut_ns > 0)
                    shares[wait.stack->index] =
                        MAX(shares[wait.stack->index] - (float)cut_ns / (float)site->nap_ns, 0);
            }
        }
    }
    return shares;
}

static void shorten_naps(struct tl_terms *terms, enum tl_case which G_GNUC_UNUSED,
                         const void *shares)
{
    terms->delays = shares;
}

static void explain(const struct site *site, int64_t late_ns, struct tl_finding *finding)
{
    g_autofree char *caller = finding->place == site->stack->caller
                                  ? tl_caller_describe(site->stack)
                                  : tl_frame_describe(finding->place);

    if (site->stops_late) {
        finding->message = g_strdup_printf(
            "%s was joined %s while it slept in %s, and could end only after that sleep. That "
            "took %s in all, with no other thread busy.",
            site->role, tl_figure_plural(site->stops->len, "time").text, caller, TL_TIME(late_ns));
        finding->advice = g_strdup_printf("In %s, wait on a condition with a timeout, and signal "
                                          "it when the thread is to stop.",
                                          caller);
        return;
    }
    if (site->loses_wake_ups) {
        finding->message = g_strdup_printf(
            "%u of %s in %s timed out and then found work, which had been ready for %s in all. A "
            "signal was lost or never sent, and the timeout hid that.",
            site->finds->len, tl_figure_plural(site->naps + site->signalled, "wait").text, caller,
            TL_TIME(late_ns));
        finding->advice =
            g_strdup_printf("Signal every waiter whose condition may have come true, and in %s "
                            "test it with the mutex held, just before waiting.",
                            caller);
        return;
    }
    finding->message = g_strdup_printf(
        "%s napped %s in %s, for %s each, and looked for work after each nap. The work that it "
        "found had been ready for %s in all, with no other thread busy.",
        site->role, tl_figure_plural(site->naps, "time").text, caller,
        TL_TIME(site->nap_ns / site->naps), TL_TIME(late_ns));
    finding->advice = g_strdup_printf(
        "In %s, wait on a condition or semaphore that is signalled when work is added.", caller);
}

void tl_find_polling(struct tl_diagnosis *diagnosis)
{
    g_autoptr(GHashTable) sites = g_hash_table_new_full(NULL, NULL, NULL, free_site);
    g_autoptr(GArray) delays = g_array_new(false, false, sizeof(struct stretch));
    const struct site *worst = NULL;
    int64_t worst_ns = 0;
    GHashTableIter each;
    void *value;

    if (diagnosis->path->state_ns[TL_STATE_SLEEP] + diagnosis->path->state_ns[TL_STATE_WAIT] +
            diagnosis->path->state_ns[TL_STATE_POLL] <
        diagnosis->least_cost_ns)
        return;
    survey(diagnosis, sites);
    for (g_hash_table_iter_init(&each, sites); g_hash_table_iter_next(&each, NULL, &value);)
        ((struct site *)value)->polls =
            looks_for_work(diagnosis, value) || stops_late(diagnosis, value);
    for (g_hash_table_iter_init(&each, sites); g_hash_table_iter_next(&each, NULL, &value);) {
        struct site *site = value;
        guint earlier = delays->len;
        int64_t late_ns = 0;

        if (!site->polls || !find_delays(diagnosis, sites, site, delays))
            continue;
        for (guint i = earlier; i < delays->len; i++)
            late_ns += g_array_index(delays, struct stretch, i).to_ns -
                       g_array_index(delays, struct stretch, i).from_ns;
        worst = late_ns > worst_ns ? site : worst;
        worst_ns = MAX(worst_ns, late_ns);
    }
    if (!worst)
        return;

    g_autofree float *shares = cut_out(diagnosis, sites, delays);
    struct tl_remedy remedy = {.amend = shorten_naps, .context = shares};
    /*
     * For a sleep, name the loop around it, since the caller may be a plain sleep helper. For a
     * timed wait, name the call.
     */
    const struct tl_frame *loop = worst->kind == TL_WAIT_SLEEP ? find_loop(worst) : NULL;
    struct tl_finding finding = {TL_FINDING_POLLING, .thread_ns = worst_ns,
                                 .place = loop ?: worst->stack->caller};

    if (tl_remedy_gain_ns(diagnosis, &remedy) < LEAST_COST_FACTOR * diagnosis->least_cost_ns)
        return;
    tl_remedy_price(diagnosis, &remedy, &finding);
    finding.subject = g_strdup(finding.place->function);
    explain(worst, worst_ns, &finding);
    tl_diagnosis_add(diagnosis, finding);
}
