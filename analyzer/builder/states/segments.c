/*
 * The state machine. The scheduler says whether a thread ran, and wins; the waits say why it did
 * not. Where events were lost, whatever they could have changed is unknown.
 */
#include "analyzer/builder/estimate/estimate.h"
#include "states.h"

struct gap {
    int64_t begin_ns, end_ns;
};

/* Stretches that are in order and apart, and a place among them that only moves forward. */
struct gaps {
    const GArray *list;
    uint32_t next;
};

struct timeline {
    struct tl_stored_thread *thread;
    const struct tl_model *model;
    enum tl_scheduler scheduler;
    struct gaps scheduler_gaps, wrapper_gaps;
    int64_t now_ns;    /* the segments reach this far */
    uint32_t cpu;      /* where it last ran */
    uint32_t wait;     /* the first that has not ended by `now_ns` */
    bool switched_out; /* for the next segment, as is `migrated` */
    bool migrated;
    GArray *turns; /* struct tl_turn, of all threads */
};

static void append(struct timeline *line, int64_t until_ns, enum tl_state state, uint32_t wait)
{
    struct tl_rows *segments = line->thread->segments;
    struct tl_stored_segment segment = {line->now_ns, line->cpu,          state,
                                        wait,         line->switched_out, line->migrated};
    const struct tl_stored_segment *last =
        segments->len ? &TL_ROW(segments, struct tl_stored_segment, segments->len - 1) : NULL;

    if (until_ns <= line->now_ns)
        return;
    if (!last || last->state != state || last->wait != wait || segment.switched_out ||
        segment.migrated)
        tl_rows_append(segments, &segment, 1);
    line->now_ns = until_ns;
    line->switched_out = line->migrated = false;
}

static struct gap next_gap(struct gaps *gaps, int64_t now_ns)
{
    for (; gaps->next < gaps->list->len; gaps->next++) {
        struct gap gap = g_array_index(gaps->list, struct gap, gaps->next);

        if (gap.end_ns > now_ns)
            return gap;
    }
    return (struct gap){INT64_MAX, INT64_MAX};
}

static void extend_collected(struct timeline *line, int64_t until_ns, enum tl_state state,
                             uint32_t wait)
{
    bool unexplained = state == TL_STATE_BLOCKED || state == TL_STATE_ACTIVE;

    while (line->now_ns < until_ns) {
        struct gap gap = next_gap(&line->scheduler_gaps, line->now_ns);

        if (unexplained) {
            struct gap other = next_gap(&line->wrapper_gaps, line->now_ns);

            gap = other.begin_ns < gap.begin_ns ? other : gap;
        }
        append(line, MIN(gap.begin_ns, until_ns), state, wait);
        append(line, MIN(gap.end_ns, until_ns), TL_STATE_UNKNOWN, TL_STORED_NO_WAIT);
    }
}

static void extend(struct timeline *line, int64_t until_ns, enum tl_state state, uint32_t wait)
{
    until_ns = MIN(until_ns, line->thread->base.end_ns);
    while (line->now_ns < until_ns) {
        struct tl_pause pause = tl_pauses_next(line->thread->base.pauses, line->now_ns);

        extend_collected(line, MIN(pause.begin_ns, until_ns), state, wait);
        if (line->now_ns >= until_ns)
            return;
        uint32_t cpu = line->cpu;

        line->cpu = TL_STORED_NO_CPU;
        line->switched_out = line->migrated = false;
        append(line, MIN(pause.end_ns, until_ns), TL_STATE_PAUSED, TL_STORED_NO_WAIT);
        line->cpu = cpu;
    }
}

/* Where a pause ends, the recorder states what the thread is doing, as if it had just switched. */
static bool is_restated(const struct tl_stored_thread *thread, uint32_t sched_event)
{
    return tl_pauses_contain(thread->base.pauses, tl_sched_at(thread, sched_event)->time_ns - 1);
}

static enum tl_state state_of(const struct tl_stored_thread *thread, uint32_t wait)
{
    return tl_wait_kind_state(
        tl_context_at(thread->contexts, tl_stored_wait_at(thread, wait)->context)->key.kind);
}

