/* One long standstill of work that is usually quick, whatever its share of the run. */
#include "jvm.h"
#include "stall_victims.h"

#include <threadlane/analyzer/time_of_day.h>

#include "analyzer/common/activity.h"

/* The root must account for this share of a victim's time. */
#define LEAST_EXPLAINED_SHARE (1.0 / 3)
/* Where the machine may be to blame, or no request shows harm, a stall must be this long. */
#define LEAST_DOUBTFUL_NS (INT64_C(2) * TL_LEAST_STALL_NS)
/* More stalls than this at a lock that has its own finding are that finding's everyday work. */
#define MOST_AT_BLAMED_LOCK 3
#define MOST_FINDINGS 5

/* The victims that one root held up at one time. */
struct episode {
    GPtrArray *victims; /* struct tl_stall_victim, longest first */
    struct tl_cause *cause;
    int64_t start_ns, end_ns;
    bool serves;
    bool is_told;
};

static int64_t length_of(const struct tl_stall_victim *victim)
{
    return victim->stalled.end_ns - victim->stalled.start_ns;
}

/* A thread that awaits a timer or input, and then signals, is a source of work, not a delay. */
static bool follows_signal(const struct tl_cause *cause)
{
    for (unsigned i = 0; i < cause->link_count; i++) {
        if (!cause->links[i].held_at)
            return true;
    }
    return false;
}

static int64_t queued_ns(const struct tl_cause *cause)
{
    return tl_thread_states_ns(cause->thread, cause->from_ns, cause->to_ns, tl_state_queues);
}

static bool is_stall(const struct tl_stall_victim *victim, const struct tl_run *run)
{
    const struct tl_cause *cause = &victim->cause;
    bool is_request = victim->stalled.kind == TL_STALLED_REQUEST;

    if ((double)cause->root_ns < LEAST_EXPLAINED_SHARE * (double)length_of(victim) ||
        (!victim->serves && cause->root_ns < LEAST_DOUBTFUL_NS))
        return false;
    switch (cause->root) {
    case TL_ROOT_COMPUTING:
        return (is_request || !follows_signal(cause)) &&
               (cause->root_ns - queued_ns(cause) >= TL_LONG_COMPUTING_NS ||
                length_of(victim) >= LEAST_DOUBTFUL_NS);
    case TL_ROOT_PAGE_FAULT:
    case TL_ROOT_DISK:
    case TL_ROOT_SAFEPOINT:
        return is_request || !follows_signal(cause);
    case TL_ROOT_NO_CORE:
        return (victim->serves || tl_cause_lock(cause)) && length_of(victim) >= LEAST_DOUBTFUL_NS;
    case TL_ROOT_SLEEP:
    case TL_ROOT_KERNEL:
        /* Without the wrappers, a server's loop shows no requests. */
        return !follows_signal(cause) &&
               (victim->serves || tl_cause_lock(cause) || run->attached || !run->contention);
    case TL_ROOT_PEER:
        /* A thread's write that blocks holds up only the client who is slow to read it. */
        return !follows_signal(cause) &&
               (tl_cause_lock(cause) || (is_request ? cause->wait.kind != TL_WAIT_WRITE
                                                    : cause->wait.kind == TL_WAIT_WRITE));
    case TL_ROOT_LOCK:
        return victim->serves;
    case TL_ROOT_IDLE:
        return victim->serves && tl_cause_lock(cause) && !follows_signal(cause);
    default:
        return false;
    }
}

static void join(struct episode *episode, struct tl_stall_victim *victim)
{
    g_ptr_array_add(episode->victims, victim);
    episode->start_ns = MIN(episode->start_ns, victim->stalled.start_ns);
    episode->end_ns = MAX(episode->end_ns, victim->stalled.end_ns);
    episode->serves |= victim->serves;
}

/* When a whole process is kept from its cores, each of its threads is a root of its own. */
static bool share_a_root(const struct tl_cause *a, const struct tl_cause *b)
{
    return a->from_ns < b->to_ns && b->from_ns < a->to_ns &&
           (a->thread == b->thread || (a->root == b->root && a->root != TL_ROOT_COMPUTING &&
                                       a->wait.object == b->wait.object));
}

