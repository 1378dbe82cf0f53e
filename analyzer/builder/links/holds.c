/*
 * Orders each lock's holds. One that was taken while nobody waited has no recorded beginning; it
 * counts from when somebody did.
 */
#include "analyzer/model/edges.h"
#include "links.h"

/* How far a search looks past a thread's own holds and past overlapping ones. */
#define HOLDS_SEARCHED 16

static int compare_releases(const void *a, const void *b)
{
    return TL_COMPARE(((const struct tl_stored_hold *)a)->end_ns,
                      ((const struct tl_stored_hold *)b)->end_ns);
}

static int compare_beginnings(const void *a, const void *b)
{
    return TL_COMPARE(((const struct tl_stored_hold *)a)->begin_ns,
                      ((const struct tl_stored_hold *)b)->begin_ns);
}

static const struct tl_context *context_of(const struct tl_stored_object *object,
                                           const struct tl_stored_hold *hold)
{
    return tl_context_at(object->contexts, hold->context);
}

/* The recorder states a hold in progress each time that it looks. Only the last word counts. */
static void drop_restated(struct tl_stored_object *object)
{
    g_autoptr(GHashTable) open_by_thread = NULL;
    guint kept = 0;

    for (guint i = 0; i < object->holds->len; i++) {
        struct tl_stored_hold *hold = tl_stored_hold_at(object, i);
        const struct tl_context *context = context_of(object, hold);
        struct tl_stored_hold *open =
            open_by_thread ? g_hash_table_lookup(open_by_thread, context->thread) : NULL;

        if (open && (context->key.flags & TL_HOLD_TAKEN_EARLY || hold->begin_ns <= open->end_ns))
            open->count = 0;
        if (context->key.flags & TL_HOLD_UNFINISHED) {
            open_by_thread = open_by_thread ? open_by_thread : g_hash_table_new(NULL, NULL);
            g_hash_table_insert(open_by_thread, context->thread, hold);
        } else if (open) {
            g_hash_table_remove(open_by_thread, context->thread);
        }
    }
    for (guint i = 0; i < object->holds->len; i++) {
        const struct tl_stored_hold *hold = tl_stored_hold_at(object, i);

        if (hold->count && context_of(object, hold)->thread)
            *tl_stored_hold_at(object, kept++) = *hold;
    }
    tl_rows_resize(object->holds, kept);
}

void tl_holds_order_by_release(struct tl_builder *builder)
{
    GPtrArray *objects = builder->model->base.objects;

    for (guint i = 0; i < objects->len; i++) {
        struct tl_stored_object *object = objects->pdata[i];

        if (!object->holds)
            continue;
        for (guint j = 0; j < object->holds->len; j++) {
            struct tl_stored_hold *hold = tl_stored_hold_at(object, j);

            hold->end_ns = tl_builder_clamped(builder, hold->end_ns);
            hold->begin_ns = MIN(tl_builder_clamped(builder, hold->begin_ns), hold->end_ns);
        }
        tl_rows_sort(object->holds, compare_releases);
        drop_restated(object);
    }
}

const struct tl_stored_hold *tl_holds_last_awaited(const struct tl_stored_object *lock,
                                                   const struct tl_stored_thread *waiter,
                                                   const struct tl_stored_wait *wait)
{
    uint32_t count = TL_LENGTH(lock->holds), after;
    const struct tl_stored_hold *last = NULL;

    TL_BISECT_NEAR(after, count, lock->draft->hold_hint,
                   tl_stored_hold_at(lock, after)->end_ns > wait->end_ns);
    for (uint32_t i = after; i-- > 0 && after - i <= HOLDS_SEARCHED && !last;) {
        const struct tl_stored_hold *hold = tl_stored_hold_at(lock, i);

        if (hold->end_ns < wait->begin_ns)
            break;
        if (context_of(lock, hold)->thread != waiter)
            last = hold;
    }
    /* A run of summed holds can go on after the wait, and one that is unfinished always does. */
    for (uint32_t i = after; i < count && i - after < HOLDS_SEARCHED && !last; i++) {
        const struct tl_stored_hold *hold = tl_stored_hold_at(lock, i);
        const struct tl_context *context = context_of(lock, hold);
        bool wait_open =
            tl_context_at(lock->contexts, wait->context)->key.flags == TL_OUTCOME_UNFINISHED;

        if (context->thread != waiter && (hold->begin_ns < wait->end_ns ||
                                          (wait_open && context->key.flags & TL_HOLD_UNFINISHED)))
            last = hold;
    }
    return last;
}

