/* Divides each window between two readings into states. */
#include "estimate.h"

/* A running thread's clock is up to one tick late, and this is a tick at the usual 250 Hz. */
#define TICK_NS 4000000
/* Blocks that take less than this part of a window are taken for a chance, not for a habit. */
#define NOTABLE_PARTS 4

/* A wait, or the time between two, as far as it lies in the window. */
struct piece {
    int64_t from_ns, to_ns;
    uint32_t wait;    /* TL_STORED_NO_WAIT outside the waits that can sleep */
    int64_t woken_ns; /* its end, in which the thread is known to have been awake */
    bool has_waker;
    int64_t running_ns, queued_ns;
};

struct estimate {
    const struct tl_stored_thread *thread;
    tl_stretch_handler *handler;
    void *data;
    GArray *pieces, *rooms;
    uint32_t next_wait;
    struct tl_clock_reading last;
    int64_t final_cpu_ns; /* or INT64_MAX: no clock was late by more than it went on to count */
    int64_t advance_ns;   /* running time that was placed before the clock had counted it */
    /* Of the last window in which it ran: its running time as a share of that awake, and of that
     * outside the waits; and whether it blocked there. */
    double running_share, free_share;
    bool blocked;
};

struct window {
    struct tl_clock_reading end;
    int64_t running_ns, queued_ns; /* still to be placed */
    int64_t free_ns, woken_ns;     /* outside the waits, and awake inside them */
    int64_t waits;                 /* that began in it */
    bool slept, was_preempted;
    bool blocked; /* outside the waits */
    bool is_late; /* the clocks at its end may be */
};

static struct piece *piece_at(const struct estimate *estimate, guint index)
{
    return &g_array_index(estimate->pieces, struct piece, index);
}

static struct piece *last_piece(const struct estimate *estimate)
{
    return piece_at(estimate, estimate->pieces->len - 1);
}

static bool is_free(const struct piece *piece)
{
    return piece->wait == TL_STORED_NO_WAIT;
}

static const struct tl_context *context_of(const struct tl_stored_thread *thread, uint32_t wait)
{
    return tl_context_at(thread->contexts, tl_stored_wait_at(thread, wait)->context);
}

static bool can_sleep(const struct tl_context *context)
{
    return context->key.kind != TL_WAIT_YIELD && context->key.kind != TL_WAIT_RETRY &&
           !(context->object && context->object->base.kind == TL_OBJECT_SPINLOCK);
}

static void add_piece(struct estimate *estimate, struct window *window, struct piece piece)
{
    if (piece.to_ns <= piece.from_ns)
        return;
    window->free_ns += is_free(&piece) ? piece.to_ns - piece.from_ns : 0;
    window->woken_ns += piece.woken_ns;
    g_array_append_val(estimate->pieces, piece);
}

static void cut_into_pieces(struct estimate *estimate, struct window *window)
{
    const struct tl_stored_thread *thread = estimate->thread;
    int64_t now_ns = estimate->last.at_ns, end_ns = window->end.at_ns;

    g_array_set_size(estimate->pieces, 0);
    window->free_ns = window->woken_ns = window->waits = 0;
    while (estimate->next_wait < thread->waits->len &&
           tl_stored_wait_at(thread, estimate->next_wait)->end_ns <= now_ns)
        estimate->next_wait++;
    for (uint32_t i = estimate->next_wait; window->slept && i < thread->waits->len; i++) {
        const struct tl_stored_wait *wait = tl_stored_wait_at(thread, i);
        int64_t from_ns = MAX(wait->begin_ns, now_ns), to_ns = MIN(wait->end_ns, end_ns);
        int64_t wake_ns = CLAMP(wait->end_ns - (int64_t)wait->latency_ns, from_ns, to_ns);

        if (wait->begin_ns >= end_ns)
            break;
        if (!can_sleep(context_of(thread, i)))
            continue;
        add_piece(estimate, window, (struct piece){now_ns, from_ns, .wait = TL_STORED_NO_WAIT});
        add_piece(estimate, window,
                  (struct piece){from_ns, to_ns, i, to_ns - wake_ns, .has_waker = wait->waker});
        /* It may have spun in the window before, and only then have gone to sleep. */
        window->waits += wait->begin_ns >= estimate->last.at_ns || estimate->last.runnable;
        now_ns = to_ns;
    }
    add_piece(estimate, window, (struct piece){now_ns, end_ns, .wait = TL_STORED_NO_WAIT});
}

static int64_t room_of(const struct piece *piece)
{
    return piece->to_ns - piece->from_ns - piece->running_ns - piece->queued_ns;
}

