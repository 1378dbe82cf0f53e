/* The first phase of building: each event is filed under its thread or its object. */
#include "estimate/estimate.h"
#include "naming/naming.h"
#include "settle/settle.h"

static void append(struct tl_rows **rows, const void *row, size_t size)
{
    if (!*rows)
        *rows = tl_rows_create(size);
    tl_rows_append(*rows, row, 1);
}

/* A later release may store kinds that this one does not know. */
static uint8_t known_kind(enum tl_wait_kind kind)
{
    return (unsigned)kind < TL_WAIT_KIND_COUNT ? kind : TL_WAIT_OTHER;
}

static void add_sched_event(struct tl_builder *builder, const struct tl_event *event,
                            enum tl_sched_type type, uint32_t detail)
{
    struct tl_stored_thread *thread = tl_tasks_find(builder, event->tid, event->time_ns);
    struct tl_sched_event sched_event = {event->time_ns, type, detail};

    if (thread)
        tl_rows_append(thread->draft->sched_events, &sched_event, 1);
}

static void feed_switch(struct tl_builder *builder, const struct tl_event *event)
{
    enum tl_sched_type type = event->type == TL_EVENT_SWITCH_IN ? TL_SCHED_IN
                              : event->switch_out.preempted     ? TL_SCHED_PREEMPT
                                                                : TL_SCHED_BLOCK;

    if (event->cpu >= TL_MAX_CPUS)
        g_set_error(&builder->error, TL_ERROR, TL_ERROR_FAILED,
                    "the recording mentions core %d, and the limit is %d cores", event->cpu,
                    TL_MAX_CPUS);
    else
        add_sched_event(builder, event, type, event->cpu < 0 ? TL_STORED_NO_CPU : event->cpu);
}

static void feed_found(struct tl_builder *builder, const struct tl_event *event)
{
    struct tl_stored_thread *thread = tl_tasks_find(builder, event->tid, event->time_ns);

    if (!thread || thread->draft->sched_events->len)
        return;
    thread->draft->found = true;
    add_sched_event(builder, event, event->found.runnable ? TL_SCHED_PREEMPT : TL_SCHED_BLOCK,
                    (uint32_t)event->cpu < TL_MAX_CPUS ? event->cpu : TL_STORED_NO_CPU);
}

static void feed_waking(struct tl_builder *builder, const struct tl_event *event)
{
    const struct tl_stored_thread *waker =
        tl_tasks_find(builder, event->waking.waker_tid, event->time_ns);
    bool by_another = waker && event->waking.waker_tid != event->tid;
    struct tl_context_key key = {.thread = by_another ? waker->draft->serial : 0};

    add_sched_event(builder, event, TL_SCHED_WAKING, tl_builder_context(builder, key)->index);
}

static void feed_block_reason(struct tl_builder *builder, const struct tl_event *event)
{
    struct tl_context_key key = {.stack = event->block_reason.stack,
                                 .call = tl_builder_quark(event->block_reason.name),
                                 .kind = known_kind(event->block_reason.kind)};

    add_sched_event(builder, event, TL_SCHED_REASON, tl_builder_context(builder, key)->index);
}

static void feed_wait(struct tl_builder *builder, const struct tl_event *event)
{
    struct tl_stored_thread *thread = tl_tasks_require(builder, event->tid, event->wait.begin_ns);
    bool known = (unsigned)event->wait.outcome < TL_OUTCOME_COUNT;
    struct tl_context_key key = {.object = event->wait.object,
                                 .stack = event->wait.stack,
                                 .kind = known_kind(event->wait.kind),
                                 .endless = event->wait.endless,
                                 .flags = known ? event->wait.outcome : TL_OUTCOME_FAILED};
    struct tl_stored_wait wait = {.begin_ns = event->wait.begin_ns,
                                  .end_ns = event->wait.end_ns,
                                  .context = tl_builder_context(builder, key)->index,
                                  .value = event->wait.value};

    if (thread)
        tl_rows_append(thread->waits, &wait, 1);
}

/* The context of what the event's thread did. It lacks the thread only past the limit on threads.
 */
static struct tl_context *thread_context(struct tl_builder *builder, const struct tl_event *event,
                                         int64_t time_ns, struct tl_context_key key)
{
    const struct tl_stored_thread *thread = tl_tasks_require(builder, event->tid, time_ns);

    key.thread = thread ? thread->draft->serial : 0;
    return tl_builder_context(builder, key);
}

