/*
 * Gives samples the frames of their thread's language. perf copies only the native stack, so a
 * runtime tells separately, and a moment earlier or later, where the thread was: its position.
 */
#include "settle.h"

#include "analyzer/model/bisect.h"

/* The recorder handles a sample within 10 ms, unless it has to queue for a core. */
#define MOST_DISTANCE_NS 25000000

/* Being made to give up an interpreter's lock leaves a thread in the middle of its work. */
static bool interrupts_work(const struct tl_builder *builder, const struct tl_stored_wait *wait)
{
    const struct tl_context *context = tl_builder_context_at(builder, wait->context);

    return context->key.kind != TL_WAIT_MEMORY &&
           !(context->object && context->object->base.kind == TL_OBJECT_INTERPRETER_LOCK);
}

static bool is_one_stretch_of_work(const struct tl_builder *builder,
                                   const struct tl_stored_thread *thread, int64_t from_ns,
                                   int64_t to_ns)
{
    uint32_t index;

    TL_BISECT(index, thread->waits->len, tl_stored_wait_at(thread, index)->end_ns > from_ns);
    for (; index < thread->waits->len && tl_stored_wait_at(thread, index)->begin_ns < to_ns;
         index++) {
        if (interrupts_work(builder, tl_stored_wait_at(thread, index)))
            return false;
    }
    return to_ns - from_ns <= MOST_DISTANCE_NS;
}

/* `next` is the first position that does not come before the sample. NULL if none fits. */
static const struct tl_stack *choose(const struct tl_builder *builder, const GArray *positions,
                                     guint next, const struct tl_sample *sample)
{
    const struct tl_sample *best = NULL;

    for (guint i = next ? next - 1 : 0; i <= next && i < positions->len; i++) {
        const struct tl_sample *position = &g_array_index(positions, struct tl_sample, i);

        if (position->thread == sample->thread && position->stack->depth &&
            (!best ||
             ABS(position->time_ns - sample->time_ns) < ABS(best->time_ns - sample->time_ns)) &&
            is_one_stretch_of_work(builder, (const struct tl_stored_thread *)sample->thread,
                                   MIN(position->time_ns, sample->time_ns),
                                   MAX(position->time_ns, sample->time_ns)))
            best = position;
    }
    return best ? best->stack : NULL;
}

/* Where the language's frames go. Without symbols, that is the engine's first frame. */
static uint32_t find_cut(const struct tl_stack *stack)
{
    uint32_t first_of_engine = stack->depth;

    for (uint32_t depth = 0; depth < stack->depth; depth++) {
        if (tl_frame_runs_language(stack->frames[depth]))
            return depth;
        if (tl_frame_is_engine(stack->frames[depth]))
            first_of_engine = MIN(first_of_engine, depth);
    }
    return first_of_engine;
}

/* What native code the language had called, and then the language's frames. */
static const struct tl_stack *splice(struct tl_builder *builder, const struct tl_stack *native,
                                     const struct tl_stack *language)
{
    uint32_t cut = find_cut(native), depth = 0, first = 0;
    g_autofree const struct tl_frame **frames =
        g_new(const struct tl_frame *, cut + language->depth);

    if (cut == native->depth)
        return native;
    for (uint32_t i = 0; i < cut; i++) {
        if (!tl_frame_is_engine(native->frames[i]))
            frames[depth++] = native->frames[i];
    }
    while (first < language->depth && !language->frames[first]->language)
        first++;
    for (uint32_t i = first; i < language->depth; i++)
        frames[depth++] = language->frames[i];
    return tl_stacks_intern(builder, frames, depth);
}

/* A thread also runs inside a wait, as in the kernel's part of a call. NULL unless it was in one.
 */
static const struct tl_stack *stack_of_wait(const struct tl_builder *builder,
                                            const struct tl_sample *sample)
{
    const struct tl_stored_thread *thread = (const struct tl_stored_thread *)sample->thread;
    uint32_t index;

    TL_BISECT(index, thread->waits->len,
              tl_stored_wait_at(thread, index)->end_ns > sample->time_ns);
    if (index == thread->waits->len || tl_stored_wait_at(thread, index)->begin_ns > sample->time_ns)
        return NULL;

    const struct tl_stack *stack =
        tl_builder_context_at(builder, tl_stored_wait_at(thread, index)->context)->stack;

    return tl_stack_has_language(stack) ? stack : NULL;
}

void tl_positions_apply(struct tl_builder *builder, const GArray *positions)
{
    GArray *samples = builder->model->base.samples;

    for (guint i = 0, next = 0; i < samples->len; i++) {
        struct tl_sample *sample = &g_array_index(samples, struct tl_sample, i);

        while (next < positions->len &&
               tl_samples_compare(&g_array_index(positions, struct tl_sample, next), sample) < 0)
            next++;

        const struct tl_stack *language =
            stack_of_wait(builder, sample) ?: choose(builder, positions, next, sample);

        if (language)
            sample->stack = splice(builder, sample->stack, language);
    }
}
