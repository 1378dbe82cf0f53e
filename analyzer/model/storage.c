/* Owns the stored model, and unpacks it. */
#include "storage.h"

#include <threadlane/analyzer/round_trips.h>

static void destroy_thread(void *pointer)
{
    struct tl_stored_thread *thread = pointer;

    tl_rows_destroy(thread->segments);
    tl_rows_destroy(thread->waits);
    g_clear_pointer(&thread->spans, tl_rows_destroy);
    g_clear_pointer(&thread->trips, tl_rows_destroy);
    g_clear_pointer(&thread->base.pauses, g_array_unref);
    g_free(thread);
}

static void destroy_object(void *pointer)
{
    struct tl_stored_object *object = pointer;

    g_clear_pointer(&object->holds, tl_rows_destroy);
    g_free(object);
}

static void destroy_family(void *pointer)
{
    struct tl_family *family = pointer;

    g_ptr_array_unref(family->objects);
    g_free(family);
}

static void destroy_counter(void *pointer)
{
    struct tl_counter *counter = pointer;

    g_array_unref(counter->readings);
    g_free(counter);
}

struct tl_stored_model *tl_stored_model_create(void)
{
    struct tl_stored_model *model = g_new0(struct tl_stored_model, 1);

    model->base = (struct tl_model){
        .processes = g_ptr_array_new_with_free_func(g_free),
        .threads = g_ptr_array_new_with_free_func(destroy_thread),
        .stacks = g_ptr_array_new_with_free_func(g_free),
        .objects = g_ptr_array_new_with_free_func(destroy_object),
        .families = g_ptr_array_new_with_free_func(destroy_family),
        .counters = g_ptr_array_new_with_free_func(destroy_counter),
        .sums = g_array_new(false, false, sizeof(struct tl_total)),
        .tallies = g_array_new(false, false, sizeof(struct tl_tally)),
        .transfers = g_array_new(false, false, sizeof(struct tl_transfer)),
        .marks = g_array_new(false, false, sizeof(struct tl_named_span)),
        .samples = g_array_new(false, false, sizeof(struct tl_sample)),
        .hold_samples = tl_rows_create(sizeof(struct tl_hold_sample)),
        .losses = g_array_new(false, false, sizeof(struct tl_loss)),
    };
    model->text = g_string_chunk_new(1 << 16);
    model->contexts = g_ptr_array_new_with_free_func(g_free);
    return model;
}

void tl_model_destroy(struct tl_model *model)
{
    struct tl_stored_model *stored = (struct tl_stored_model *)model;

    if (!model)
        return;
    tl_run_destroy(model->run);
    g_ptr_array_unref(model->processes);
    g_ptr_array_unref(model->threads);
    g_ptr_array_unref(model->stacks);
    g_ptr_array_unref(model->objects);
    g_ptr_array_unref(model->families);
    g_ptr_array_unref(model->counters);
    g_array_unref(model->tallies);
    g_array_unref(model->sums);
    g_array_unref(model->transfers);
    g_array_unref(model->marks);
    g_array_unref(model->samples);
    tl_rows_destroy(model->hold_samples);
    g_array_unref(model->losses);
    g_clear_pointer(&model->pauses, g_array_unref);
    g_clear_pointer(&model->step_downs, g_array_unref);
    g_string_chunk_free(stored->text);
    g_hash_table_unref(stored->frames);
    g_ptr_array_unref(stored->contexts);
    g_clear_pointer(&stored->spare_before_ns, g_array_unref);
    g_free(stored->index_path);
    g_free(stored->index_stamp);
    g_clear_pointer(&stored->numbered, g_ptr_array_unref);
    g_clear_pointer(&stored->numbers, g_hash_table_unref);
    g_free(stored);
}

static const struct tl_stored_segment *segments_of(const struct tl_thread *thread)
{
    return (const void *)((const struct tl_stored_thread *)thread)->segments->data;
}

static inline struct tl_segment unpack_segment(const struct tl_thread *thread, uint32_t index)
{
    const struct tl_stored_segment *segment = segments_of(thread) + index;

    return (struct tl_segment){
        .start_ns = segment->start_ns,
        .end_ns = index + 1 < thread->segment_count ? segment[1].start_ns : thread->end_ns,
        .state = segment->state,
        .cpu = segment->cpu == TL_STORED_NO_CPU ? -1 : (int32_t)segment->cpu,
        .wait = segment->wait == TL_STORED_NO_WAIT ? TL_NO_WAIT : segment->wait,
        .switched_out = segment->switched_out,
        .migrated = segment->migrated,
    };
}

struct tl_segment tl_thread_segment(const struct tl_thread *thread, uint32_t index)
{
    return unpack_segment(thread, index);
}