static void clear_episode(void *episode)
{
    g_ptr_array_unref(((struct episode *)episode)->victims);
}

/* Longest first, as the victims are. */
static GArray *gather_episodes(GArray *victims, const struct tl_run *run)
{
    GArray *episodes = g_array_new(false, false, sizeof(struct episode));

    g_array_set_clear_func(episodes, clear_episode);
    for (guint i = 0; i < victims->len; i++) {
        struct tl_stall_victim *victim = &g_array_index(victims, struct tl_stall_victim, i);
        guint k = 0;

        if (!is_stall(victim, run))
            continue;
        while (k < episodes->len &&
               !share_a_root(g_array_index(episodes, struct episode, k).cause, &victim->cause))
            k++;
        if (k == episodes->len)
            g_array_append_val(episodes, ((struct episode){g_ptr_array_new(), &victim->cause,
                                                           .start_ns = INT64_MAX}));
        join(&g_array_index(episodes, struct episode, k), victim);
    }
    return episodes;
}

/* The lock through which the root held others up; or NULL. */
static const struct tl_cause_link *lock_of(const struct episode *episode)
{
    for (guint i = 0; i < episode->victims->len; i++) {
        const struct tl_cause *cause =
            &((const struct tl_stall_victim *)episode->victims->pdata[i])->cause;

        if (tl_cause_lock(cause) && tl_cause_lock(cause)->wait.object &&
            cause->thread == episode->cause->thread)
            return tl_cause_lock(cause);
    }
    return NULL;
}

static const struct tl_family *family_of(const struct episode *episode)
{
    const struct tl_object *object = lock_of(episode) ? lock_of(episode)->wait.object
                                     : episode->cause->root == TL_ROOT_LOCK
                                         ? episode->cause->wait.object
                                         : NULL;

    return object ? object->family : NULL;
}

/* Without a request or a lock as evidence, a loop that computes may only have had much input. */
static bool is_evident(const struct episode *episode)
{
    return episode->serves || lock_of(episode) || episode->cause->root != TL_ROOT_COMPUTING ||
           (episode->cause->is_unusual_code && !episode->cause->does_io);
}

static bool is_repeat(const struct episode *first, const struct episode *other)
{
    const struct tl_cause *a = first->cause, *b = other->cause;

    if (a->root != b->root || (a->root != TL_ROOT_NO_CORE && !a->place != !b->place))
        return false;
    return a->root == TL_ROOT_NO_CORE ||
           (a->place ? g_str_equal(a->place->function, b->place->function)
                     : family_of(first) == family_of(other));
}

/* The first of that kind, which is the longest, and how many there are. */
static const struct tl_stall_victim *count_victims(const struct episode *episode,
                                                   enum tl_stalled_kind kind, int64_t *count)
{
    const struct tl_stall_victim *first = NULL;

    *count = 0;
    for (guint i = 0; i < episode->victims->len; i++) {
        const struct tl_stall_victim *victim = episode->victims->pdata[i];

        /* The same request may be both a round trip and a span. */
        if (victim->stalled.kind == kind && (!first || victim->service == first->service)) {
            first = first ?: victim;
            ++*count;
        }
    }
    return first;
}

static void tell_harm(GString *text, const struct episode *episode)
{
    int64_t requests = 0, loops = 0, waits = 0;
    const struct tl_stall_victim *request = count_victims(episode, TL_STALLED_REQUEST, &requests);
    const struct tl_stall_victim *loop = count_victims(episode, TL_STALLED_EVENT_LOOP, &loops);
    const struct tl_stall_victim *wait = count_victims(episode, TL_STALLED_LOCK_WAIT, &waits);

    if (request)
        g_string_append_printf(
            text, "%s %s %s took %s%s, where the median is %s",
            tl_figure_plural(requests, request->is_span ? "span" : "request").text,
            request->is_span ? "named" : "to", request->service, requests > 1 ? "up to " : "",
            TL_TIME(length_of(request)), TL_TIME(request->usual_ns));
    if (loop)
        g_string_append_printf(text, "%s%s stood still for %s%s", request ? ", and " : "",
                               loops > 1 ? tl_figure_plural(loops, "event loop").text
                               : request ? "the event loop"
                                         : "an event loop",
                               loops > 1 ? "up to " : "", TL_TIME(length_of(loop)));
    if (loop && !request && loop->usual_ns != TL_UNMEASURED)
        g_string_append_printf(text, ", where a turn usually takes %s", TL_TIME(loop->usual_ns));
    if (wait && !request && !loop)
        g_string_append_printf(text, "%s waited %s%s for a lock that %s often",
                               tl_figure_plural(waits, "thread").text, waits > 1 ? "up to " : "",
                               TL_TIME(length_of(wait)), waits > 1 ? "they take" : "it takes");
    g_string_append_c(text, '.');
}

