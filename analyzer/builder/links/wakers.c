/* Links each wait to the thread and the stack that ended it. */
#include "analyzer/model/edges.h"
#include "links.h"

/* How many wakes of other threads may lie between a wake and the kernel's record of it. */
#define WAKES_SEARCHED 64

/* An arrival at a barrier. */
struct arrival {
    int64_t time_ns;
    struct tl_context_key who;
};

struct barrier {
    struct arrival latest, opener;
    bool opened;
};

static void set_waker(struct tl_stored_wait *wait, uint32_t waker, int64_t wake_ns)
{
    wait->waker = waker;
    wake_ns = CLAMP(wake_ns, wait->begin_ns, wait->end_ns);
    wait->latency_ns = MIN(wait->end_ns - wake_ns, (int64_t)UINT32_MAX);
}

static struct tl_stored_wake *wake_at(const struct tl_rows *wakes, uint32_t index)
{
    return &TL_ROW(wakes, struct tl_stored_wake, index);
}

static int compare_wakes(const void *a, const void *b)
{
    return TL_COMPARE(((const struct tl_stored_wake *)a)->at_ns,
                      ((const struct tl_stored_wake *)b)->at_ns);
}

static void order_wakes(const struct tl_builder *builder, struct tl_rows *wakes)
{
    for (guint i = 0; i < wakes->len; i++)
        wake_at(wakes, i)->at_ns = tl_builder_instant(builder, wake_at(wakes, i)->at_ns);
    tl_rows_sort(wakes, compare_wakes);
}

static uint32_t first_wake_from(const struct tl_rows *wakes, int64_t time_ns)
{
    static uint32_t hint; /* waits come in order of time, and mostly for few objects */
    uint32_t index;

    TL_BISECT_NEAR(index, wakes->len, hint, wake_at(wakes, index)->at_ns >= time_ns);
    return index;
}

/* Skips spent wakes, and shortens the way for the next search. */
static uint32_t first_unspent(const struct tl_rows *wakes, uint32_t from)
{
    uint32_t found = from;

    while (found < wakes->len && !wake_at(wakes, found)->left)
        found += wake_at(wakes, found)->skip;
    for (uint32_t next; from < found; from = next) {
        next = from + wake_at(wakes, from)->skip;
        wake_at(wakes, from)->skip = found - from;
    }
    return found;
}

/* The latest wake in the wait up to an instant: by that thread, or else any that is unspent. */
static struct tl_stored_wake *latest_wake(const struct tl_builder *builder,
                                          const struct tl_rows *wakes,
                                          const struct tl_stored_wait *wait, int64_t until_ns,
                                          const struct tl_stored_thread *by)
{
    uint32_t after = first_wake_from(wakes, until_ns + 1);

    for (uint32_t i = after; i-- > 0 && after - i <= WAKES_SEARCHED;) {
        struct tl_stored_wake *wake = wake_at(wakes, i);

        if (wake->at_ns < wait->begin_ns)
            break;
        if (by ? tl_builder_context_at(builder, wake->context)->thread == by : wake->left > 0)
            return wake;
    }
    return NULL;
}

/*
 * Where the kernel names the waker, its wake is the one. Otherwise waits, in the order of their
 * ends, each use up the first wake since they went to sleep. A condition's waiter sleeps first on
 * the condition and then perhaps on the mutex; any other is woken in vain until its last sleep.
 */
static struct tl_stored_wake *find_wake(const struct tl_builder *builder,
                                        const struct tl_stored_thread *thread,
                                        const struct tl_stored_wait *wait)
{
    const struct tl_context *context = tl_builder_context_at(builder, wait->context);
    const struct tl_rows *wakes = context->object->draft->wakes;
    bool first_counts = context->key.kind == TL_WAIT_CONDITION, slept = false;
    struct tl_stored_wake *named = NULL;
    int64_t asleep_ns = wait->begin_ns;
    uint32_t sched_event = thread->draft->next_sched_event;

    for (struct tl_block block; tl_block_next(thread, &sched_event, wait->end_ns, &block);
         slept = true) {
        const struct tl_stored_thread *waker = tl_builder_context_at(builder, block.waker)->thread;

        if (!slept || !first_counts)
            asleep_ns = block.out_ns;
        if (!named || !first_counts)
            named = waker ? latest_wake(builder, wakes, wait, block.waking_ns, waker) : NULL;
    }
    if (named)
        return named;
    uint32_t next = first_unspent(wakes, first_wake_from(wakes, asleep_ns));

    if (next < wakes->len && wake_at(wakes, next)->at_ns <= wait->end_ns)
        return wake_at(wakes, next);
    return latest_wake(builder, wakes, wait, asleep_ns, NULL);
}

static void link_to_wake(const struct tl_builder *builder, const struct tl_stored_thread *thread,
                         struct tl_stored_wait *wait)
{
    struct tl_stored_wake *wake = find_wake(builder, thread, wait);

    if (!wake)
        return;
    const struct tl_stored_thread *waker = tl_builder_context_at(builder, wake->context)->thread;

    if (wake->left && wake->left != UINT32_MAX)
        wake->left--;
    if (waker && waker != thread)
        set_waker(wait, wake->context, wake->at_ns);
}

static void link_to_exit(struct tl_builder *builder, const struct tl_stored_thread *thread,
                         struct tl_stored_wait *wait)
{
    const struct tl_stored_thread *ended =
        tl_tasks_find(builder, (int32_t)wait->value, wait->end_ns);