static inline struct tl_wait unpack_wait(const struct tl_thread *thread, uint32_t index)
{
    const struct tl_stored_thread *stored = (const struct tl_stored_thread *)thread;
    const struct tl_stored_wait *wait = tl_stored_wait_at(stored, index);
    const struct tl_context *context = tl_context_at(stored->contexts, wait->context);
    const struct tl_context *waker = tl_context_at(stored->contexts, wait->waker);
    bool moves_data = context->key.kind == TL_WAIT_READ || context->key.kind == TL_WAIT_WRITE;

    return (struct tl_wait){
        .begin_ns = wait->begin_ns,
        .end_ns = wait->end_ns,
        .kind = context->key.kind,
        .outcome = context->key.flags & ~TL_WAIT_CONTINUED,
        .continued = context->key.flags & TL_WAIT_CONTINUED,
        .endless = context->key.endless,
        .object = (const struct tl_object *)context->object,
        .stack = context->stack,
        .call = context->call,
        .follows_try = context->key.kind == TL_WAIT_SLEEP && wait->value,
        .bytes = moves_data ? wait->value : 0,
        .joined_tid = context->key.kind == TL_WAIT_JOIN ? (int32_t)wait->value : 0,
        .waker = (const struct tl_thread *)waker->thread,
        .waker_stack = waker->stack,
        .wake_ns = wait->end_ns - (int64_t)wait->latency_ns,
    };
}

struct tl_wait tl_thread_wait(const struct tl_thread *thread, uint32_t index)
{
    return unpack_wait(thread, index);
}

void tl_thread_read_wait(const struct tl_thread *thread, uint32_t index, struct tl_wait *wait)
{
    *wait = unpack_wait(thread, index);
}

struct tl_named_span tl_thread_span(const struct tl_thread *thread, uint32_t index)
{
    const struct tl_stored_thread *stored = (const struct tl_stored_thread *)thread;
    const struct tl_stored_span *span = &TL_ROW(stored->spans, struct tl_stored_span, index);
    const struct tl_context *context = tl_context_at(stored->contexts, span->context);
    const struct tl_stack *stack = context->stack;
    const char *unnamed = stack->depth ? stack->frames[0]->function : "";

    return (struct tl_named_span){span->begin_ns,
                                  span->end_ns,
                                  context->key.flags,
                                  span->depth,
                                  context->call ? context->call : unnamed,
                                  stack,
                                  span->part,
                                  span->gaps_ns,
                                  tl_context_at(stored->contexts, span->fields)->call};
}

struct tl_hold tl_object_hold(const struct tl_object *object, uint32_t index)
{
    const struct tl_stored_object *stored = (const struct tl_stored_object *)object;
    const struct tl_stored_hold *hold = tl_stored_hold_at(stored, index);
    const struct tl_context *context = tl_context_at(stored->contexts, hold->context);

    return (struct tl_hold){
        .begin_ns = hold->begin_ns,
        .end_ns = hold->end_ns,
        .count = hold->count,
        .duty = hold->duty,
        .thread = (const struct tl_thread *)context->thread,
        .stack = context->stack,
        .shared = context->key.flags & TL_HOLD_SHARED,
        .unfinished = context->key.flags & TL_HOLD_UNFINISHED,
        .taken_early = context->key.flags & TL_HOLD_TAKEN_EARLY,
    };
}

/* Analyses move through time in small steps, so a search starts at the thread's last answer. */
static _Thread_local uint32_t segment_hints[TL_HINTS], wait_hints[TL_HINTS], trip_hints[TL_HINTS];

uint32_t tl_thread_find_segment(const struct tl_thread *thread, int64_t time_ns)
{
    const struct tl_stored_segment *segments = segments_of(thread);
    uint32_t later;

    if (time_ns >= thread->end_ns)
        return thread->segment_count;
    TL_BISECT_NEAR(later, thread->segment_count, segment_hints[thread->index % TL_HINTS],
                   segments[later].start_ns > time_ns);
    return later ? later - 1 : 0;
}

uint32_t tl_thread_find_wait(const struct tl_thread *thread, int64_t time_ns)
{
    const struct tl_stored_thread *stored = (const struct tl_stored_thread *)thread;
    uint32_t index;

    TL_BISECT_NEAR(index, stored->waits->len, wait_hints[thread->index % TL_HINTS],
                   tl_stored_wait_at(stored, index)->end_ns > time_ns);
    return index;
}

uint32_t tl_thread_round_trip_count(const struct tl_thread *thread)
{
    return TL_LENGTH(((const struct tl_stored_thread *)thread)->trips);
}