enum target {
    FREE,       /* outside the waits */
    WOKEN,      /* the ends of waits whose wake-up is known */
    UNTOLD_END, /* the ends of the others */
    ANY_WAIT,
};

static int64_t room_for(const struct estimate *estimate, const struct window *window, guint index,
                        enum target target)
{
    const struct piece *piece = piece_at(estimate, index);
    bool sleeps_on = index + 1 == estimate->pieces->len && !window->end.runnable;

    if (is_free(piece) != (target == FREE))
        return 0;
    if (target == WOKEN)
        return MAX(piece->woken_ns - piece->queued_ns - piece->running_ns, 0);
    return target == UNTOLD_END && (piece->has_waker || sleeps_on) ? 0 : room_of(piece);
}

/*
 * Gives each piece the same, or all that it has room for, and returns what is left over. So brief
 * pieces fill up first: a brief wait never slept, and a brief run was never preempted.
 */
static int64_t spread(struct estimate *estimate, const struct window *window, enum target target,
                      enum tl_state state, int64_t amount_ns)
{
    GArray *rooms = g_array_set_size(estimate->rooms, 0);
    int64_t left_ns = amount_ns, level_ns = INT64_MAX;

    if (amount_ns <= 0)
        return amount_ns;
    for (guint i = 0; i < estimate->pieces->len; i++) {
        int64_t room_ns = room_for(estimate, window, i, target);

        if (room_ns > 0)
            g_array_append_val(rooms, room_ns);
    }
    g_array_sort(rooms, tl_compare_instants);
    for (guint i = 0; i < rooms->len && level_ns == INT64_MAX; i++) {
        int64_t share_ns = left_ns / (rooms->len - i) + 1;

        if (g_array_index(rooms, int64_t, i) >= share_ns)
            level_ns = share_ns;
        left_ns -= g_array_index(rooms, int64_t, i);
    }
    for (guint i = 0; i < estimate->pieces->len; i++) {
        struct piece *piece = piece_at(estimate, i);
        int64_t room_ns = room_for(estimate, window, i, target);
        int64_t part_ns = MIN(MIN(room_ns, level_ns), amount_ns);

        *(state == TL_STATE_RUNNING ? &piece->running_ns : &piece->queued_ns) += part_ns;
        amount_ns -= part_ns;
    }
    return amount_ns;
}

/* How much of the queued time lies outside the waits. */
static int64_t queued_while_free_ns(const struct window *window)
{
    int64_t off_core_ns = MAX(window->free_ns - MAX(window->running_ns, 0), 0);

    if (window->blocked)
        return CLAMP(window->queued_ns - window->woken_ns, 0, off_core_ns);
    return window->was_preempted ? MIN(window->queued_ns, off_core_ns) : 0;
}

static int64_t unaccounted_ns(const struct window *window)
{
    return MAX(window->free_ns - window->running_ns - queued_while_free_ns(window), 0);
}

static void place_amounts(struct estimate *estimate, struct window *window)
{
    int64_t free_queued_ns = queued_while_free_ns(window);
    int64_t missing_ns = unaccounted_ns(window);
    int64_t most_late_ns = CLAMP(estimate->final_cpu_ns - window->end.cpu_ns, 0, TICK_NS);
    /* With no block to explain it, the clock was late, or the host took the time. */
    int64_t made_up_ns = !window->slept                        ? missing_ns
                         : window->blocked || !window->is_late ? 0
                                                               : MIN(missing_ns, most_late_ns);
    int64_t running_ns =
        spread(estimate, window, FREE, TL_STATE_RUNNING, window->running_ns + made_up_ns);
    int64_t queued_ns = window->queued_ns - free_queued_ns +
                        spread(estimate, window, FREE, TL_STATE_PREEMPTED, free_queued_ns);

    estimate->advance_ns = window->slept ? MAX(made_up_ns, -window->running_ns) : 0;
    queued_ns = spread(estimate, window, WOKEN, TL_STATE_READY, queued_ns);
    running_ns = spread(estimate, window, WOKEN, TL_STATE_RUNNING, running_ns);
    queued_ns = spread(estimate, window, UNTOLD_END, TL_STATE_READY, queued_ns);
    spread(estimate, window, ANY_WAIT, TL_STATE_RUNNING, running_ns);
    queued_ns = spread(estimate, window, ANY_WAIT, TL_STATE_READY, queued_ns);
    spread(estimate, window, FREE, TL_STATE_READY, queued_ns);
}

static void emit(const struct estimate *estimate, int64_t *now_ns, int64_t length_ns,
                 struct tl_stretch stretch)
{
    stretch.from_ns = *now_ns;
    stretch.to_ns = *now_ns += length_ns;
    if (length_ns > 0)
        estimate->handler(&stretch, estimate->data);
}

