#include "writer.h"

#include "analyzer/common/activity.h"
#include "emitter.h"
#include "queueing.h"

/*
 * Linux has a queue for each core, so one thread can keep a core while others share the next. With
 * equal shares, three threads on two cores would each run for twice as long as they queue.
 */
#define FAVOURED_RATIO 6
#define NOTABLE_CROWDING 0.1

struct writer {
    struct tl_excerpt *excerpt;
    const struct tl_holdings *holdings;
    struct tl_queueing queueing;
    struct tl_emitter emitter;

    int64_t last_ns;

    /* Of the thread being written. */
    const struct tl_thread *thread;
    GArray *actions; /* its own script, which a loop leaves for a while */
    const struct tl_sync_point *point, *points_end;
    const struct tl_sync_point *interpreter_take; /* the latest of such a lock, or NULL */
    uint32_t first_segment;
    GArray *core_before_ns; /* double, by segment from the first */
    uint32_t next_sample;
    double spun_ns;    /* on a core in the current wait */
    double spin_share; /* of a core, in the wait that the next AWAIT stands for */
    double waking_ns;  /* off it since the wake-up, and not behind other threads */
    double queued_ns;  /* behind other threads, in all */
};

/* Time in one segment, inside one wait or none, and between two points. */
struct piece {
    int64_t from_ns, to_ns;
    enum tl_state state;
    const struct tl_wait *wait; /* or NULL */
    bool moves;
};

static bool is_in_loop(const struct writer *writer)
{
    return writer->emitter.actions != writer->actions;
}

static double on_core_share(const struct writer *writer, enum tl_state state)
{
    return state == TL_STATE_ACTIVE ? writer->queueing.on_core[writer->thread->index]
                                    : state == TL_STATE_RUNNING;
}

static void measure_core_time(struct writer *writer, int64_t from_ns, int64_t to_ns)
{
    struct tl_segment_cursor cursor = tl_segments_in(writer->thread, from_ns, to_ns);
    double core_ns = 0;

    writer->first_segment = cursor.next;
    g_array_set_size(writer->core_before_ns, 0);
    for (struct tl_segment segment; tl_segment_next(&cursor, &segment);) {
        g_array_append_val(writer->core_before_ns, core_ns);
        core_ns +=
            on_core_share(writer, segment.state) * (double)(segment.end_ns - segment.start_ns);
    }
    g_array_append_val(writer->core_before_ns, core_ns);
}

static double core_time_until(const struct writer *writer, int64_t until_ns)
{
    const GArray *before_ns = writer->core_before_ns;
    uint32_t index = MAX(tl_thread_find_segment(writer->thread, until_ns), writer->first_segment);

    if (index - writer->first_segment + 1 >= before_ns->len)
        return g_array_index(before_ns, double, before_ns->len - 1);

    struct tl_segment segment = tl_thread_segment(writer->thread, index);

    return g_array_index(before_ns, double, index - writer->first_segment) +
           on_core_share(writer, segment.state) *
               (double)(until_ns - MAX(segment.start_ns, writer->excerpt->from_ns));
}

static void write_event(struct writer *writer, enum tl_action_kind kind,
                        const struct tl_sync_point *point)
{
    struct tl_action action = {0, point->subject, point->family, .kind = kind};

    if (kind == TL_ACTION_AWAIT) {
        action.ns = (float)writer->spin_share;
        writer->spin_share = 0;
    }

    if (kind == TL_ACTION_POST && point->stack != TL_NONE)
        tl_emitter_close_stretch(&writer->emitter, TL_TAG_BEFORE_POST, point->stack);
    /*
     * A repeating script may be stopped before this point, so the action goes in the script that
     * follows it.
     */
    if (is_in_loop(writer))
        g_array_append_val(writer->actions, action);
    else
        tl_emitter_write(&writer->emitter, action);
}