struct tl_round_trip tl_thread_round_trip(const struct tl_thread *thread, uint32_t index)
{
    const struct tl_stored_thread *stored = (const struct tl_stored_thread *)thread;
    const struct tl_stored_trip *trip = &TL_ROW(stored->trips, struct tl_stored_trip, index);
    const struct tl_context *context = tl_context_at(stored->contexts, trip->context);

    return (struct tl_round_trip){trip->begin_ns, trip->end_ns, &context->object->base,
                                  context->key.flags};
}

int64_t tl_thread_longest_round_trip_ns(const struct tl_thread *thread)
{
    return ((const struct tl_stored_thread *)thread)->longest_trip_ns;
}

uint32_t tl_thread_find_round_trip(const struct tl_thread *thread, int64_t time_ns)
{
    const struct tl_rows *trips = ((const struct tl_stored_thread *)thread)->trips;
    uint32_t index = 0;

    if (trips)
        TL_BISECT_NEAR(index, trips->len, trip_hints[thread->index % TL_HINTS],
                       TL_ROW(trips, struct tl_stored_trip, index).end_ns > time_ns);
    return index;
}

bool tl_thread_wait_after(const struct tl_thread *thread, int64_t time_ns, struct tl_wait *wait)
{
    uint32_t index = tl_thread_find_wait(thread, time_ns);

    if (index < thread->wait_count)
        *wait = unpack_wait(thread, index);
    return index < thread->wait_count;
}

uint32_t tl_thread_skip_waits(const struct tl_thread *thread, uint32_t index, uint32_t kinds,
                              int64_t to_ns)
{
    const struct tl_stored_thread *stored = (const struct tl_stored_thread *)thread;

    for (; kinds & ~stored->absent_waits && index < stored->waits->len; index++) {
        const struct tl_stored_wait *wait = tl_stored_wait_at(stored, index);

        if (wait->begin_ns > to_ns)
            break;
        if (kinds & 1U << tl_context_at(stored->contexts, wait->context)->key.kind)
            return index;
    }
    return TL_NO_WAIT;
}

struct tl_segment_cursor tl_segments_in(const struct tl_thread *thread, int64_t from_ns,
                                        int64_t to_ns)
{
    return (struct tl_segment_cursor){thread, from_ns, to_ns,
                                      tl_thread_find_segment(thread, from_ns)};
}

bool tl_segment_next(struct tl_segment_cursor *cursor, struct tl_segment *segment)
{
    if (cursor->next >= cursor->thread->segment_count)
        return false;

    struct tl_segment whole = unpack_segment(cursor->thread, cursor->next++);
    bool is_cut = whole.start_ns < cursor->from_ns;
    int64_t start_ns = MAX(whole.start_ns, cursor->from_ns),
            end_ns = MIN(whole.end_ns, cursor->to_ns);

    *segment = (struct tl_segment){start_ns,
                                   end_ns,
                                   whole.state,
                                   whole.cpu,
                                   whole.wait,
                                   whole.switched_out && !is_cut,
                                   whole.migrated && !is_cut};
    return start_ns < end_ns;
}

void tl_thread_add_state_times(const struct tl_thread *thread, int64_t from_ns, int64_t to_ns,
                               int64_t state_ns[TL_STATE_COUNT])
{
    const struct tl_stored_segment *segments = segments_of(thread);
    uint32_t index = tl_thread_find_segment(thread, from_ns);

    if (index == thread->segment_count)
        return;
    for (from_ns = MAX(from_ns, segments[index].start_ns);
         index < thread->segment_count && from_ns < to_ns; index++) {
        int64_t end_ns =
            index + 1 < thread->segment_count ? segments[index + 1].start_ns : thread->end_ns;

        state_ns[segments[index].state] += MIN(end_ns, to_ns) - from_ns;
        from_ns = end_ns;
    }
}

static double spare_before(const struct tl_stored_model *model, int64_t time_ns)
{
    time_ns = CLAMP(time_ns, 0, model->base.duration_ns);
    int64_t slot = time_ns / model->slot_ns;
    const double *before_ns = &g_array_index(model->spare_before_ns, double, slot);

    return before_ns[0] + (before_ns[1] - before_ns[0]) *
                              (double)(time_ns - slot * model->slot_ns) / (double)model->slot_ns;
}

double tl_model_spare_core_ns(const struct tl_model *model, int64_t from_ns, int64_t to_ns)
{
    const struct tl_stored_model *stored = (const struct tl_stored_model *)model;

    if (!stored->spare_before_ns || to_ns <= from_ns)
        return 0;
    return spare_before(stored, to_ns) - spare_before(stored, from_ns);
}