/* A thread runs into a wait, sleeps, and then queues. */
static void emit_wait(const struct estimate *estimate, const struct piece *piece, bool was_asleep)
{
    const struct tl_stretch running = {.state = TL_STATE_RUNNING, .wait = TL_STORED_NO_WAIT};
    enum tl_state asleep = tl_wait_kind_state(context_of(estimate->thread, piece->wait)->key.kind);
    int64_t late_ns = was_asleep ? piece->running_ns
                                 : CLAMP(piece->woken_ns - piece->queued_ns, 0, piece->running_ns);
    int64_t now_ns = piece->from_ns;

    emit(estimate, &now_ns, piece->running_ns - late_ns, running);
    emit(estimate, &now_ns, room_of(piece),
         (struct tl_stretch){.state = asleep, .wait = piece->wait});
    emit(estimate, &now_ns, piece->queued_ns,
         (struct tl_stretch){.state = TL_STATE_READY, .wait = piece->wait});
    emit(estimate, &now_ns, late_ns, running);
}

static void emit_free(const struct estimate *estimate, const struct window *window,
                      const struct piece *piece, bool was_asleep)
{
    const struct tl_stretch blocked = {.state = TL_STATE_BLOCKED, .wait = TL_STORED_NO_WAIT};
    const struct tl_thread *life = &estimate->thread->base;
    int64_t now_ns = piece->from_ns, awake_ns = piece->running_ns + piece->queued_ns;
    int64_t after_ns = was_asleep ? 0 : room_of(piece);
    int64_t first_ns = window->was_preempted ? CLAMP(life->own_from_ns - now_ns - piece->running_ns,
                                                     0, piece->queued_ns)
                                             : piece->queued_ns;

    /* Between two blocks, it woke at some time since the last look. */
    if (was_asleep && piece->to_ns == window->end.at_ns && !window->end.runnable)
        after_ns = CLAMP((piece->to_ns - window->end.since_ns - awake_ns) / 2, 0, room_of(piece));
    emit(estimate, &now_ns, room_of(piece) - after_ns, blocked);
    emit(estimate, &now_ns, first_ns,
         (struct tl_stretch){.state = TL_STATE_READY, .wait = TL_STORED_NO_WAIT});
    emit(estimate, &now_ns, awake_ns - first_ns,
         piece->queued_ns > first_ns
             ? (struct tl_stretch){.state = TL_STATE_PREEMPTED,
                                   .wait = TL_STORED_NO_WAIT,
                                   .running_ns = piece->running_ns}
             : (struct tl_stretch){.state = TL_STATE_RUNNING, .wait = TL_STORED_NO_WAIT});
    emit(estimate, &now_ns, after_ns, blocked);
}

/* The clocks are not read during a pause, so they say nothing of the moments around a long one. */
static bool is_mostly_paused(const struct estimate *estimate, const struct window *window)
{
    int64_t from_ns = estimate->last.at_ns, to_ns = window->end.at_ns;

    return 2 * tl_pauses_collected_ns(estimate->thread->base.pauses, from_ns, to_ns) <
           to_ns - from_ns;
}

static void emit_pieces(const struct estimate *estimate, const struct window *window)
{
    bool is_unknown = is_mostly_paused(estimate, window);

    for (guint i = 0; i < estimate->pieces->len; i++) {
        struct piece piece = *piece_at(estimate, i);
        bool was_asleep = i == 0 && !estimate->last.runnable;

        if (is_unknown)
            piece.running_ns = piece.queued_ns = 0;
        if (!is_free(&piece))
            emit_wait(estimate, &piece, was_asleep);
        else if (!is_unknown)
            emit_free(estimate, window, &piece, was_asleep);
        else
            emit(estimate, &piece.from_ns, room_of(&piece),
                 (struct tl_stretch){.state = TL_STATE_UNKNOWN, .wait = TL_STORED_NO_WAIT});
    }
}

static void survey(struct estimate *estimate, struct window *window)
{
    cut_into_pieces(estimate, window);
    window->blocked = estimate->pieces->len &&
                      ((!estimate->last.runnable && is_free(piece_at(estimate, 0))) ||
                       (!window->end.runnable && is_free(last_piece(estimate))) ||
                       (int32_t)(window->end.sleeps - estimate->last.sleeps) > window->waits);
}