static void begin_loop(struct writer *writer, const struct tl_sync_point *point)
{
    struct tl_workload *workload = writer->excerpt->workload;
    struct tl_action start = {0, tl_workload_add_event(workload, 1), TL_NONE,
                              .kind = TL_ACTION_POST};
    GArray *loop = tl_workload_add_script(workload, (struct tl_script){.thread = point->thread,
                                                                       .role = writer->emitter.role,
                                                                       .repeats = true,
                                                                       .until = point->subject});

    tl_emitter_write(&writer->emitter, start);
    start.kind = TL_ACTION_AWAIT;
    g_array_append_val(loop, start);
    tl_emitter_turn_to(&writer->emitter, loop);
    if (point->subject != TL_NONE)
        write_event(writer, TL_ACTION_AWAIT, point);
}

/* A thread lets go of an interpreter's lock while it waits for any other. */
static void write_take(struct writer *writer, const struct tl_sync_point *point)
{
    const struct tl_object *lock = writer->holdings->locks->pdata[point->subject];
    const struct tl_sync_point *earlier = writer->interpreter_take;
    bool yields = earlier && tl_emitter_holds(&writer->emitter, earlier->subject);

    if (yields)
        tl_emitter_release(&writer->emitter, earlier);
    tl_emitter_take(&writer->emitter, point);
    if (yields)
        tl_emitter_take(&writer->emitter, earlier);
    if (lock->kind == TL_OBJECT_INTERPRETER_LOCK)
        writer->interpreter_take = point;
}

static void write_point(struct writer *writer, const struct tl_sync_point *point)
{
    const struct tl_holdings *holdings = writer->holdings;
    struct tl_emitter *emitter = &writer->emitter;

    switch ((enum tl_sync_kind)point->kind) {
    case TL_SYNC_RELEASE:
        tl_emitter_release(emitter, point);
        break;
    case TL_SYNC_POST:
    case TL_SYNC_AWAIT:
        write_event(writer, point->kind == TL_SYNC_POST ? TL_ACTION_POST : TL_ACTION_AWAIT, point);
        break;
    case TL_SYNC_LOOP:
        begin_loop(writer, point);
        break;
    case TL_SYNC_LOOP_END:
        tl_emitter_turn_to(emitter, writer->actions);
        break;
    case TL_SYNC_TAKE:
        if (!tl_emitter_holds(emitter, point->subject))
            write_take(writer, point);
        break;
    case TL_SYNC_SPREAD:
        tl_emitter_spread(
            emitter, point, core_time_until(writer, point->until_ns),
            holdings->is_gated[((const struct tl_object *)holdings->locks->pdata[point->subject])
                                   ->index]);
        break;
    default:
        tl_emitter_owe_lock_cost(emitter, point);
    }
}

static void write_points_until(struct writer *writer, int64_t until_ns)
{
    for (; writer->point != writer->points_end && writer->point->at_ns <= until_ns; writer->point++)
        write_point(writer, writer->point);
}

static void write_time(struct writer *writer, enum tl_action_kind kind, uint32_t family,
                       uint8_t flags, double ns)
{
    if (ns > 0)
        tl_emitter_write(&writer->emitter, (struct tl_action){(float)ns, .family = family,
                                                              .kind = kind, .flags = flags});
}

/* Splits time on a core before the wake-up, and returns the part that is spinning. */
static double spinning_ns(struct writer *writer, const struct piece *piece, double core_ns)
{
    if (piece->from_ns >= piece->wait->wake_ns)
        return 0;
    writer->spun_ns += core_ns;
    return CLAMP(writer->spun_ns - TL_SLEEP_CALL_NS, 0, core_ns);
}

/* Queueing beside an idle core takes nothing from the other threads, unlike another program. */
static void write_queueing(struct writer *writer, const struct piece *piece, double queued_ns)
{
    uint8_t flags = (piece->moves ? TL_ACTION_MOVE : 0) |
                    (writer->excerpt->is_disturbed ? TL_ACTION_DOUBTFUL : 0);
    double taken_ns = flags ? queued_ns : queued_ns * writer->queueing.taken_share;

    tl_emitter_write(&writer->emitter,
                     (struct tl_action){(float)(queued_ns - taken_ns), TL_STATE_READY, TL_NONE,
                                        .kind = TL_ACTION_DELAY});
    write_time(writer, TL_ACTION_OVERHEAD, TL_NONE, flags, taken_ns);
}