    if (ended && ended != thread && ended->draft->ended && ended->base.end_ns > wait->begin_ns)
        set_waker(
            wait,
            tl_builder_context(builder, (struct tl_context_key){.thread = ended->draft->serial})
                ->index,
            ended->base.end_ns);
}

/* The first to leave a round shows that it is complete, and the last to arrive by then opened it.
 */
static void link_to_arrival(struct tl_builder *builder, const struct tl_stored_thread *thread,
                            struct tl_stored_wait *wait, struct barrier *barrier)
{
    if (!barrier->opened || wait->begin_ns > barrier->opener.time_ns)
        barrier->opener = barrier->latest;
    barrier->opened = true;
    if (barrier->opener.who.thread != thread->draft->serial)
        set_waker(wait, tl_builder_context(builder, barrier->opener.who)->index,
                  barrier->opener.time_ns);
}

/* Where no wrapper tells, the kernel may: a pipe's writer, say. */
static void link_to_waking(const struct tl_builder *builder, const struct tl_stored_thread *thread,
                           struct tl_stored_wait *wait)
{
    struct tl_block last = {.waking_ns = TL_UNMEASURED};
    uint32_t sched_event = thread->draft->next_sched_event;

    while (tl_block_next(thread, &sched_event, wait->end_ns, &last))
        continue;
    if (last.waking_ns == TL_UNMEASURED)
        return;
    const struct tl_context *context = tl_builder_context_at(builder, wait->context);
    bool by_thread = tl_builder_context_at(builder, last.waker)->thread &&
                     context->key.flags != TL_OUTCOME_TIMEOUT &&
                     context->key.flags != TL_OUTCOME_UNFINISHED &&
                     context->key.kind != TL_WAIT_SLEEP;

    set_waker(wait, by_thread ? last.waker : 0, last.waking_ns);
}

static void link_signal(struct tl_builder *builder, const struct tl_stored_thread *thread,
                        struct tl_stored_wait *wait, struct barrier *barriers)
{
    const struct tl_context *context = tl_builder_context_at(builder, wait->context);
    enum tl_wait_kind kind = context->key.kind;
    bool done = context->key.flags == TL_OUTCOME_DONE;
    /* A condition's waiter that was signalled can still hang, on the mutex. */
    bool maybe_signalled = kind == TL_WAIT_CONDITION && context->key.flags == TL_OUTCOME_UNFINISHED;

    tl_sched_advance(thread, &thread->draft->next_sched_event, wait->begin_ns);
    if (done && (kind == TL_WAIT_JOIN || kind == TL_WAIT_CHILD))
        link_to_exit(builder, thread, wait);
    else if (done && kind == TL_WAIT_BARRIER && context->object)
        link_to_arrival(builder, thread, wait, &barriers[context->object->base.index]);
    else if ((done || maybe_signalled) && context->object && context->object->draft->wakes)
        link_to_wake(builder, thread, wait);
    if (!wait->waker)
        link_to_waking(builder, thread, wait);
}

void tl_wakers_link_signals(struct tl_builder *builder)
{
    struct tl_model *model = &builder->model->base;
    g_autofree struct barrier *barriers = g_new0(struct barrier, model->objects->len + 1);
    g_autoptr(tl_edges) edges = tl_edges_create(model, ~TL_LOCK_WAITS, INT64_MIN);

    for (guint i = 0; i < model->objects->len; i++) {
        const struct tl_stored_object *object = model->objects->pdata[i];

        if (object->draft->wakes)
            order_wakes(builder, object->draft->wakes);
    }
    for (struct tl_edge edge; tl_edges_next(edges, &edge);) {
        const struct tl_stored_thread *thread = model->threads->pdata[edge.thread];
        struct tl_stored_wait *wait = tl_stored_wait_at(thread, edge.wait);
        const struct tl_context *context = tl_builder_context_at(builder, wait->context);

        if (edge.is_end)
            link_signal(builder, thread, wait, barriers);
        else if (context->key.kind == TL_WAIT_BARRIER && context->object)
            barriers[context->object->base.index].latest = (struct arrival){
                edge.time_ns, {.thread = thread->draft->serial, .stack = context->key.stack}};
    }
    for (guint i = 0; i < model->objects->len; i++)
        g_clear_pointer(&((struct tl_stored_object *)model->objects->pdata[i])->draft->wakes,
                        tl_rows_destroy);
}

static void link_locks(const struct tl_builder *builder, const struct tl_stored_thread *thread)
{
    thread->draft->next_sched_event = 0;
    for (guint i = 0; i < thread->waits->len; i++) {
        struct tl_stored_wait *wait = tl_stored_wait_at(thread, i);
        const struct tl_context *context = tl_builder_context_at(builder, wait->context);

        if (context->key.flags == TL_OUTCOME_UNFINISHED && wait->waker)
            set_waker(wait, 0, wait->end_ns);
        if (!(TL_LOCK_WAITS & 1U << context->key.kind))
            continue;
        const struct tl_stored_hold *hold =
            context->object && context->key.flags == TL_OUTCOME_DONE
                ? tl_holds_last_awaited(context->object, thread, wait)
                : NULL;

        tl_sched_advance(thread, &thread->draft->next_sched_event, wait->begin_ns);
        if (hold)
            set_waker(wait, hold->context, hold->end_ns);
        else
            link_to_waking(builder, thread, wait);
    }
}

void tl_wakers_link_locks(struct tl_builder *builder)
{
    GPtrArray *threads = builder->model->base.threads;

    for (guint i = 0; i < threads->len; i++)
        link_locks(builder, threads->pdata[i]);
}