static void feed_hold(struct tl_builder *builder, const struct tl_event *event)
{
    bool early = event->hold.begin_ns == 0;
    double length_ns = (double)event->hold.end_ns - (double)event->hold.begin_ns;
    bool summed = event->hold.count > 1 && !early && length_ns > 0;
    uint16_t flags = event->hold.flags & (TL_HOLD_TAKEN_EARLY - 1);
    const struct tl_context *context =
        thread_context(builder, event, early ? event->hold.end_ns : event->hold.begin_ns,
                       (struct tl_context_key){.object = event->hold.object,
                                               .stack = event->hold.taken_at,
                                               .released_at = event->hold.released_at,
                                               .kind = TL_WAIT_LOCK,
                                               .flags = flags | (early ? TL_HOLD_TAKEN_EARLY : 0)});
    struct tl_stored_hold hold = {
        .begin_ns = early ? event->hold.end_ns : event->hold.begin_ns,
        .end_ns = event->hold.end_ns,
        .context = context->index,
        .count = MAX(event->hold.count, 1),
        .duty = summed ? CLAMP((double)event->hold.held_ns / length_ns, 0, 1) : 1,
    };

    if (context->object)
        append(&context->object->holds, &hold, sizeof hold);
}

/* The hold that an unfinished wait for a lock tells of, if any. */
static void feed_awaited_hold(struct tl_builder *builder, const struct tl_event *event)
{
    if (event->wait.outcome != TL_OUTCOME_UNFINISHED || (int32_t)event->wait.value <= 0 ||
        tl_wait_kind_state(known_kind(event->wait.kind)) != TL_STATE_LOCK)
        return;

    const struct tl_stored_object *lock =
        g_hash_table_lookup(builder->objects_by_id, GUINT_TO_POINTER(event->wait.object));
    struct tl_event hold = {.tid = (int32_t)event->wait.value,
                            .hold = {.end_ns = event->wait.end_ns,
                                     .count = 1,
                                     .object = event->wait.object,
                                     .taken_at = event->wait.value >> 32,
                                     .flags = TL_HOLD_UNFINISHED | TL_HOLD_WHOLE_STACK}};

    if (lock && tl_object_kind_has(lock->base.kind, TL_TRAIT_SLOW_PATHS_ONLY) &&
        tl_tasks_find(builder, hold.tid, event->wait.end_ns))
        feed_hold(builder, &hold);
}

static void feed_wait_and_hold(struct tl_builder *builder, const struct tl_event *event)
{
    feed_wait(builder, event);
    feed_awaited_hold(builder, event);
}

static void feed_wake(struct tl_builder *builder, const struct tl_event *event)
{
    const struct tl_context *context = thread_context(
        builder, event, event->wake.at_ns,
        (struct tl_context_key){.object = event->wake.object, .stack = event->wake.stack});
    struct tl_stored_wake wake = {event->wake.at_ns, context->index, event->wake.count, 1};

    if (context->object)
        append(&context->object->draft->wakes, &wake, sizeof wake);
}

/* Far above any real figure, and low enough that the sums of damaged ones cannot overflow. */
static uint64_t bounded(uint64_t amount)
{
    return MIN(amount, (uint64_t)TL_MAX_DURATION_NS);
}

static void feed_tally(struct tl_builder *builder, const struct tl_event *event)
{
    struct tl_context *context =
        thread_context(builder, event, event->time_ns,
                       (struct tl_context_key){.object = event->tally.object,
                                               .stack = event->tally.stack,
                                               .kind = known_kind(event->tally.kind)});
    struct tl_raw_tally *tally = g_hash_table_lookup(builder->tallies_by_context, context);

    if (!tally) {
        tally = g_new0(struct tl_raw_tally, 1);
        tally->context = context->index;
        g_hash_table_insert(builder->tallies_by_context, context, tally);
    }
    tally->count = bounded(tally->count + bounded(event->tally.count));
    tally->bytes = bounded(tally->bytes + bounded(event->tally.bytes));
    tally->time_ns = bounded(tally->time_ns + bounded(MAX(event->tally.time_ns, 0)));
}

static void feed_transfer(struct tl_builder *builder, const struct tl_event *event)
{
    const struct tl_context *context =
        thread_context(builder, event, event->transfer.begin_ns,
                       (struct tl_context_key){.object = event->transfer.object,
                                               .stack = event->transfer.stack,
                                               .kind = known_kind(event->transfer.kind)});
    struct tl_raw_transfer transfer = {context->index, event->transfer.begin_ns,
                                       event->transfer.end_ns, event->transfer.interface,
                                       bounded(event->transfer.bytes)};

    if ((unsigned)transfer.interface < TL_TRANSFER_INTERFACE_COUNT)
        g_array_append_val(builder->transfers, transfer);
}