static void tell_cause(GString *text, const struct episode *episode, const struct tl_run *run)
{
    const struct tl_cause *cause = episode->cause;
    const struct tl_cause_link *lock = lock_of(episode);
    g_autofree char *root = tl_cause_describe_root(cause);

    g_string_append_printf(text, " For %s, thread %d (%s) was %s", TL_TIME(cause->root_ns),
                           cause->thread->tid, cause->thread->role, root);
    if (lock)
        g_string_append_printf(text, ", while it held %s",
                               tl_lock_in_words(lock->wait.object->family));
    if (lock && lock->held_at->caller) {
        g_autofree char *taker = tl_caller_describe(lock->held_at);

        g_string_append_printf(text, ", taken in %s", taker);
    }
    g_string_append_c(text, '.');
    if (cause->root == TL_ROOT_COMPUTING && 4 * queued_ns(cause) >= cause->root_ns)
        g_string_append_printf(text, " It had no core for %s of that.",
                               TL_PART(queued_ns(cause), cause->root_ns));
    if (cause->root == TL_ROOT_COMPUTING && !cause->place)
        g_string_append(text, run->sampling.event && !run->sampling.kernel
                                  ? " No samples show its code. They leave out the kernel, where "
                                    "it may have been, as in page faults."
                                  : " No samples show its code.");
    if (cause->link_count > 1 || follows_signal(cause)) {
        g_autofree char *chain = tl_cause_describe(cause);

        g_string_append_printf(text, " Thread %d was %s.", cause->links[0].thread->tid, chain);
    }
}

static char *advise(const struct episode *episode, const struct tl_frame *place)
{
    static const char *const cures[TL_ROOT_COUNT] = {
        [TL_ROOT_NO_CORE] =
            "Find what took the cores: other programs, a quota, or its own threads.",
        [TL_ROOT_PAGE_FAULT] = "Keep that memory resident, or touch it before requests need it.",
        [TL_ROOT_LOCK] = "Hold that lock less, or split it: 'report --view locks' has its holders.",
        [TL_ROOT_PEER] = "Give that call a timeout, or make it where nothing else waits for it.",
    };
    const struct tl_cause *cause = episode->cause;
    const struct tl_cause_link *lock = lock_of(episode);
    int64_t loops = 0;
    g_autofree char *work = g_strdup_printf(
        "%s%s%s", cause->root == TL_ROOT_COMPUTING ? "the work" : "the blocking call",
        place ? " in " : "", place ? place->function : "");
    const char *or_else = cause->root == TL_ROOT_COMPUTING ? ", or do it in small steps" : "";

    if (cause->root == TL_ROOT_SAFEPOINT)
        return tl_advise_on_safepoints(cause->wait.object->family->name, cause->place);
    if (cures[cause->root] && !(lock && cause->root == TL_ROOT_PEER))
        return g_strdup(cures[cause->root]);
    if (lock)
        return g_strdup_printf("Move %s out from under %s%s.", work,
                               tl_lock_in_words(lock->wait.object->family), or_else);
    return g_strdup_printf("Move %s %s%s.", work,
                           count_victims(episode, TL_STALLED_EVENT_LOOP, &loops)
                               ? "off the event loop"
                               : "off the path of requests",
                           or_else);
}

/* A wait for a lock inside a stalled request or loop is the same loss, seen twice. */
static void list_victims(struct tl_finding *finding, const struct episode *episode)
{
    GArray *listed = finding->stalled = g_array_new(false, false, sizeof(struct tl_stalled_thread));

    for (enum tl_stalled_kind kind = 0; kind < TL_STALLED_KIND_COUNT; kind++) {
        for (guint i = 0; i < episode->victims->len; i++) {
            const struct tl_stall_victim *victim = episode->victims->pdata[i];
            bool is_new = victim->stalled.kind == kind;

            for (guint k = 0; is_new && k < listed->len; k++)
                is_new = g_array_index(listed, struct tl_stalled_thread, k).thread !=
                         victim->stalled.thread;
            if (is_new) {
                g_array_append_val(listed, victim->stalled);
                finding->thread_ns += length_of(victim);
            }
        }
    }
}

