/*
 * Folds the system's code out of every stack. It is the last step, so that locks, roles and blame
 * are the same with it as without.
 */
#include "naming.h"

static bool is_own(const struct tl_frame *frame)
{
    return !frame->system && !tl_frame_is_stand_in(frame) && !tl_frame_is_runtime(frame);
}

/* A call into the system keeps the function that was called. What starts a thread goes. */
static const struct tl_stack *fold(struct tl_builder *builder, const struct tl_stack *stack)
{
    static const struct tl_frame system = {
        .function = "[system code]", .module = "[system code]", .named = true, .system = true};
    g_autofree const struct tl_frame **kept = g_new(const struct tl_frame *, stack->depth + 1);
    uint32_t count = 0;

    if (!stack->depth)
        return stack;
    for (uint32_t i = 0; i < stack->depth; i++) {
        if (is_own(stack->frames[i]) || (i + 1 < stack->depth && is_own(stack->frames[i + 1])))
            kept[count++] = stack->frames[i];
    }
    if (!count)
        kept[count++] = &system;
    if (tl_frame_marks_incomplete(stack->frames[stack->depth - 1]))
        kept[count++] = stack->frames[stack->depth - 1];

    struct tl_stack *folded = tl_stacks_intern(builder, kept, count);

    tl_callers_choose(builder, folded);
    if (!is_own(folded->caller) && folded->caller_depth + 1 < count &&
        is_own(kept[folded->caller_depth + 1]))
        folded->caller = kept[++folded->caller_depth];
    return folded;
}

static void replace(const struct tl_stack *const *folded, const struct tl_stack **stack)
{
    if (*stack)
        *stack = folded[(*stack)->index];
}

void tl_own_code_fold(struct tl_builder *builder)
{
    struct tl_model *model = &builder->model->base;
    guint count = model->stacks->len;

    if (!builder->just_my_code)
        return;

    g_autofree const struct tl_stack **folded = g_new(const struct tl_stack *, count);

    for (guint i = 0; i < count; i++)
        folded[i] = fold(builder, model->stacks->pdata[i]);
    for (guint i = 0; i < builder->model->contexts->len; i++) {
        replace(folded, &tl_builder_context_at(builder, i)->stack);
        replace(folded, &tl_builder_context_at(builder, i)->released_at);
    }
    for (guint i = 0; i < model->threads->len; i++)
        replace(folded, &((struct tl_thread *)model->threads->pdata[i])->created_at);
    for (guint i = 0; i < model->objects->len; i++)
        replace(folded, &((struct tl_object *)model->objects->pdata[i])->made_at);
    for (guint i = 0; i < model->tallies->len; i++)
        replace(folded, &g_array_index(model->tallies, struct tl_tally, i).stack);
    for (guint i = 0; i < model->sums->len; i++)
        replace(folded, &g_array_index(model->sums, struct tl_total, i).stack);
    for (guint i = 0; i < model->transfers->len; i++)
        replace(folded, &g_array_index(model->transfers, struct tl_transfer, i).stack);
    for (guint i = 0; i < model->samples->len; i++)
        replace(folded, &g_array_index(model->samples, struct tl_sample, i).stack);
    for (guint i = 0; i < model->hold_samples->len; i++)
        replace(folded, &TL_ROW(model->hold_samples, struct tl_hold_sample, i).stack);
}
