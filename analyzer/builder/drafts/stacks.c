/* Interns frames and stacks. */
#include "drafts.h"

#include <string.h>

static guint hash_frame(const void *pointer)
{
    const struct tl_frame *frame = pointer;

    return (g_str_hash(frame->function) * 31 + frame->line) * 31 + (guint)frame->offset;
}

static gboolean equal_frames(const void *left, const void *right)
{
    const struct tl_frame *a = left, *b = right;

    return a->offset == b->offset && a->line == b->line && a->inlined == b->inlined &&
           strcmp(a->function, b->function) == 0 && strcmp(a->module, b->module) == 0 &&
           g_strcmp0(a->file, b->file) == 0 && g_strcmp0(a->build_id, b->build_id) == 0;
}

static const struct tl_frame *intern_frame(struct tl_builder *builder, struct tl_frame frame)
{
    GHashTable *frames = builder->model->frames;

    frame.function = frame.function ? frame.function : "?";
    frame.module = frame.module ? frame.module : "?";
    struct tl_frame *known = g_hash_table_lookup(frames, &frame);

    if (known)
        return known;
    frame.function = tl_builder_text(builder, frame.function);
    frame.file = tl_builder_text(builder, frame.file);
    frame.module = tl_builder_text(builder, frame.module);
    frame.build_id = tl_builder_text(builder, frame.build_id);
    /* Mending its text may have made it equal to another. */
    known = g_hash_table_lookup(frames, &frame);
    if (!known) {
        known = g_memdup2(&frame, sizeof frame);
        g_hash_table_add(frames, known);
    }
    return known;
}

static guint hash_stack(const void *pointer)
{
    const struct tl_stack *stack = pointer;
    guint hash = 0;

    for (uint32_t i = 0; i < stack->depth; i++)
        hash = hash * 31 + g_direct_hash(stack->frames[i]);
    return hash;
}

static gboolean equal_stacks(const void *left, const void *right)
{
    const struct tl_stack *a = left, *b = right;

    return a->depth == b->depth &&
           (!a->depth || memcmp(a->frames, b->frames, a->depth * sizeof *a->frames) == 0);
}

struct tl_stack *tl_stacks_intern(struct tl_builder *builder, const struct tl_frame *const *frames,
                                  uint32_t depth)
{
    GPtrArray *stacks = builder->model->base.stacks;
    struct tl_stack wanted = {.depth = depth, .frames = (const struct tl_frame **)frames};
    struct tl_stack *stack = g_hash_table_lookup(builder->stack_set, &wanted);

    if (stack)
        return stack;
    stack = g_malloc(sizeof *stack + depth * sizeof *frames);
    *stack = (struct tl_stack){.index = stacks->len, .depth = depth, .frames = (void *)(stack + 1)};
    for (uint32_t i = 0; i < depth; i++)
        stack->frames[i] = frames[i];
    g_ptr_array_add(stacks, stack);
    g_hash_table_add(builder->stack_set, stack);
    return stack;
}

void tl_stacks_start(struct tl_builder *builder)
{
    builder->model->frames = g_hash_table_new_full(hash_frame, equal_frames, g_free, NULL);
    builder->stack_set = g_hash_table_new(hash_stack, equal_stacks);
    tl_stacks_intern(builder, NULL, 0);
}

void tl_stacks_feed(struct tl_builder *builder, const struct tl_event *event)
{
    g_autofree const struct tl_frame **frames = g_new(const struct tl_frame *, event->stack.depth);

    for (uint32_t i = 0; i < event->stack.depth; i++)
        frames[i] = intern_frame(builder, event->stack.frames[i]);
    if (event->stack.id)
        g_hash_table_insert(builder->stacks_by_id, GUINT_TO_POINTER(event->stack.id),
                            tl_stacks_intern(builder, frames, event->stack.depth));
}

const struct tl_stack *tl_stacks_find(const struct tl_builder *builder, uint32_t id)
{
    const struct tl_stack *stack = g_hash_table_lookup(builder->stacks_by_id, GUINT_TO_POINTER(id));

    return stack ? stack : builder->model->base.stacks->pdata[0];
}

uint32_t tl_stack_address_end(const struct tl_stack *stack, uint32_t depth)
{
    while (depth < stack->depth && stack->frames[depth]->inlined)
        depth++;
    return MIN(depth + 1, stack->depth);
}