/* Returns whether the time went to the program's own code. */
static bool write_runnable(struct writer *writer, const struct piece *piece)
{
    const struct tl_wait *wait = piece->wait;
    double share = on_core_share(writer, piece->state);
    double core_ns = share * (double)(piece->to_ns - piece->from_ns);
    double queued_ns = share < 1
                           ? (1 - share) * tl_queueing_unexplained_ns(&writer->queueing,
                                                                      piece->from_ns, piece->to_ns)
                           : 0;
    enum tl_state awaits = wait ? tl_wait_kind_state(wait->kind) : TL_STATE_RUNNING;

    writer->emitter.core_ns += core_ns;
    writer->queued_ns += (double)(piece->to_ns - piece->from_ns) - core_ns - queued_ns;
    if (awaits == TL_STATE_WAIT && wait->waker && piece->from_ns >= wait->wake_ns)
        writer->waking_ns += queued_ns;
    if (wait && tl_population_simulates(writer->excerpt->population, wait)) {
        double spin_ns = spinning_ns(writer, piece, core_ns);

        write_time(writer, TL_ACTION_LOCK_COST, wait->object->family->index, 0, core_ns - spin_ns);
        write_time(writer, TL_ACTION_FRICTION, wait->object->family->index, TL_ACTION_SPINS,
                   spin_ns + queued_ns);
        writer->waking_ns += piece->from_ns >= wait->wake_ns ? queued_ns : 0;
        return false;
    }
    write_queueing(writer, piece, queued_ns);
    if (awaits == TL_STATE_TRACER) {
        write_time(writer, TL_ACTION_OVERHEAD, TL_NONE, TL_ACTION_TRACER, core_ns);
        return false;
    }
    if (awaits == TL_STATE_WAIT || awaits == TL_STATE_LOCK) {
        bool is_simulated =
            (wait->waker || wait->outcome == TL_OUTCOME_UNFINISHED) && !is_in_loop(writer);
        double spin_ns = is_simulated ? spinning_ns(writer, piece, core_ns) : 0;

        if (spin_ns > 0)
            writer->spin_share += spin_ns / (double)(wait->wake_ns - wait->begin_ns);
        write_time(writer, TL_ACTION_OVERHEAD, TL_NONE, 0, core_ns - spin_ns);
        return false;
    }
    if (!wait && (piece->from_ns < writer->thread->own_from_ns ||
                  piece->from_ns >= writer->thread->own_to_ns)) {
        write_time(writer, TL_ACTION_OVERHEAD, TL_NONE, TL_ACTION_BIRTH, core_ns);
        return false;
    }
    tl_emitter_compute(&writer->emitter, core_ns);
    return core_ns > 0;
}

static uint8_t flags_of_delay(const struct writer *writer, const struct piece *piece)
{
    const struct tl_model *model = writer->excerpt->population->model;
    const struct tl_wait *wait = piece->wait;
    bool is_stream =
        piece->state == TL_STATE_POLL ||
        (wait && wait->object &&
         (wait->object->kind == TL_OBJECT_PIPE || wait->object->kind == TL_OBJECT_SOCKET));
    bool may_hide_waker =
        tl_model_scheduler_in(model, piece->to_ns, piece->to_ns) != TL_SCHEDULER_TRACEPOINTS &&
        model->threads->len > 1;

    if (piece->state == TL_STATE_TRACER)
        return TL_ACTION_TRACER;
    if (piece->moves)
        return TL_ACTION_MOVE;
    if (piece->state == TL_STATE_SLEEP || piece->state == TL_STATE_MEMORY ||
        (piece->state == TL_STATE_IO && !is_stream))
        return TL_ACTION_OWN;
    if (is_in_loop(writer) || (wait && (wait->waker || tl_wait_is_timer(wait))))
        return 0;
    return may_hide_waker || piece->state == TL_STATE_UNKNOWN ||
                   (is_stream && writer->excerpt->is_timed)
               ? TL_ACTION_DOUBTFUL
               : 0;
}