static void report(struct tl_diagnosis *diagnosis, const struct episode *episode, unsigned repeats,
                   int64_t total_ns)
{
    const struct tl_cause *cause = episode->cause;
    const struct tl_cause_link *lock = lock_of(episode);
    bool is_stopped = cause->root == TL_ROOT_SAFEPOINT;
    const struct tl_stack *stack = cause->stack ?: lock && !is_stopped ? lock->held_at : NULL;
    const struct tl_frame *place = cause->place ?: stack ? stack->caller : NULL;
    const struct tl_family *family = is_stopped ? cause->wait.object->family : family_of(episode);
    const struct tl_run *run = diagnosis->selection->model->run;
    GString *text = g_string_new(NULL);
    struct tl_finding finding = {
        .kind = TL_FINDING_STALL,
        .subject = g_strdup(family                                    ? family->name
                            : place && cause->root != TL_ROOT_NO_CORE ? place->function
                                                                      : cause->thread->role),
        .advice = advise(episode, place),
        .cost_ns = TL_UNMEASURED,
        .low_ns = TL_UNMEASURED,
        .high_ns = TL_UNMEASURED,
        .place = place,
        .stack = stack,
        .start_ns = episode->start_ns,
        .end_ns = episode->end_ns,
        .rank_ns = episode->serves ? total_ns : 0,
    };

    g_string_printf(text, "At %s", TL_TIME(episode->start_ns));
    if (run->started_at_us)
        g_string_append_printf(text, " (%s)", tl_run_time_of_day(run, episode->start_ns).text);
    tell_harm(g_string_append(text, ", "), episode);
    tell_cause(text, episode, run);
    if (repeats > 1)
        g_string_append_printf(text, " This is the longest of %u such stalls, of %s in all.",
                               repeats, TL_TIME(total_ns));
    finding.message = g_string_free(text, false);
    list_victims(&finding, episode);
    /* It explains the lock's finding better than an average does. */
    for (guint i = 0; family && episode->serves && i < diagnosis->rows->len; i++) {
        const struct tl_finding *other = &g_array_index(diagnosis->rows, struct tl_finding, i);

        if (other->family == family && 2 * finding.thread_ns * repeats >= other->thread_ns)
            finding.rank_ns = MAX(finding.rank_ns, other->cost_ns + 1);
    }
    tl_diagnosis_add(diagnosis, finding);
}

void tl_find_stall(struct tl_diagnosis *diagnosis)
{
    if (diagnosis->deadlocked || diagnosis->hung)
        return;

    g_autoptr(GArray) victims = tl_find_stall_victims(diagnosis);
    g_autoptr(GArray) episodes = gather_episodes(victims, diagnosis->selection->model->run);
    g_autoptr(GPtrArray) causes = g_ptr_array_new();
    struct episode *all = (void *)episodes->data;

    for (guint i = 0; i < episodes->len; i++)
        g_ptr_array_add(causes, all[i].cause);
    tl_causes_place(diagnosis->selection->model, causes);
    for (guint i = 0, reported = 0; i < episodes->len && reported < MOST_FINDINGS; i++) {
        unsigned repeats = 0;
        int64_t total_ns = 0;

        if (all[i].is_told || !is_evident(&all[i]))
            continue;
        for (guint k = i; k < episodes->len; k++) {
            if (!all[k].is_told && is_repeat(&all[i], &all[k])) {
                all[k].is_told = true;
                repeats++;
                total_ns += all[k].end_ns - all[k].start_ns;
            }
        }
        if (all[i].serves || repeats <= MOST_AT_BLAMED_LOCK || !family_of(&all[i]) ||
            !tl_diagnosis_blames(diagnosis, family_of(&all[i]))) {
            report(diagnosis, &all[i], repeats, total_ns);
            reported++;
        }
    }
}