/* The wait that the thread is in at that instant, which `line->wait` then numbers; or NULL. */
static const struct tl_stored_wait *advance_to_wait(struct timeline *line, int64_t at_ns)
{
    const struct tl_stored_thread *thread = line->thread;

    while (line->wait < thread->waits->len &&
           tl_stored_wait_at(thread, line->wait)->end_ns <= at_ns)
        line->wait++;
    const struct tl_stored_wait *wait =
        line->wait < thread->waits->len ? tl_stored_wait_at(thread, line->wait) : NULL;

    return wait && wait->begin_ns <= at_ns ? wait : NULL;
}

/* The kernel calls it preemption when a thread gives its core away. */
static enum tl_state state_off_core(struct timeline *line, int64_t at_ns)
{
    const struct tl_stored_wait *wait = advance_to_wait(line, at_ns);

    return wait && tl_context_at(line->thread->contexts, wait->context)->key.kind == TL_WAIT_YIELD
               ? TL_STATE_READY
               : TL_STATE_PREEMPTED;
}

static void extend_blocked(struct timeline *line, uint32_t sched_event, int64_t until_ns)
{
    const struct tl_stored_thread *thread = line->thread;
    struct tl_block block = tl_block_at(thread, sched_event);
    int64_t ready_ns = block.waking_ns == TL_UNMEASURED ? until_ns : block.waking_ns;
    const struct tl_stored_wait *wait = advance_to_wait(line, block.out_ns);

    if (!wait) {
        extend(line, ready_ns, TL_STATE_BLOCKED, TL_STORED_NO_WAIT);
        extend(line, until_ns, TL_STATE_READY, TL_STORED_NO_WAIT);
        return;
    }
    int64_t wake_ns = wait->end_ns - (int64_t)wait->latency_ns;

    if (block.waking_ns == TL_UNMEASURED && wait->waker && wake_ns > block.out_ns &&
        tl_model_scheduler_in(line->model, wake_ns, until_ns) == TL_SCHEDULER_SWITCHES)
        ready_ns = MIN(wake_ns, until_ns);
    extend(line, ready_ns, state_of(thread, line->wait), line->wait);
    extend(line, until_ns, TL_STATE_READY, line->wait);
}

/* The first switch from `sched_event` on, or the number of events. */
static uint32_t find_switch(const struct tl_stored_thread *thread, uint32_t sched_event)
{
    while (sched_event < thread->draft->sched_events->len &&
           tl_sched_at(thread, sched_event)->type > TL_SCHED_PREEMPT)
        sched_event++;
    return sched_event;
}

/* A new thread is ready until it first runs, unless it was running when the recording began. */
static void extend_to_first_switch(struct timeline *line, uint32_t first, bool launched)
{
    const struct tl_stored_thread *thread = line->thread;
    const struct tl_sched_event *sched_event =
        first < thread->draft->sched_events->len ? tl_sched_at(thread, first) : NULL;
    int64_t until_ns = sched_event ? sched_event->time_ns : thread->base.end_ns;
    enum tl_state state = TL_STATE_UNKNOWN;

    if (sched_event && sched_event->type == TL_SCHED_IN && thread->draft->begun &&
        !thread->draft->preexisting) {
        state = TL_STATE_READY;
    } else if (sched_event && sched_event->type == TL_SCHED_IN) {
        if (first && tl_sched_at(thread, 0)->type == TL_SCHED_WAKING) {
            extend(line, tl_sched_at(thread, 0)->time_ns, TL_STATE_UNKNOWN, TL_STORED_NO_WAIT);
            state = TL_STATE_READY;
        }
    } else if (launched || (!thread->draft->begun && thread->draft->earlier)) {
        line->cpu = sched_event ? sched_event->detail : line->cpu;
        state = TL_STATE_RUNNING;
    }
    extend(line, until_ns, state, TL_STORED_NO_WAIT);
}

static void follow_scheduler(struct timeline *line, bool launched)
{
    const struct tl_stored_thread *thread = line->thread;
    uint32_t count = thread->draft->sched_events->len, next = find_switch(thread, 0);

    extend_to_first_switch(line, next, launched);
    for (uint32_t index = next; index < count; index = next) {
        const struct tl_sched_event *sched_event = tl_sched_at(thread, index);
        bool on_core = sched_event->type == TL_SCHED_IN;

        next = find_switch(thread, index + 1);
        /* Each switch gets at least 1 ns, so that it is counted. */
        int64_t until_ns = next < count ? MAX(tl_sched_at(thread, next)->time_ns, line->now_ns + 1)
                                        : thread->base.end_ns;

        bool switched = !is_restated(thread, index) && !(index == 0 && thread->draft->found);

        line->switched_out = switched && !on_core;
        line->migrated = switched && on_core && line->cpu != TL_STORED_NO_CPU &&
                         sched_event->detail != TL_STORED_NO_CPU &&
                         sched_event->detail != line->cpu;
        line->cpu = sched_event->detail;
        if (next < count && on_core == (tl_sched_at(thread, next)->type == TL_SCHED_IN) &&
            !is_restated(thread, next))
            extend(line, until_ns, TL_STATE_UNKNOWN, TL_STORED_NO_WAIT);
        else if (sched_event->type == TL_SCHED_BLOCK)
            extend_blocked(line, index, until_ns);
        else
            extend(line, until_ns,
                   on_core ? TL_STATE_RUNNING : state_off_core(line, sched_event->time_ns),
                   TL_STORED_NO_WAIT);
    }
}