struct contention {
    uint32_t waiters;
    uint32_t next_hold;
    int64_t since_ns; /* of the latest stretch with waiters */
    int64_t any_release_ns, exclusive_release_ns;
    const struct tl_stored_thread *last_acquirer;
    int64_t acquired_ns;
};

static void pass_holds(struct tl_stored_object *lock, struct contention *state, int64_t until_ns)
{
    for (; state->next_hold < TL_LENGTH(lock->holds); state->next_hold++) {
        struct tl_stored_hold *hold = tl_stored_hold_at(lock, state->next_hold);
        const struct tl_context *context = context_of(lock, hold);
        bool shared = context->key.flags & TL_HOLD_SHARED;
        bool unfinished = context->key.flags & TL_HOLD_UNFINISHED;

        if (hold->end_ns > until_ns)
            break;
        if (context->key.flags & TL_HOLD_TAKEN_EARLY && (state->waiters || unfinished)) {
            int64_t begin_ns =
                MAX(state->since_ns, shared ? state->exclusive_release_ns : state->any_release_ns);

            if (context->thread == state->last_acquirer)
                begin_ns = MAX(begin_ns, state->acquired_ns);
            hold->begin_ns = MIN(begin_ns, hold->end_ns);
        }
        state->any_release_ns = hold->end_ns;
        if (!shared)
            state->exclusive_release_ns = hold->end_ns;
    }
}

/* Some tracers stamp a release after the real one, when the next thread already has the lock. */
static void trim_overlaps(struct tl_stored_object *lock)
{
    for (guint i = 1; i < lock->holds->len; i++) {
        struct tl_stored_hold *earlier = tl_stored_hold_at(lock, i - 1), *later = earlier + 1;
        const struct tl_context *a = context_of(lock, earlier), *b = context_of(lock, later);

        if (earlier->end_ns > later->begin_ns && later->end_ns > later->begin_ns &&
            earlier->count == 1 && later->count == 1 && a->thread != b->thread &&
            !((a->key.flags | b->key.flags) & (TL_HOLD_SHARED | TL_HOLD_UNFINISHED)))
            earlier->end_ns = later->begin_ns;
    }
}

void tl_holds_find_beginnings(struct tl_builder *builder)
{
    struct tl_model *model = &builder->model->base;
    g_autofree struct contention *states = g_new0(struct contention, model->objects->len + 1);
    g_autoptr(tl_edges) edges = tl_edges_create(model, TL_LOCK_WAITS, INT64_MIN);

    for (guint i = 0; i < model->objects->len; i++)
        states[i].since_ns = model->duration_ns;
    for (struct tl_edge edge; tl_edges_next(edges, &edge);) {
        const struct tl_stored_thread *thread = model->threads->pdata[edge.thread];
        const struct tl_context *context =
            tl_builder_context_at(builder, tl_stored_wait_at(thread, edge.wait)->context);

        if (!context->object)
            continue;
        struct contention *state = &states[context->object->base.index];

        pass_holds(context->object, state, edge.time_ns);
        if (!edge.is_end && state->waiters++ == 0)
            state->since_ns = edge.time_ns;
        state->waiters -= edge.is_end;
        if (edge.is_end && context->key.flags == TL_OUTCOME_DONE) {
            state->last_acquirer = thread;
            state->acquired_ns = edge.time_ns;
        }
    }
    for (guint i = 0; i < model->objects->len; i++) {
        struct tl_stored_object *object = model->objects->pdata[i];

        if (!object->holds)
            continue;
        pass_holds(object, &states[i], INT64_MAX);
        tl_rows_sort(object->holds, compare_beginnings);
        trim_overlaps(object);
    }
}
