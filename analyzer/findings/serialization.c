/*
 * A condition that is a lock in disguise. An idle pool waits on a condition too, but its waiters
 * are woken by a producer. Here they wake each other, and then only one of them works.
 */
#include "lock_suspects.h"

#include "analyzer/common/activity.h"
#include "analyzer/common/sweep.h"
#include "analyzer/profile/counts.h"
#include "analyzer/replay/tags.h"
#include "rounds.h"

/* Each takes a pass over the run, and only those with the most waiting can cost much. */
#define MOST_CANDIDATES 4
#define LEAST_TURNS 8
#define LEAST_ALONE_SHARE 0.7
/* Where one thread has nearly all the turns, it is a bottleneck, and there is no lock. */
#define MOST_OWN_SHARE 0.9

enum part {
    WAITS = 1 << 0,
    WAKES = 1 << 1,
};

struct circle {
    const struct tl_family *family;
    struct tl_serializer *serializer;
    int working;
    int64_t index_sum; /* of the working threads: with one, that is its index */
    int64_t *alone_ns; /* by thread */
    const struct tl_model *model;
    GPtrArray *alone_stacks; /* of the samples */
};

/* The threads that both wait and wake, if it is they who end most waits. Otherwise none. */
static GPtrArray *find_peers(const struct tl_selection *selection, const struct tl_family *family)
{
    const GPtrArray *threads = selection->model->threads;
    g_autofree uint8_t *parts = g_new0(uint8_t, threads->len);
    g_autofree uint64_t *wakes = g_new0(uint64_t, threads->len);
    GPtrArray *peers = g_ptr_array_new();
    struct tl_wait_cursor cursor = {.selection = selection};
    struct tl_selected_wait selected;
    uint64_t all_wakes = 0, turns = 0;

    while (tl_wait_next(&cursor, &selected)) {
        const struct tl_wait *wait = &selected.wait;

        if (!wait->object || wait->object->family != family)
            continue;
        parts[selected.thread->index] |= WAITS;
        if (wait->waker) {
            parts[wait->waker->index] |= WAKES;
            wakes[wait->waker->index]++;
            all_wakes++;
        }
    }
    for (guint i = 0; i < threads->len; i++) {
        if (parts[i] == (WAITS | WAKES)) {
            g_ptr_array_add(peers, threads->pdata[i]);
            turns += wakes[i];
        }
    }
    if (turns < LEAST_TURNS || 4 * turns < 3 * all_wakes)
        g_ptr_array_set_size(peers, 0);
    return peers;
}

static bool watches(const struct tl_wait *wait, void *context)
{
    const struct circle *circle = context;

    return wait->object && (wait->object->family == circle->family ||
                            wait->object->family->class == TL_FAMILY_LOCK);
}

static void count(const struct tl_step *step, int sign, void *context)
{
    struct circle *circle = context;

    if (!tl_step_has_work(step))
        return;
    circle->working += sign;
    circle->index_sum += sign * (int64_t)step->thread->index;
}

static void elapse(int64_t from_ns, int64_t to_ns, void *context)
{
    struct circle *circle = context;

    circle->serializer->busy_ns += circle->working > 0 ? to_ns - from_ns : 0;
    if (circle->working != 1)
        return;
    circle->serializer->alone_ns += to_ns - from_ns;
    circle->alone_ns[circle->index_sum] += to_ns - from_ns;

    const struct tl_model *model = circle->model;
    const struct tl_thread *thread = model->threads->pdata[circle->index_sum];

    for (uint32_t i = tl_time_samples_find(model, thread, from_ns);
         tl_sample_before(model, i, thread, to_ns); i++)
        g_ptr_array_add(circle->alone_stacks,
                        (void *)g_array_index(model->samples, struct tl_sample, i).stack);
}

static bool examine(const struct tl_diagnosis *diagnosis, struct tl_serializer *serializer)
{
    static const struct tl_observer observer = {watches, count, elapse};
    const struct tl_selection *selection = diagnosis->selection;
    const struct tl_family *family = serializer->signal->family;
    g_autoptr(GPtrArray) peers = find_peers(selection, family);
    g_autofree int64_t *alone_ns = g_new0(int64_t, selection->model->threads->len);
    g_autoptr(GPtrArray) stacks = g_ptr_array_new(), no_stacks = g_ptr_array_new();
    struct circle circle = {family, serializer, .alone_ns = alone_ns, selection->model, stacks};

    if (peers->len < 2)
        return false;
    tl_sweep(peers, selection->from_ns, selection->to_ns, &observer, &circle);
    for (guint i = 0; i < peers->len; i++) {
        if (alone_ns[((const struct tl_thread *)peers->pdata[i])->index] >
            MOST_OWN_SHARE * serializer->alone_ns)
            return false;
    }
    serializer->threads = peers->len;
    serializer->code = tl_distinct_code(stacks, no_stacks);
    return serializer->busy_ns > 0 &&
           serializer->alone_ns >= LEAST_ALONE_SHARE * serializer->busy_ns;
}

GArray *tl_find_serializers(const struct tl_diagnosis *diagnosis)
{
    const GArray *signals = tl_signals_of(diagnosis->results)->rows;
    GArray *serializers = g_array_new(false, false, sizeof(struct tl_serializer));
    unsigned candidates = 0;

    for (guint i = 0; i < signals->len && candidates < MOST_CANDIDATES; i++) {
        const struct tl_signal *signal = &g_array_index(signals, struct tl_signal, i);
        struct tl_serializer serializer = {.signal = signal};
        enum tl_object_kind kind = signal->family->kind;

        if (kind == TL_OBJECT_BARRIER || kind == TL_OBJECT_THREAD ||
            signal->count - signal->timeouts < LEAST_TURNS ||
            signal->wait_ns < diagnosis->least_cost_ns)
            continue;
        candidates++;
        if (examine(diagnosis, &serializer))
            g_array_append_val(serializers, serializer);
    }
    return serializers;
}

void tl_explain_serialization(const struct tl_serializer *serializer, struct tl_finding *finding)
{
    const struct tl_signal *signal = serializer->signal;
    g_autofree char *waiter = tl_sites_describe(&signal->waiters);

    const struct tl_frame *frame = serializer->code.frame;
    /* An interpreter's loop says nothing of the program that it runs. */
    bool is_own = frame && frame->line && !frame->system;
    g_autofree char *code = is_own ? tl_frame_describe(frame) : NULL;
    g_autofree char *in_turn = is_own ? g_strdup_printf(" Their turns are %s in %s.",
                                                        TL_PART(serializer->code.share, 1), code)
                                      : g_strdup("");

    finding->kind = TL_FINDING_SERIALIZATION;
    finding->place = is_own ? frame : tl_sites_place(&signal->waiters);
    finding->message = g_strdup_printf(
        "%u threads take turns on the %s %s, as if it were a lock: for %s of their busy time only "
        "one had work, and they waited %s, mostly in %s.%s",
        serializer->threads, tl_object_kind_name(signal->family->kind), signal->family->name,
        TL_PART(serializer->alone_ns, serializer->busy_ns), TL_TIME(signal->wait_ns), waiter,
        in_turn);
    finding->advice =
        is_own ? g_strdup_printf("More threads will not help: let %s run outside the turn, with no "
                                 "need of the turn before, or make it faster.",
                                 code)
               : g_strdup("More threads will not help: do the work outside the turn, or "
                          "spread it over processes that share nothing.");
}
