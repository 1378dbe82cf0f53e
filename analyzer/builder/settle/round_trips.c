/* Files round trips under the threads that answered them, once each, and in order of their ends. */
#include "settle.h"

static struct tl_stored_trip *trip_at(const struct tl_stored_thread *thread, uint32_t index)
{
    return &TL_ROW(thread->trips, struct tl_stored_trip, index);
}

static uint32_t context_of(struct tl_builder *builder, uint32_t listener, unsigned flags)
{
    struct tl_context_key key = {.object = listener, .kind = TL_WAIT_PEER, .flags = flags};

    return tl_builder_context(builder, key)->index;
}

void tl_round_trips_feed(struct tl_builder *builder, const struct tl_event *event)
{
    const uint64_t time_mask = (UINT64_C(1) << TL_TRIP_TIME_BITS) - 1;
    uint32_t listener = event->round_trips.listener;
    struct tl_stored_thread *thread = tl_tasks_find(builder, event->tid, event->round_trips.end_ns);
    struct tl_stored_trip newest = {event->round_trips.begin_ns, event->round_trips.end_ns,
                                    context_of(builder, listener, event->round_trips.flags)};

    if (!thread || !listener)
        return;
    if (!thread->trips)
        thread->trips = tl_rows_create(sizeof newest);
    for (uint32_t i = 0; i < event->round_trips.earlier.count; i++) {
        uint64_t word = event->round_trips.earlier.items[i];
        uint64_t end_ns = (uint64_t)event->round_trips.base_ns + (word & time_mask);
        unsigned flags = word >> 2 * TL_TRIP_TIME_BITS;
        struct tl_stored_trip trip = {
            (int64_t)(end_ns - (word >> TL_TRIP_TIME_BITS & time_mask)), (int64_t)end_ns,
            flags == event->round_trips.flags ? newest.context
                                              : context_of(builder, listener, flags)};

        tl_rows_append(thread->trips, &trip, 1);
    }
    tl_rows_append(thread->trips, &newest, 1);
}

static int by_beginning(const void *left, const void *right)
{
    const struct tl_stored_trip *a = left, *b = right;

    return TL_COMPARE(a->begin_ns, b->begin_ns) ?: TL_COMPARE(a->end_ns, b->end_ns);
}

static int by_end(const void *left, const void *right)
{
    const struct tl_stored_trip *a = left, *b = right;

    return TL_COMPARE(a->end_ns, b->end_ns);
}

/* Returns false for one that lies outside the recording. */
static bool clip(struct tl_builder *builder, struct tl_stored_trip *trip)
{
    int64_t duration_ns = builder->model->base.duration_ns;
    struct tl_context_key key = tl_builder_context_at(builder, trip->context)->key;

    if (trip->end_ns <= 0 || trip->begin_ns >= duration_ns || trip->end_ns < trip->begin_ns)
        return false;
    if (trip->begin_ns < 0 || trip->end_ns > duration_ns)
        *trip =
            (struct tl_stored_trip){MAX(trip->begin_ns, 0), MIN(trip->end_ns, duration_ns),
                                    context_of(builder, key.object, key.flags | TL_TRIP_PARTIAL)};
    return true;
}

/* The recorder writes what stands in a slot, and the thread writes it again. The longest counts. */
static void settle_thread(struct tl_builder *builder, struct tl_stored_thread *thread)
{
    uint32_t count = thread->trips->len, kept = 0;

    for (uint32_t i = 0; i < count; i++) {
        struct tl_stored_trip *trip = trip_at(thread, i);

        trip->begin_ns = tl_builder_instant(builder, trip->begin_ns);
        trip->end_ns = tl_builder_instant(builder, trip->end_ns);
    }
    tl_rows_sort(thread->trips, by_beginning);
    for (uint32_t i = 0; i < count; i++) {
        struct tl_stored_trip trip = *trip_at(thread, i);

        if ((i + 1 < count && trip_at(thread, i + 1)->begin_ns == trip.begin_ns) ||
            !clip(builder, &trip))
            continue;
        *trip_at(thread, kept++) = trip;
        thread->longest_trip_ns = MAX(thread->longest_trip_ns, trip.end_ns - trip.begin_ns);
    }
    tl_rows_resize(thread->trips, kept);
    tl_rows_sort(thread->trips, by_end);
}

void tl_round_trips_settle(struct tl_builder *builder)
{
    const GPtrArray *threads = builder->model->base.threads;

    for (guint i = 0; i < threads->len; i++) {
        if (((struct tl_stored_thread *)threads->pdata[i])->trips)
            settle_thread(builder, threads->pdata[i]);
    }
}