static unsigned counter_flags(const char *name, unsigned stored)
{
    unsigned scope = g_str_has_prefix(name, "machine.") ? TL_COUNTER_OF_MACHINE : 0;

    if (stored)
        return stored;
    if (g_str_has_suffix(name, "_ns"))
        return scope | TL_COUNTER_CUMULATIVE | TL_COUNTER_TIME;
    return (scope ?: TL_COUNTER_OF_PROCESS) |
           (g_str_has_suffix(name, "bytes") ? TL_COUNTER_BYTES : 0);
}

static void feed_counter(struct tl_builder *builder, const struct tl_event *event)
{
    const struct tl_stored_thread *thread = tl_tasks_find(builder, event->tid, event->time_ns);
    struct tl_reading reading = {event->time_ns, CLAMP(event->counter.value, 0, INT64_C(1) << 56)};

    if (event->tid && !thread)
        return;
    struct tl_context *context = tl_builder_context(
        builder, (struct tl_context_key){.thread = thread ? thread->draft->serial : 0,
                                         .call = tl_builder_quark(event->counter.name)});
    struct tl_counter *counter = g_hash_table_lookup(builder->counters_by_context, context);

    if (!counter) {
        counter = g_new(struct tl_counter, 1);
        *counter = (struct tl_counter){
            tl_builder_text(builder, event->counter.name ? event->counter.name : ""),
            (const struct tl_thread *)thread, g_array_new(false, false, sizeof reading),
            counter_flags(event->counter.name ?: "", event->counter.flags)};
        g_ptr_array_add(builder->model->base.counters, counter);
        g_hash_table_insert(builder->counters_by_context, context, counter);
    }
    g_array_append_val(counter->readings, reading);
}

static void feed_loss(struct tl_builder *builder, const struct tl_event *event)
{
    struct tl_model *model = &builder->model->base;
    struct tl_loss loss = {event->loss.begin_ns, event->loss.end_ns, bounded(event->loss.count),
                           event->loss.source == TL_LOSS_WRAPPERS ? TL_LOSS_WRAPPERS
                                                                  : TL_LOSS_SCHEDULER,
                           event->loss.pid};

    g_array_append_val(model->losses, loss);
    model->lost_events = bounded(model->lost_events + loss.count);
}

static void (*const feeders[TL_EVENT_TYPE_COUNT])(struct tl_builder *, const struct tl_event *) = {
    [TL_EVENT_TASK_BEGIN] = tl_tasks_feed,
    [TL_EVENT_TASK_NAME] = tl_tasks_feed,
    [TL_EVENT_TASK_END] = tl_tasks_feed,
    [TL_EVENT_THREAD] = tl_tasks_feed,
    [TL_EVENT_CPU_CLOCK] = tl_readings_feed,
    [TL_EVENT_SWITCH_IN] = feed_switch,
    [TL_EVENT_SWITCH_OUT] = feed_switch,
    [TL_EVENT_WAKING] = feed_waking,
    [TL_EVENT_BLOCK_REASON] = feed_block_reason,
    [TL_EVENT_STACK] = tl_stacks_feed,
    [TL_EVENT_OBJECT] = tl_objects_feed,
    [TL_EVENT_WAIT] = feed_wait_and_hold,
    [TL_EVENT_HOLD] = feed_hold,
    [TL_EVENT_HOLD_SAMPLE] = tl_hold_samples_feed,
    [TL_EVENT_WAKE] = feed_wake,
    [TL_EVENT_TALLY] = feed_tally,
    [TL_EVENT_SUM] = tl_sums_feed,
    [TL_EVENT_TRANSFER] = feed_transfer,
    [TL_EVENT_COUNTER] = feed_counter,
    [TL_EVENT_SPAN] = tl_spans_feed,
    [TL_EVENT_SPAN_END] = tl_spans_feed,
    [TL_EVENT_ROUND_TRIPS] = tl_round_trips_feed,
    [TL_EVENT_SAMPLE] = tl_samples_feed,
    [TL_EVENT_POSITION] = tl_samples_feed,
    [TL_EVENT_THREAD_LABEL] = tl_tasks_feed,
    [TL_EVENT_RUNTIME] = tl_tasks_feed,
    [TL_EVENT_TASK_FOUND] = feed_found,
    [TL_EVENT_STEP] = tl_step_downs_feed,
    [TL_EVENT_LOSS] = feed_loss,
    [TL_EVENT_PAUSE] = tl_pauses_feed,
    [TL_EVENT_OBJECT_LABEL] = tl_objects_feed,
};

void tl_builder_feed(const struct tl_event *event, void *data)
{
    struct tl_builder *builder = data;

    if (builder->error)
        return;
    builder->last_ns = MAX(builder->last_ns, event->time_ns);
    feeders[event->type](builder, event);
}
