/*
 * One sweep over all lock waits, selected or not, so that a filter never changes whose fault an
 * instant is. A free lock counts as handed off only after a recorded release, with waiters all
 * along.
 */
#include <threadlane/analyzer/blame.h>

#include <math.h>

#include "analyzer/model/edges.h"
#include "queue.h"

#define MOST_LULLS_TRIED 256

struct lock_state {
    int64_t now_ns;
    uint32_t waiters, selected_waiters;
    struct tl_queue queue;
    uint32_t next_hold;
    bool released;  /* since the present waiting began */
    GArray *active; /* struct tl_blame_share: the holds that cover `now_ns` */
};

struct sweep {
    const struct tl_selection *selection;
    tl_blame_handler *handler;
    void *context;
};

static struct tl_blame_share *share_at(const struct lock_state *state, guint index)
{
    return &g_array_index(state->active, struct tl_blame_share, index);
}

/* Brings the active holds up to `now_ns`, and returns when they next change. */
static int64_t update_holds(const struct tl_object *lock, struct lock_state *state)
{
    int64_t change_ns = INT64_MAX;

    for (; state->next_hold < lock->hold_count; state->next_hold++) {
        struct tl_blame_share share = {.hold = tl_object_hold(lock, state->next_hold)};

        if (share.hold.begin_ns > state->now_ns) {
            change_ns = share.hold.begin_ns;
            break;
        }
        if (share.hold.end_ns >= state->now_ns)
            g_array_append_val(state->active, share);
    }
    for (guint i = state->active->len; i-- > 0;) {
        const struct tl_hold *hold = &share_at(state, i)->hold;

        if (hold->end_ns > state->now_ns) {
            change_ns = MIN(change_ns, hold->end_ns);
            continue;
        }
        state->released |= hold->end_ns == state->now_ns && !hold->unfinished;
        g_array_remove_index_fast(state->active, i);
    }
    return change_ns;
}

/* A single hold is certain, and leaves no room for a run of summed ones that spans it. */
static double weight_of(const struct tl_hold *hold, bool any_exclusive_single)
{
    return any_exclusive_single && hold->count > 1 ? 0 : hold->duty;
}

static void divide(struct tl_blame *blame, struct lock_state *state)
{
    int64_t length_ns = blame->to_ns - blame->from_ns;
    int64_t total_ns = length_ns * blame->waiters, given_ns = 0;
    double weights = 0, passed = 0;
    bool single = false;

    for (guint i = 0; i < state->active->len; i++)
        single |= share_at(state, i)->hold.count == 1 && !share_at(state, i)->hold.shared;
    for (guint i = 0; i < state->active->len; i++)
        weights += weight_of(&share_at(state, i)->hold, single);
    for (guint i = 0; i < state->active->len; i++) {
        struct tl_blame_share *share = share_at(state, i);
        double weight = weight_of(&share->hold, single);

        /* Rounding the running total loses nothing. */
        passed += weight;
        double part = passed / MAX(weights, 1);

        share->wait_ns = (part >= 1 ? total_ns : llround((double)total_ns * part)) - given_ns;
        share->first = share->caused_ns == 0 && weight > 0;
        share->caused_ns += weight * (double)length_ns;
        given_ns += share->wait_ns;
    }
    if (state->active->len || state->released)
        blame->handoff_ns = total_ns - given_ns;
    else
        blame->unattributed_ns = total_ns;
}

/* After a loss, the holds that would explain a stretch may be missing. */
static void doubt_handoff(const struct tl_model *model, struct tl_blame *blame)
{
    for (guint i = 0; i < model->losses->len && blame->handoff_ns; i++) {
        const struct tl_loss *loss = &g_array_index(model->losses, struct tl_loss, i);

        if (loss->begin_ns >= blame->to_ns)
            break;
        if (loss->source == TL_LOSS_WRAPPERS && loss->end_ns > blame->from_ns) {
            blame->unattributed_ns = blame->handoff_ns;
            blame->handoff_ns = 0;
        }
    }
}

static void advance(const struct sweep *sweep, const struct tl_object *lock,
                    struct lock_state *state, int64_t until_ns)
{
    while (state->waiters && state->now_ns < until_ns) {
        int64_t next_ns = update_holds(lock, state);

        next_ns = MIN(next_ns, until_ns);
        struct tl_blame blame = {
            .lock = lock,
            .from_ns = MAX(state->now_ns, sweep->selection->from_ns),
            .to_ns = MIN(next_ns, sweep->selection->to_ns),
            .waiters = state->selected_waiters,
            .shares = (const struct tl_blame_share *)state->active->data,
            .share_count = state->active->len,
            .queue = &state->queue,
        };

        if (blame.waiters && blame.from_ns < blame.to_ns) {
            divide(&blame, state);
            if (!blame.share_count)
                doubt_handoff(sweep->selection->model, &blame);
            sweep->handler(&blame, sweep->context);
        }
        state->now_ns = next_ns;
    }
    state->now_ns = until_ns;
}

/* An instant before the range at which nobody waited for a lock, so nothing earlier matters. */
static int64_t find_lull(const struct tl_selection *selection)
{
    const GPtrArray *threads = selection->model->threads;
    int64_t at_ns = selection->from_ns - 1;

    for (unsigned tries = 0; tries < MOST_LULLS_TRIED && at_ns >= 0; tries++) {
        int64_t earlier_ns = at_ns;

        for (guint i = 0; i < threads->len; i++) {
            const struct tl_thread *thread = threads->pdata[i];
            uint32_t open = tl_thread_skip_waits(thread, tl_thread_find_wait(thread, at_ns - 1),
                                                 TL_LOCK_WAITS, at_ns);

            if (open != TL_NO_WAIT)
                earlier_ns = MIN(earlier_ns, tl_thread_wait(thread, open).begin_ns - 1);
        }
        if (earlier_ns == at_ns)
            return at_ns;
        at_ns = earlier_ns;
    }
    return INT64_MIN;
}

void tl_blame_walk(const struct tl_selection *selection, tl_blame_handler *handler, void *context)
{
    const struct tl_model *model = selection->model;
    const struct sweep sweep = {selection, handler, context};
    g_autofree struct lock_state *states = g_new0(struct lock_state, model->objects->len + 1);
    g_autoptr(tl_edges) edges = tl_edges_create(model, TL_LOCK_WAITS, find_lull(selection));
    int unended = 0; /* waits that began by the end of the range */

    for (struct tl_edge edge;
         tl_edges_next(edges, &edge) && (unended || edge.time_ns <= selection->to_ns);) {
        struct tl_wait wait = tl_thread_wait(model->threads->pdata[edge.thread], edge.wait);

        if (!wait.object)
            continue;
        struct lock_state *state = &states[wait.object->index];
        int change = edge.is_end ? -1 : 1;

        unended += wait.begin_ns <= selection->to_ns ? change : 0;
        if (!state->active)
            state->active = g_array_new(false, false, sizeof(struct tl_blame_share));
        advance(&sweep, wait.object, state, edge.time_ns);
        state->waiters += change;
        (edge.is_end ? tl_queue_leave : tl_queue_join)(&state->queue,
                                                       model->threads->pdata[edge.thread]);
        state->released &= state->waiters > 0;
        if (selection->has_thread[edge.thread] &&
            tl_selection_admits(selection, wait.object, wait.stack))
            state->selected_waiters += change;
    }
    for (guint i = 0; i < model->objects->len; i++) {
        g_clear_pointer(&states[i].active, g_array_unref);
        tl_queue_clear(&states[i].queue);
    }
}
