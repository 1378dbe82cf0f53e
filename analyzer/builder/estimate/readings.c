/* Files the readings of each thread's clocks, and adds the blocks that only they tell of. */
#include "estimate.h"

#include "analyzer/builder/drafts/blocks.h"

/* The recorder asks where a thread stands right after it has read the clocks. */
#define LOOK_REACH_NS 2000000

void tl_readings_feed(struct tl_builder *builder, const struct tl_event *event)
{
    struct tl_stored_thread *thread = tl_tasks_find(builder, event->tid, event->time_ns);

    if (!thread || event->cpu_clock.cpu_ns < 0)
        return;
    thread->base.cpu_ns = MIN(event->cpu_clock.cpu_ns, TL_MAX_DURATION_NS);

    bool is_own = !event->cpu_clock.polled;
    struct tl_clock_reading reading = {
        event->time_ns,
        event->cpu_clock.since_ns,
        thread->base.cpu_ns,
        is_own && event->cpu_clock.queued_ns <= 0
            ? TL_UNMEASURED
            : CLAMP(event->cpu_clock.queued_ns, 0, TL_MAX_DURATION_NS),
        event->cpu_clock.sleeps,
        event->cpu_clock.preemptions,
        is_own || event->cpu_clock.runnable,
        is_own,
    };

    if (!thread->draft->readings)
        thread->draft->readings = g_array_new(false, false, sizeof reading);
    g_array_append_val(thread->draft->readings, reading);
}

static int64_t runnable_ns(const struct tl_clock_reading *reading)
{
    return reading->cpu_ns + MAX(reading->queued_ns, 0);
}

/* The first reading becomes the one at the thread's start, and all are in order within its life. */
static void settle_readings(const struct tl_builder *builder, struct tl_stored_thread *thread)
{
    struct tl_thread *life = &thread->base;
    g_autoptr(GArray) raw = thread->draft->readings;
    GArray *kept = thread->draft->readings =
        g_array_new(false, false, sizeof(struct tl_clock_reading));
    struct tl_clock_reading last = {.at_ns = life->start_ns, .runnable = true};
    bool was_found = tl_run_began_earlier(builder->model->base.run) && life->start_ns == 0;

    for (guint i = 0; i < TL_LENGTH(raw); i++) {
        struct tl_clock_reading reading = g_array_index(raw, struct tl_clock_reading, i);
        /* What the clocks counted after its end would push all earlier readings back. */
        bool is_too_late = last.is_own && tl_builder_instant(builder, reading.at_ns) > life->end_ns;

        reading.at_ns = CLAMP(tl_builder_instant(builder, reading.at_ns), last.at_ns, life->end_ns);
        reading.since_ns = tl_builder_clamped(builder, reading.since_ns);
        if (i == 0 && was_found) {
            last = reading;
            last.at_ns = life->start_ns;
        } else if (reading.at_ns > last.at_ns && reading.cpu_ns >= last.cpu_ns &&
                   (reading.queued_ns != TL_UNMEASURED || i + 1 == raw->len ||
                    reading.at_ns + LOOK_REACH_NS >= life->end_ns) &&
                   last.queued_ns != TL_UNMEASURED && !is_too_late) {
            g_array_append_val(kept, last);
            last = reading;
        }
    }
    g_array_append_val(kept, last);
}

/*
 * The clocks of a runnable thread stand as they did at its last tick or switch. Where the next
 * window could not hold what they counted next, that shows how much earlier it was.
 */
static void date_back(const struct tl_builder *builder, struct tl_stored_thread *thread)
{
    struct tl_clock_reading *readings = (void *)thread->draft->readings->data;
    struct tl_thread *life = &thread->base;

    for (guint i = thread->draft->readings->len - 1; i > 0; i--) {
        struct tl_clock_reading *earlier = &readings[i - 1];
        int64_t counted_ns = readings[i].queued_ns == TL_UNMEASURED
                                 ? readings[i].cpu_ns - earlier->cpu_ns
                                 : runnable_ns(&readings[i]) - runnable_ns(earlier);

        earlier->at_ns = CLAMP(readings[i].at_ns - MAX(counted_ns, 0), 0, earlier->at_ns);
    }
    /* /proc lists a thread only some time after its birth. */
    if (!thread->draft->earlier && !life->creator &&
        !tl_run_began_earlier(builder->model->base.run))
        life->start_ns = readings[0].at_ns;
    for (guint i = 0; i < thread->draft->readings->len; i++)
        readings[i].at_ns = i ? MAX(readings[i].at_ns, life->start_ns) : life->start_ns;
}

void tl_readings_settle(const struct tl_builder *builder, struct tl_stored_thread *thread)
{
    settle_readings(builder, thread);
    date_back(builder, thread);
}

struct blocker {
    const struct tl_builder *builder;
    const struct tl_stored_thread *thread; /* its scheduler events are the looks */
    struct tl_rows *sched_events;
    uint32_t next_look;
    int64_t from_ns, to_ns; /* the block that is growing */
};

static void add_sched_event(struct blocker *blocker, int64_t time_ns, enum tl_sched_type type,
                            uint32_t detail)
{
    struct tl_sched_event sched_event = {time_ns, type, detail};

    tl_rows_append(blocker->sched_events, &sched_event, 1);
}

static void end_block(struct blocker *blocker)
{
    const struct tl_stored_thread *thread = blocker->thread;

    if (blocker->to_ns == blocker->from_ns)
        return;
    add_sched_event(blocker, blocker->from_ns, TL_SCHED_BLOCK, TL_STORED_NO_CPU);
    tl_sched_advance(thread, &blocker->next_look, blocker->from_ns);
    for (; blocker->next_look < thread->draft->sched_events->len; blocker->next_look++) {
        const struct tl_sched_event *look = tl_sched_at(thread, blocker->next_look);

        if (look->time_ns >= blocker->to_ns + LOOK_REACH_NS)
            break;
        if (look->type == TL_SCHED_REASON &&
            !tl_is_in_wrapped_wait(blocker->builder, thread, look->time_ns))
            add_sched_event(blocker, MIN(look->time_ns, blocker->to_ns - 1), TL_SCHED_REASON,
                            look->detail);
    }
    if (blocker->to_ns < thread->base.end_ns)
        add_sched_event(blocker, blocker->to_ns, TL_SCHED_IN, TL_STORED_NO_CPU);
}

static void note_stretch(const struct tl_stretch *stretch, void *data)
{
    struct blocker *blocker = data;

    if (stretch->state != TL_STATE_BLOCKED || stretch->wait != TL_STORED_NO_WAIT)
        return;
    if (stretch->from_ns > blocker->to_ns) {
        end_block(blocker);
        blocker->from_ns = stretch->from_ns;
    }
    blocker->to_ns = stretch->to_ns;
}

void tl_readings_add_blocks(const struct tl_builder *builder, struct tl_stored_thread *thread)
{
    struct blocker blocker = {builder, thread,
                              .sched_events = tl_rows_create(sizeof(struct tl_sched_event))};

    tl_estimate_states(thread, note_stretch, &blocker);
    end_block(&blocker);
    tl_rows_destroy(thread->draft->sched_events);
    thread->draft->sched_events = blocker.sched_events;
}