/* Returns whether the script covers the time, other than by an AWAIT. */
static bool write_blocked(struct writer *writer, const struct piece *piece)
{
    const struct tl_wait *wait = piece->wait;
    uint32_t family = wait && wait->object ? wait->object->family->index : TL_NONE;
    float length_ns = (float)(piece->to_ns - piece->from_ns);
    bool is_over = wait && piece->from_ns >= wait->wake_ns;

    if (piece->state == TL_STATE_PAUSED)
        return true;
    if (wait && !is_in_loop(writer) &&
        (wait->outcome == TL_OUTCOME_UNFINISHED || (wait->waker && !is_over)))
        return false;
    if (wait && tl_population_simulates(writer->excerpt->population, wait) &&
        piece->state != TL_STATE_TRACER) {
        write_time(writer, TL_ACTION_FRICTION, family, 0, length_ns);
        writer->waking_ns += is_over ? length_ns : 0;
        return true;
    }
    tl_emitter_write(&writer->emitter,
                     (struct tl_action){length_ns, piece->state, family,
                                        .stack = wait && !wait->waker ? wait->stack->index : 0,
                                        .kind = TL_ACTION_DELAY,
                                        .flags = flags_of_delay(writer, piece)});
    return true;
}

static void write_piece(struct writer *writer, const struct piece *piece)
{
    const struct tl_model *model = writer->excerpt->population->model;
    bool is_runnable = tl_state_is_runnable(piece->state);

    writer->emitter.now_ns = piece->to_ns;

    bool is_own_code = is_runnable && write_runnable(writer, piece);

    if ((is_runnable || write_blocked(writer, piece)) && !is_in_loop(writer))
        writer->last_ns = MAX(writer->last_ns, piece->to_ns);
    for (const struct tl_sample *sample;
         (sample = tl_sample_before(model, writer->next_sample, writer->thread, piece->to_ns));
         writer->next_sample++) {
        if (is_own_code)
            tl_emitter_note_sample(&writer->emitter, sample);
    }
}

/* Whether it left its core in mid-work here, and next ran on another. */
static bool moves_at(const struct tl_thread *thread, uint32_t index,
                     const struct tl_segment *segment, bool was_moving)
{
    if (tl_state_computes(segment->state))
        return false;
    if (!segment->switched_out)
        return was_moving;
    if (segment->state != TL_STATE_PREEMPTED && segment->state != TL_STATE_BLOCKED)
        return false;
    for (; index < thread->segment_count; index++) {
        struct tl_segment next = tl_thread_segment(thread, index);

        if (tl_state_computes(next.state))
            return next.migrated;
    }
    return false;
}

/* Where the piece must end: at a point, an edge of the wait, its wake-up, or after a grain of work.
 */
static int64_t end_of_piece(const struct writer *writer, const struct piece *piece,
                            const struct tl_wait *next, int64_t end_ns)
{
    if (writer->point != writer->points_end)
        end_ns = MIN(end_ns, writer->point->at_ns);
    if (piece->from_ns < writer->thread->own_to_ns)
        end_ns =
            MIN(end_ns, piece->from_ns < writer->thread->own_from_ns ? writer->thread->own_from_ns
                                                                     : writer->thread->own_to_ns);
    if (!piece->wait && tl_state_computes(piece->state))
        end_ns = MIN(end_ns, piece->from_ns + (int64_t)writer->excerpt->workload->grain_ns);
    if (!piece->wait)
        return MIN(end_ns, next->begin_ns);
    return MIN(end_ns, piece->from_ns < next->wake_ns ? next->wake_ns : next->end_ns);
}

static void end_wait(struct writer *writer)
{
    float waking_ns = (float)writer->waking_ns;

    if (waking_ns > 0)
        g_array_append_val(writer->excerpt->workload->wake_ups_ns, waking_ns);
    writer->spun_ns = writer->waking_ns = 0;
}