static void follow_wrappers(struct timeline *line)
{
    const struct tl_stored_thread *thread = line->thread;

    for (uint32_t i = 0; i < thread->waits->len; i++) {
        extend(line, tl_stored_wait_at(thread, i)->begin_ns, TL_STATE_ACTIVE, TL_STORED_NO_WAIT);
        extend(line, tl_stored_wait_at(thread, i)->end_ns, state_of(thread, i), i);
    }
    extend(line, thread->base.end_ns, TL_STATE_ACTIVE, TL_STORED_NO_WAIT);
}

static void follow_estimate(const struct tl_stretch *stretch, void *data)
{
    struct timeline *line = data;
    struct tl_turn turn = {stretch->from_ns, stretch->to_ns, stretch->running_ns,
                           line->thread->base.index};

    extend(line, stretch->to_ns, stretch->state, stretch->wait);
    if (turn.running_ns > 0)
        g_array_append_val(line->turns, turn);
}

static GArray *gaps_of(const struct tl_model *model, enum tl_loss_source source, int32_t pid)
{
    GArray *gaps = g_array_new(false, false, sizeof(struct gap));

    for (guint i = 0; i < model->losses->len; i++) {
        const struct tl_loss *loss = &g_array_index(model->losses, struct tl_loss, i);
        struct gap *last = gaps->len ? &g_array_index(gaps, struct gap, gaps->len - 1) : NULL;
        struct gap gap = {loss->begin_ns, loss->end_ns};

        if (loss->source != source || (loss->pid && loss->pid != pid) || gap.begin_ns >= gap.end_ns)
            continue;
        if (last && gap.begin_ns <= last->end_ns)
            last->end_ns = MAX(last->end_ns, gap.end_ns);
        else
            g_array_append_val(gaps, gap);
    }
    return gaps;
}

void tl_segments_build(struct tl_builder *builder)
{
    struct tl_model *model = &builder->model->base;
    const struct tl_process *process = NULL;
    g_autoptr(GArray) turns = g_array_new(false, false, sizeof(struct tl_turn));
    g_autoptr(GArray) scheduler_gaps = NULL;
    g_autoptr(GArray) wrapper_gaps = NULL;

    for (guint i = 0; i < model->threads->len; i++) {
        struct tl_stored_thread *thread = model->threads->pdata[i];

        if (thread->base.process != process) {
            process = thread->base.process;
            g_clear_pointer(&scheduler_gaps, g_array_unref);
            g_clear_pointer(&wrapper_gaps, g_array_unref);
            scheduler_gaps = gaps_of(model, TL_LOSS_SCHEDULER, process->pid);
            wrapper_gaps = gaps_of(model, TL_LOSS_WRAPPERS, process->pid);
        }
        struct timeline line = {.thread = thread,
                                .model = model,
                                .scheduler = model->run->scheduler,
                                .scheduler_gaps.list = scheduler_gaps,
                                .wrapper_gaps.list = wrapper_gaps,
                                .now_ns = thread->base.start_ns,
                                .cpu = TL_STORED_NO_CPU,
                                .turns = turns};

        if (line.scheduler == TL_SCHEDULER_NONE)
            follow_wrappers(&line);
        else if (line.scheduler == TL_SCHEDULER_CLOCKS)
            tl_estimate_states(thread, follow_estimate, &line);
        else
            follow_scheduler(&line,
                             thread->base.tid == model->run->pid && !thread->draft->preexisting);
        thread->base.segment_count = thread->segments->len;
        g_clear_pointer(&thread->draft->sched_events, tl_rows_destroy);
    }
    tl_turns_take(model, turns);
}
