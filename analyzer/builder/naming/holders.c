/*
 * Gives each hold one stack, whose caller is where the lock was taken. Taking a free lock records
 * only the innermost address, so the rest of the stack comes from the release.
 */
#include "naming.h"

static const struct tl_frame *frame_above_caller(const struct tl_stack *stack)
{
    uint32_t depth = tl_stack_address_end(stack, stack->caller_depth);

    return depth < stack->depth ? stack->frames[depth] : NULL;
}

static void note_taker(GHashTable *takers, const void *key, const struct tl_stack *stack)
{
    void *known;

    if (!g_hash_table_lookup_extended(takers, key, NULL, &known))
        g_hash_table_insert(takers, (void *)key, (void *)stack);
    else if (known && ((const struct tl_stack *)known)->caller != stack->caller)
        g_hash_table_insert(takers, (void *)key, NULL);
}

static const struct tl_stack *splice(struct tl_builder *builder, const struct tl_stack *inner,
                                     uint32_t inner_end, const struct tl_stack *outer,
                                     uint32_t outer_start)
{
    uint32_t depth = inner_end + outer->depth - outer_start;
    g_autofree const struct tl_frame **frames = g_new(const struct tl_frame *, depth);

    for (uint32_t i = 0; i < depth; i++)
        frames[i] = i < inner_end ? inner->frames[i] : outer->frames[outer_start + i - inner_end];
    struct tl_stack *stack = tl_stacks_intern(builder, frames, depth);

    tl_callers_choose(builder, stack);
    return stack;
}

/* The caller of `taken` with the outer frames of `released`, if that passes through it. */
static const struct tl_stack *join_at_caller(struct tl_builder *builder,
                                             const struct tl_stack *taken,
                                             const struct tl_stack *released)
{
    for (uint32_t depth = 0; depth < released->depth; depth++) {
        if (released->frames[depth]->function == taken->caller->function)
            return splice(builder, taken, taken->caller_depth + 1, released, depth + 1);
    }
    return taken;
}

/* By frame: a wait in the function that it calls, or NULL where that waits in several places. */
static GHashTable *find_callees(const struct tl_builder *builder)
{
    GHashTable *callees = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < builder->model->contexts->len; i++) {
        const struct tl_context *context = tl_builder_context_at(builder, i);
        const struct tl_frame *above =
            context->stack->depth ? frame_above_caller(context->stack) : NULL;

        if (above && context->key.kind != TL_WAIT_OTHER &&
            !tl_frame_is_runtime(context->stack->caller))
            note_taker(callees, above, context->stack);
    }
    return callees;
}

/* A release that was a tail call seems to come from the line that called the holder. */
static const struct tl_stack *restore_tail_caller(struct tl_builder *builder,
                                                  const struct tl_stack *released,
                                                  const struct tl_stack *inside)
{
    return splice(builder, inside, tl_stack_address_end(inside, inside->caller_depth), released,
                  released->caller_depth);
}

static const struct tl_stack *holder_stack(struct tl_builder *builder,
                                           const struct tl_context *context, GHashTable *takers,
                                           GHashTable *callees)
{
    const struct tl_stack *taken = context->stack, *released = context->released_at;

    if (!released->depth || (taken->depth && context->key.flags & TL_HOLD_WHOLE_STACK))
        return taken;
    if (taken->depth && taken->caller_depth < tl_stack_address_end(taken, 0))
        return join_at_caller(builder, taken, released);
    /* It went through a wrapper. The releasing code may be known to take this lock in one place. */
    const struct tl_stack *tail_caller = g_hash_table_lookup(takers, released->caller);
    const struct tl_stack *taker = g_hash_table_lookup(takers, released->caller->function);

    if (tail_caller)
        return restore_tail_caller(builder, released, tail_caller);
    if (taker && taker->caller->line <= released->caller->line)
        return join_at_caller(builder, taker, released);
    /* A holder that never waited for the lock may have waited for something else. */
    tail_caller = taken->depth ? NULL : g_hash_table_lookup(callees, released->caller);
    return tail_caller ? restore_tail_caller(builder, released, tail_caller) : released;
}

static bool is_about_lock(const struct tl_context *context)
{
    return context->object && tl_wait_kind_state(context->key.kind) == TL_STATE_LOCK;
}

void tl_holders_name(struct tl_builder *builder)
{
    const GPtrArray *contexts = builder->model->contexts;
    /*
     * For each family, the stack that takes it, or NULL where several places do. A stack is filed
     * under its calling function and under the frame above that.
     */
    g_autoptr(GHashTable) by_family =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    g_autoptr(GHashTable) callees = find_callees(builder);

    for (guint i = 0; i < contexts->len; i++) {
        const struct tl_context *context = contexts->pdata[i];

        if (!is_about_lock(context))
            continue;
        GHashTable *takers = g_hash_table_lookup(by_family, context->object->base.family);

        if (!takers) {
            takers = g_hash_table_new(NULL, NULL);
            g_hash_table_insert(by_family, (void *)context->object->base.family, takers);
        }
        if (context->stack->depth) {
            note_taker(takers, context->stack->caller->function, context->stack);
            note_taker(takers, frame_above_caller(context->stack), context->stack);
        }
    }
    for (guint i = 0; i < contexts->len; i++) {
        struct tl_context *context = contexts->pdata[i];

        if (is_about_lock(context))
            context->stack =
                holder_stack(builder, context,
                             g_hash_table_lookup(by_family, context->object->base.family), callees);
    }
}