static void write_segments(struct writer *writer, int64_t from_ns, int64_t to_ns)
{
    const struct tl_thread *thread = writer->thread;
    const struct tl_population *population = writer->excerpt->population;
    struct tl_segment_cursor cursor = tl_segments_in(thread, from_ns, to_ns);
    uint32_t next_wait = tl_thread_find_wait(thread, from_ns);
    struct tl_wait wait = {.end_ns = INT64_MIN};
    struct piece piece = {0};

    for (struct tl_segment segment; tl_segment_next(&cursor, &segment);) {
        piece.state = segment.state;
        piece.moves = moves_at(thread, cursor.next, &segment, piece.moves);
        for (piece.from_ns = segment.start_ns; piece.from_ns < segment.end_ns;
             piece.from_ns = piece.to_ns) {
            while (wait.end_ns <= piece.from_ns) {
                end_wait(writer);
                wait = next_wait < thread->wait_count
                           ? tl_population_wait(population, thread, next_wait++)
                           : (struct tl_wait){.begin_ns = INT64_MAX, .end_ns = INT64_MAX};
            }
            piece.wait = wait.begin_ns <= piece.from_ns ? &wait : NULL;
            if (wait.begin_ns == piece.from_ns && !tl_population_simulates(population, &wait))
                tl_emitter_close_stretch(&writer->emitter, TL_TAG_BEFORE_WAIT, wait.stack->index);
            write_points_until(writer, piece.from_ns);
            piece.to_ns = end_of_piece(writer, &piece, &wait, segment.end_ns);
            write_piece(writer, &piece);
        }
    }
}

static void write_thread(struct writer *writer, const struct tl_thread *thread)
{
    struct tl_excerpt *excerpt = writer->excerpt;
    int64_t from_ns = MAX(thread->start_ns, excerpt->from_ns),
            to_ns = MIN(thread->end_ns, excerpt->to_ns);
    struct tl_emitter *emitter = &writer->emitter;
    guint first_script = excerpt->workload->scripts->len;

    writer->thread = thread;
    emitter->role = excerpt->population->participants[thread->index].role;
    emitter->actions = writer->actions = tl_workload_add_script(
        excerpt->workload,
        (struct tl_script){.thread = thread->index, .role = emitter->role, .until = TL_NONE});
    emitter->core_ns = writer->queued_ns = writer->spin_share = 0;
    emitter->now_ns = emitter->settled_ns = from_ns;
    writer->next_sample = tl_time_samples_find(excerpt->population->model, thread, from_ns);
    measure_core_time(writer, from_ns, to_ns);
    if (from_ns > excerpt->from_ns &&
        !(thread->creator && tl_excerpt_has(excerpt, thread->creator)))
        tl_emitter_write(emitter,
                         (struct tl_action){(float)(from_ns - excerpt->from_ns), TL_STATE_PAUSED,
                                            TL_NONE, .kind = TL_ACTION_DELAY});
    write_segments(writer, from_ns, to_ns);
    write_points_until(writer, INT64_MAX);
    tl_emitter_turn_to(emitter, NULL);
    for (guint i = first_script; i < excerpt->workload->scripts->len; i++)
        g_array_index(excerpt->workload->scripts, struct tl_script, i).is_favoured =
            writer->queueing.crowded_ns[thread->index] >
            MAX(FAVOURED_RATIO * writer->queued_ns, NOTABLE_CROWDING * emitter->core_ns);
}

static int compare_points(const void *left, const void *right)
{
    const struct tl_sync_point *a = left, *b = right;

    return TL_COMPARE(a->thread, b->thread) ?: TL_COMPARE(a->at_ns, b->at_ns) ?: TL_COMPARE(a->kind, b->kind);
}

int64_t tl_scripts_write(struct tl_excerpt *excerpt, const struct tl_holdings *holdings,
                         struct tl_tags *tags)
{
    g_autoptr(GArray) core_before_ns = g_array_new(false, false, sizeof(double));
    struct writer writer = {excerpt,
                            holdings,
                            tl_queueing_measure(excerpt),
                            tl_emitter_create(excerpt->workload, tags),
                            excerpt->from_ns,
                            .core_before_ns = core_before_ns};
    guint next = 0;

    g_array_sort(excerpt->points, compare_points);
    for (guint i = 0; i < excerpt->threads->len; i++) {
        const struct tl_thread *thread = excerpt->threads->pdata[i];
        const struct tl_sync_point *points = (const void *)excerpt->points->data;
        guint first = next;

        while (next < excerpt->points->len && points[next].thread == thread->index)
            next++;
        writer.point = next > first ? &points[first] : NULL;
        writer.points_end = next > first ? &points[next] : NULL;
        write_thread(&writer, thread);
    }
    tl_emitter_clear(&writer.emitter);
    tl_queueing_clear(&writer.queueing);
    return writer.last_ns;
}
