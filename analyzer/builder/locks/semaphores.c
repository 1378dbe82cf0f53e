/*
 * The tracer follows a semaphore both as a signal and as a mutex, until it does what no mutex can.
 * One that never did is a lock if threads were seen to take turns at it. One that a thread merely
 * keeps for as long as it works, so that another can await the end, stays a signal.
 */
#include "locks.h"

/* How a thread used a semaphore. */
struct use {
    uint64_t acquisitions;
    bool waited;
};

static bool is_semaphore(const struct tl_object *object)
{
    return object && object->kind == TL_OBJECT_SEMAPHORE;
}

static struct use *use_of(GHashTable *uses, const struct tl_thread *thread,
                          const struct tl_object *semaphore)
{
    void *key = GSIZE_TO_POINTER((gsize)thread->index << 32 | semaphore->index);
    struct use *use = g_hash_table_lookup(uses, key);

    if (!use) {
        use = g_new0(struct use, 1);
        g_hash_table_insert(uses, key, use);
    }
    return use;
}

static void gather_uses(const struct tl_builder *builder, GHashTable *uses)
{
    const struct tl_model *model = &builder->model->base;

    for (guint i = 0; i < model->tallies->len; i++) {
        const struct tl_tally *tally = &g_array_index(model->tallies, struct tl_tally, i);

        if (is_semaphore(tally->object))
            use_of(uses, tally->thread, tally->object)->acquisitions += tally->count;
    }
    for (guint i = 0; i < model->threads->len && g_hash_table_size(uses); i++) {
        const struct tl_stored_thread *thread = model->threads->pdata[i];

        for (guint j = 0; j < thread->waits->len; j++) {
            const struct tl_context *context =
                tl_builder_context_at(builder, tl_stored_wait_at(thread, j)->context);

            if (context->key.kind == TL_WAIT_SEMAPHORE && context->key.flags == TL_OUTCOME_DONE &&
                context->object && context->object->holds)
                use_of(uses, &thread->base, &context->object->base)->waited = true;
        }
    }
}

static bool is_mutex(const struct tl_stored_object *semaphore, GHashTable *uses)
{
    const struct tl_rows *wakes = semaphore->draft->wakes;

    for (guint i = 0; i < TL_LENGTH(wakes); i++) {
        if (TL_ROW(wakes, struct tl_stored_wake, i).left == 0)
            return false;
    }
    for (guint i = 0; i < TL_LENGTH(semaphore->holds); i++) {
        const struct tl_context *hold =
            tl_context_at(semaphore->contexts, tl_stored_hold_at(semaphore, i)->context);
        const struct use *use =
            hold->thread ? use_of(uses, &hold->thread->base, &semaphore->base) : NULL;

        if (use &&
            (use->acquisitions > 1 || (use->waited && !(hold->key.flags & TL_HOLD_UNFINISHED))))
            return true;
    }
    return false;
}

static void drop_acquisitions_of_signals(GArray *tallies)
{
    guint kept = 0;

    for (guint i = 0; i < tallies->len; i++) {
        struct tl_tally tally = g_array_index(tallies, struct tl_tally, i);

        if (!is_semaphore(tally.object) ||
            ((const struct tl_stored_object *)tally.object)->draft->is_lock)
            g_array_index(tallies, struct tl_tally, kept++) = tally;
    }
    g_array_set_size(tallies, kept);
}

/* Python's Condition makes a semaphore for each wait. */
static bool is_condition(const struct tl_stored_object *semaphore)
{
    const struct tl_stack *made_at = semaphore->base.made_at;

    return made_at->depth && made_at->frames[0]->language && made_at->frames[0]->runtime &&
           strcmp(made_at->frames[0]->function, "Condition.wait") == 0;
}

void tl_semaphores_classify(struct tl_builder *builder)
{
    struct tl_model *model = &builder->model->base;
    g_autoptr(GHashTable) uses = g_hash_table_new_full(NULL, NULL, NULL, g_free);

    gather_uses(builder, uses);
    for (guint i = 0; i < model->objects->len; i++) {
        struct tl_stored_object *object = model->objects->pdata[i];

        if (!is_semaphore(&object->base))
            continue;
        object->draft->is_lock = !is_condition(object) && is_mutex(object, uses);
        g_clear_pointer(object->draft->is_lock ? &object->draft->wakes : &object->holds,
                        tl_rows_destroy);
    }
    for (guint i = 0; i < builder->model->contexts->len; i++) {
        struct tl_context *context = tl_builder_context_at(builder, i);

        if (!context->object || !is_semaphore(&context->object->base))
            continue;
        if (context->object->draft->is_lock && context->key.kind == TL_WAIT_SEMAPHORE)
            tl_builder_change_context(builder, context, TL_WAIT_LOCK);
        else if (!context->object->draft->is_lock && context->key.kind == TL_WAIT_LOCK)
            tl_builder_change_context(builder, context, TL_WAIT_OTHER);
        else if (is_condition(context->object) && context->key.kind == TL_WAIT_SEMAPHORE)
            tl_builder_change_context(builder, context, TL_WAIT_CONDITION);
    }
    drop_acquisitions_of_signals(model->tallies);
    for (guint i = 0; i < model->objects->len; i++) {
        struct tl_stored_object *object = model->objects->pdata[i];

        if (is_semaphore(&object->base) && is_condition(object))
            object->base.kind = TL_OBJECT_CONDITION;
    }
}
