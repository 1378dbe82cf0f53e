/*
 * A bare futex may be a lock or a signal. The names in its waiters' stacks tell which. In stripped
 * code the word does: the usual three-state mutex always sleeps on the value 2.
 */
#include "conventions.h"
#include "locks.h"

#define CONTENDED_WORD 2

enum vote {
    VOTE_LOCK = 1,
    VOTE_SIGNAL = 2,
    VOTE_CONTENDED_WORD = 4,
    VOTE_OTHER_WORD = 8
};

static unsigned stack_vote(const struct tl_stack *stack)
{
    enum tl_sleep_meaning meaning = tl_conventions_read(stack).meaning;

    return meaning == TL_SLEEP_UNTOLD ? 0 : meaning == TL_SLEEP_LOCK ? VOTE_LOCK : VOTE_SIGNAL;
}

static bool is_lock(unsigned votes)
{
    unsigned by_name = votes & (VOTE_LOCK | VOTE_SIGNAL);

    /* A condition wait takes its mutex again from within, which names the wrong thing. */
    if (votes == (VOTE_LOCK | VOTE_SIGNAL | VOTE_CONTENDED_WORD))
        return true;
    return by_name ? by_name == VOTE_LOCK : votes == VOTE_CONTENDED_WORD;
}

static void vote_by_word(const struct tl_builder *builder, uint8_t *votes)
{
    GPtrArray *threads = builder->model->base.threads;

    for (guint i = 0; i < threads->len; i++) {
        const struct tl_stored_thread *thread = threads->pdata[i];

        for (guint j = 0; j < thread->waits->len; j++) {
            const struct tl_stored_wait *wait = tl_stored_wait_at(thread, j);
            const struct tl_context *context = tl_builder_context_at(builder, wait->context);

            if (context->key.kind == TL_WAIT_FUTEX && context->object)
                votes[context->object->base.index] |=
                    wait->value == CONTENDED_WORD ? VOTE_CONTENDED_WORD : VOTE_OTHER_WORD;
        }
    }
}

/* Whoever wakes the waiters of a lock has just released it. */
static void turn_wakes_into_holds(struct tl_builder *builder, struct tl_stored_object *object)
{
    g_autoptr(tl_rows) wakes = g_steal_pointer(&object->draft->wakes);

    if (!object->holds)
        object->holds = tl_rows_create(sizeof(struct tl_stored_hold));
    for (guint i = 0; i < TL_LENGTH(wakes); i++) {
        const struct tl_stored_wake *wake = &TL_ROW(wakes, struct tl_stored_wake, i);
        struct tl_context_key key = tl_builder_context_at(builder, wake->context)->key;

        key.released_at = key.stack;
        key.stack = 0;
        key.kind = TL_WAIT_LOCK;
        key.flags = TL_HOLD_TAKEN_EARLY;
        struct tl_stored_hold hold = {wake->at_ns, wake->at_ns,
                                      tl_builder_context(builder, key)->index, 1, 1};

        tl_rows_append(object->holds, &hold, 1);
    }
}

void tl_futexes_classify(struct tl_builder *builder)
{
    GPtrArray *objects = builder->model->base.objects, *contexts = builder->model->contexts;
    g_autofree uint8_t *votes = g_new0(uint8_t, objects->len + 1);

    vote_by_word(builder, votes);
    for (guint i = 0; i < contexts->len; i++) {
        const struct tl_context *context = contexts->pdata[i];

        if (context->key.kind == TL_WAIT_FUTEX && context->object)
            votes[context->object->base.index] |= stack_vote(context->stack);
    }
    for (guint i = 0; i < objects->len; i++) {
        struct tl_stored_object *object = objects->pdata[i];
        enum tl_object_kind kind = object->base.kind;

        object->draft->is_lock |= kind == TL_OBJECT_FUTEX
                                      ? !object->draft->is_parking_place && is_lock(votes[i])
                                      : tl_object_kind_has(kind, TL_TRAIT_LOCK);
        if (kind == TL_OBJECT_FUTEX && object->draft->is_lock)
            turn_wakes_into_holds(builder, object);
    }
    for (guint i = 0; i < contexts->len; i++) {
        struct tl_context *context = contexts->pdata[i];

        if (context->key.kind == TL_WAIT_FUTEX &&
            (context->object ? context->object->draft->is_lock
                             : stack_vote(context->stack) == VOTE_LOCK))
            tl_builder_change_context(builder, context, TL_WAIT_LOCK);
    }
}
