/*
 * A file lock belongs to a process or an open file, not to the thread that took it. It can end out
 * of that thread's sight, with the process, or outlive it. So a hold with no recorded release
 * counts only where the waits around it bear it out.
 */
#include "analyzer/model/edges.h"
#include "links.h"

/* A thread that ends this close to the end of the recording may have been stopped with it. */
#define ENDING_NS 50000000

/* A wait that ended with the lock. */
struct acquisition {
    int64_t time_ns;
    const struct tl_stored_thread *thread;
    bool shared;
};

static const struct acquisition *next_rival(const GArray *acquisitions,
                                            const struct tl_stored_hold *hold,
                                            const struct tl_context *context)
{
    const struct acquisition *all = (const void *)acquisitions->data;
    uint32_t index;

    TL_BISECT(index, acquisitions->len, all[index].time_ns > hold->begin_ns);
    for (; index < acquisitions->len; index++) {
        if (all[index].thread != context->thread &&
            !(all[index].shared && context->key.flags & TL_HOLD_SHARED))
            return &all[index];
    }
    return NULL;
}

/* Whether an unfinished hold stays. It is finished if its thread's end let a waiter in. */
static bool settle(struct tl_builder *builder, const GArray *acquisitions,
                   struct tl_stored_hold *hold)
{
    const struct tl_context *context = tl_builder_context_at(builder, hold->context);
    const struct acquisition *rival = next_rival(acquisitions, hold, context);
    struct tl_context_key key = context->key;

    if (!rival)
        return context->thread->base.end_ns + ENDING_NS > builder->model->base.duration_ns;
    /* The hold has to explain most of the time until then. */
    if (ABS(rival->time_ns - hold->end_ns) >= MIN(rival->time_ns, hold->end_ns) - hold->begin_ns)
        return false;
    key.flags &= ~TL_HOLD_UNFINISHED;
    hold->context = tl_builder_context(builder, key)->index;
    return true;
}

static void settle_holds(struct tl_builder *builder, struct tl_stored_object *lock,
                         const GArray *acquisitions)
{
    guint kept = 0;

    for (guint i = 0; i < lock->holds->len; i++) {
        struct tl_stored_hold hold = *tl_stored_hold_at(lock, i);

        if (!(tl_builder_context_at(builder, hold.context)->key.flags & TL_HOLD_UNFINISHED) ||
            settle(builder, acquisitions, &hold))
            *tl_stored_hold_at(lock, kept++) = hold;
    }
    tl_rows_resize(lock->holds, kept);
}

static void gather_acquisitions(const struct tl_builder *builder, GHashTable *by_lock)
{
    const struct tl_model *model = &builder->model->base;
    g_autoptr(tl_edges) edges = tl_edges_create(model, TL_LOCK_WAITS, INT64_MIN);

    for (struct tl_edge edge; tl_edges_next(edges, &edge);) {
        const struct tl_stored_thread *thread = model->threads->pdata[edge.thread];
        const struct tl_context *context =
            tl_builder_context_at(builder, tl_stored_wait_at(thread, edge.wait)->context);
        GArray *acquisitions = g_hash_table_lookup(by_lock, context->object);
        struct acquisition taken = {edge.time_ns, thread, context->key.kind == TL_WAIT_SHARED_LOCK};

        if (acquisitions && edge.is_end && context->key.flags == TL_OUTCOME_DONE)
            g_array_append_val(acquisitions, taken);
    }
}

void tl_file_locks_settle(struct tl_builder *builder)
{
    const GPtrArray *objects = builder->model->base.objects;
    g_autoptr(GHashTable) by_lock =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);

    for (guint i = 0; i < objects->len; i++) {
        struct tl_stored_object *object = objects->pdata[i];

        if (object->base.kind == TL_OBJECT_FILE_LOCK && object->holds)
            g_hash_table_insert(by_lock, object,
                                g_array_new(false, false, sizeof(struct acquisition)));
    }
    if (g_hash_table_size(by_lock))
        gather_acquisitions(builder, by_lock);
    for (guint i = 0; i < objects->len; i++) {
        const GArray *acquisitions = g_hash_table_lookup(by_lock, objects->pdata[i]);

        if (acquisitions)
            settle_holds(builder, objects->pdata[i], acquisitions);
    }
}