/* A runnable thread's clocks have not counted its present stay on a core, or in the queue. */
static void end_where_counted(struct estimate *estimate, struct window *window)
{
    const struct piece *last = last_piece(estimate);
    int64_t late_ns = is_free(last) ? unaccounted_ns(window) : last->woken_ns;
    int64_t counted_ns = MAX(window->running_ns, 0) + window->queued_ns;
    int64_t earliest_ns = MAX(last->from_ns, estimate->last.at_ns + counted_ns);

    if (is_free(last) && window->blocked)
        late_ns = MIN(late_ns, TICK_NS / 2);
    if (is_free(last))
        earliest_ns = MAX(earliest_ns, window->end.since_ns);
    window->end.at_ns = MIN(MAX(window->end.at_ns - late_ns, earliest_ns), window->end.at_ns);
    /* The next window must allow for a sleep that this one has counted. */
    window->end.runnable = is_free(last);
    cut_into_pieces(estimate, window);
}

/* Past the last reading from /proc, a thread is taken to go on as it did before. */
static void assume_the_rest(struct estimate *estimate, struct window *window, bool has_cpu_clock)
{
    window->slept = window->was_preempted = window->end.runnable = true;
    window->end.sleeps = estimate->last.sleeps;
    survey(estimate, window);

    const struct piece *first = piece_at(estimate, 0);
    int64_t awake_ns = window->free_ns - (window->blocked ? first->to_ns - first->from_ns : 0);

    if (!has_cpu_clock && !estimate->last.is_own)
        window->running_ns = (int64_t)(estimate->free_share * (double)awake_ns);

    int64_t running_ns = MAX(window->running_ns, 0);

    /* After its own reading, a thread has nothing left to do but to get a core and end. */
    if (estimate->blocked && !estimate->last.is_own) {
        window->blocked = true;
        awake_ns =
            (int64_t)MIN((double)window->free_ns, (double)running_ns / estimate->running_share);
    }
    window->queued_ns = MAX(awake_ns + window->woken_ns - running_ns, 0);
}

static void estimate_window(struct estimate *estimate, struct tl_clock_reading end, bool is_last)
{
    const struct tl_clock_reading *last = &estimate->last;
    struct window window = {
        .end = end,
        .running_ns = end.cpu_ns - last->cpu_ns - estimate->advance_ns,
        .slept = !last->runnable || !end.runnable || end.sleeps != last->sleeps,
        .is_late = end.runnable && !is_last && !end.is_own,
        .was_preempted = end.preemptions != last->preemptions,
    };

    if (end.at_ns <= last->at_ns)
        return;
    if (end.queued_ns == TL_UNMEASURED) {
        assume_the_rest(estimate, &window, end.cpu_ns > last->cpu_ns);
    } else {
        window.queued_ns = MAX(end.queued_ns - MAX(last->queued_ns, 0), 0);
        /* Its first stay in the queue follows no switch, and a later one may follow an old one. */
        window.was_preempted |= last->runnable && (!window.slept || !last->cpu_ns);
        survey(estimate, &window);
        if (window.is_late)
            end_where_counted(estimate, &window);
    }
    if (window.running_ns > 0) {
        estimate->running_share =
            (double)window.running_ns / (double)(window.running_ns + window.queued_ns);
        estimate->free_share =
            (double)window.running_ns / (double)MAX(window.free_ns, window.running_ns);
        estimate->blocked =
            window.blocked && unaccounted_ns(&window) > window.free_ns / NOTABLE_PARTS;
    }
    place_amounts(estimate, &window);
    emit_pieces(estimate, &window);
    estimate->last = window.end;
}

void tl_estimate_states(const struct tl_stored_thread *thread, tl_stretch_handler *handler,
                        void *data)
{
    const GArray *readings = thread->draft->readings;
    g_autoptr(GArray) pieces = g_array_new(false, false, sizeof(struct piece));
    g_autoptr(GArray) rooms = g_array_new(false, false, sizeof(int64_t));
    const struct tl_clock_reading *final =
        &g_array_index(readings, struct tl_clock_reading, readings->len - 1);
    struct estimate estimate = {thread,
                                handler,
                                data,
                                pieces,
                                rooms,
                                .last = g_array_index(readings, struct tl_clock_reading, 0),
                                .final_cpu_ns = final->is_own ? final->cpu_ns : INT64_MAX,
                                .running_share = 1,
                                .free_share = 1};

    for (guint i = 1; i < readings->len; i++) {
        struct tl_clock_reading reading = g_array_index(readings, struct tl_clock_reading, i);

        estimate_window(&estimate, reading, reading.at_ns == thread->base.end_ns);
    }
    estimate_window(&estimate,
                    (struct tl_clock_reading){.at_ns = thread->base.end_ns,
                                              .cpu_ns = estimate.last.cpu_ns,
                                              .queued_ns = TL_UNMEASURED},
                    true);
}
