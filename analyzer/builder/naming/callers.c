/*
 * Finds each stack's caller: the innermost frame that is neither runtime nor a mere wrapper. The
 * evidence for a wrapper needs no names, so it works on stripped code too:
 *
 * - It takes locks and never releases one, or the reverse, and the function above does both.
 * - It waits on a condition, and leaves the mutex to the function above.
 * - It serves several unrelated objects for several callers, with no critical section of its own.
 */
#include "naming.h"

#include <string.h>

#define SEVERAL 3
#define MAX_WRAPPER_LAYERS 4

/* The stacks at one end of the critical sections. All members are sets. */
struct side {
    GHashTable *stacks, *functions, *frames;
    GHashTable *witnesses; /* the stacks of locks whose releases were seen too */
    GHashTable *direct;    /* the functions that are innermost in some stack */
    GHashTable *meetings;  /* in some stack, the innermost function that the other side has too */
};

/* Up to SEVERAL different pointers. */
struct few {
    const void *members[SEVERAL];
    unsigned count;
};

struct service {
    struct few origins, callers;
};

static bool has(GHashTable *set, const void *member)
{
    return g_hash_table_contains(set, member);
}

static void add(GHashTable *set, const void *member)
{
    g_hash_table_add(set, (void *)member);
}

/* The depth of the first frame from `depth` on that is neither runtime nor known to be skipped. */
static uint32_t candidate(const struct tl_builder *builder, const struct tl_stack *stack,
                          uint32_t depth)
{
    while (depth < stack->depth &&
           (tl_frame_is_runtime(stack->frames[depth]) ||
            has(builder->skipped_functions, stack->frames[depth]->function)))
        depth++;
    return depth;
}

void tl_callers_choose(const struct tl_builder *builder, struct tl_stack *stack)
{
    uint32_t depth = candidate(builder, stack, 0);

    if (depth == stack->depth) {
        for (depth = 0; depth < stack->depth && tl_frame_is_runtime(stack->frames[depth]);)
            depth++;
    }
    if (depth == stack->depth) {
        for (depth = 0; depth < stack->depth && tl_frame_in_runtime_library(stack->frames[depth]);)
            depth++;
    }
    stack->caller_depth = depth < stack->depth ? depth : 0;
    stack->caller = stack->depth ? stack->frames[stack->caller_depth] : NULL;
}

static bool ends_with(const char *name, const char *ending)
{
    size_t length = strlen(name);

    return length >= strlen(ending) && !g_ascii_strcasecmp(name + length - strlen(ending), ending);
}

static bool is_named_as_allocator(const char *name)
{
    return ends_with(name, "malloc") || ends_with(name, "calloc") || ends_with(name, "zalloc") ||
           ends_with(name, "strdup") ||
           (ends_with(name, "realloc") && !ends_with(name, "prealloc"));
}

/* Stripped code beneath such a function is part of it. */
void tl_callers_pass_allocators(const struct tl_builder *builder, struct tl_stack *stack)
{
    for (uint32_t depth = 0; depth < stack->depth; depth++) {
        const struct tl_frame *frame = stack->frames[depth];
        uint32_t above = candidate(builder, stack, depth + 1);

        if (above < stack->depth && is_named_as_allocator(frame->function)) {
            stack->caller_depth = above;
            stack->caller = stack->frames[above];
        } else if (frame->named && candidate(builder, stack, depth) == depth) {
            return;
        }
    }
}

static void skip_by_glob(struct tl_builder *builder)
{
    GHashTableIter frames;

    g_hash_table_iter_init(&frames, builder->model->frames);
    for (void *frame; builder->skip_frames && g_hash_table_iter_next(&frames, &frame, NULL);) {
        const char *function = ((const struct tl_frame *)frame)->function;

        for (const char *const *glob = builder->skip_frames; *glob; glob++) {
            if (g_pattern_match_simple(*glob, function))
                add(builder->skipped_functions, function);
        }
    }
}

static struct side side_create(void)
{
    return (struct side){g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL),
                         g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL),
                         g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
}

static void side_clear(struct side *side)
{
    g_hash_table_unref(side->stacks);
    g_hash_table_unref(side->functions);
    g_hash_table_unref(side->frames);
    g_hash_table_unref(side->witnesses);
    g_hash_table_unref(side->direct);
    g_hash_table_unref(side->meetings);
}

static void side_add(struct side *side, const struct tl_stack *stack, bool is_witness)
{
    if (is_witness)
        add(side->witnesses, stack);
    if (!g_hash_table_add(side->stacks, (void *)stack))
        return;
    for (uint32_t i = 0; i < stack->depth; i++) {
        add(side->functions, stack->frames[i]->function);
        add(side->frames, stack->frames[i]);
    }
}

/*
 * A futex shows only its slow paths, so a function with a whole critical section can look
 * one-sided. Where a standard library implements the lock, its frames are all the wrappers that
 * there are.
 */
static bool is_library_futex(const struct tl_context *context)
{
    const struct tl_stack *stack = context->stack->depth ? context->stack : context->released_at;

    if (!context->object ||
        !tl_object_kind_has(context->object->base.kind, TL_TRAIT_SLOW_PATHS_ONLY))
        return false;
    if (context->object->base.hidden || tl_stack_has_language(stack))
        return true;
    for (uint32_t depth = 0; depth < stack->depth; depth++) {
        if (!stack->frames[depth]->module ||
            !g_str_has_prefix(stack->frames[depth]->module, "libc.so"))
            return tl_frame_is_runtime(stack->frames[depth]);
    }
    return false;
}

/*
 * A condition wait releases and takes in one call, so it tells nothing about either. A release has
 * a stack only under contention, so all the users of a quiet lock would look one-sided.
 */
static void gather_sides(const struct tl_builder *builder, struct side *taking,
                         struct side *releasing)
{
    const GPtrArray *contexts = builder->model->contexts;
    g_autoptr(GHashTable) conditions = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) released = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < contexts->len; i++) {
        const struct tl_context *context = contexts->pdata[i];

        if (context->key.kind == TL_WAIT_CONDITION)
            add(conditions, context->stack);
        if (context->released_at->depth)
            add(released, context->object);
    }
    for (guint i = 0; i < contexts->len; i++) {
        const struct tl_context *context = contexts->pdata[i];

        if (tl_wait_kind_state(context->key.kind) != TL_STATE_LOCK || is_library_futex(context))
            continue;
        if (!has(conditions, context->stack))
            side_add(taking, context->stack, has(released, context->object));
        if (!has(conditions, context->released_at))
            side_add(releasing, context->released_at, true);
    }
}

static uint32_t meeting_depth(const struct tl_builder *builder, const struct tl_stack *stack,
                              const struct side *other)
{
    uint32_t depth = candidate(builder, stack, 0);

    while (depth < stack->depth && !has(other->functions, stack->frames[depth]->function))
        depth = candidate(builder, stack, depth + 1);
    return depth;
}

static void find_meetings(const struct tl_builder *builder, struct side *side,
                          const struct side *other)
{
    GHashTableIter stacks;

    g_hash_table_iter_init(&stacks, side->stacks);
    for (void *pointer; g_hash_table_iter_next(&stacks, &pointer, NULL);) {
        const struct tl_stack *stack = pointer;
        uint32_t depth = meeting_depth(builder, stack, other);
        uint32_t innermost = candidate(builder, stack, 0);

        if (innermost < stack->depth)
            add(side->direct, stack->frames[innermost]->function);
        if (depth < stack->depth)
            add(side->meetings, stack->frames[depth]->function);
    }
}

/* Adds the functions below each meeting to `wrappers`, and those that own a section to `owners`. */
static void judge_side(const struct tl_builder *builder, const struct side *side,
                       const struct side *other, GHashTable *wrappers, GHashTable *owners)
{
    GHashTableIter stacks;

    g_hash_table_iter_init(&stacks, side->witnesses);
    for (void *pointer; g_hash_table_iter_next(&stacks, &pointer, NULL);) {
        const struct tl_stack *stack = pointer;
        uint32_t owner = meeting_depth(builder, stack, other);

        if (owner == stack->depth || !has(other->meetings, stack->frames[owner]->function))
            continue;
        /*
         * Where both sides pass through the very same call, the function called holds the whole
         * section. It is missing from the releasing stack because the release was its tail call.
         */
        if (owners && owner > candidate(builder, stack, 0) &&
            has(other->frames, stack->frames[owner]))
            owner--;
        if (owners)
            add(owners, stack->frames[owner]->function);
        /* One that takes locks by itself has no wrapper: a pool's loop, say, above its tasks. */
        if (owners && has(side->direct, stack->frames[owner]->function))
            continue;
        for (uint32_t depth = 0; depth < owner; depth++)
            add(wrappers, stack->frames[depth]->function);
    }
}

static void skip_condition_helpers(struct tl_builder *builder, const struct side *taking,
                                   const struct side *releasing)
{
    const GPtrArray *contexts = builder->model->contexts;
    g_autoptr(GHashTable) lockers = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < contexts->len; i++) {
        const struct tl_stack *stack = tl_builder_context_at(builder, i)->stack;
        uint32_t depth = has(taking->stacks, stack) ? candidate(builder, stack, 0) : stack->depth;

        if (depth < stack->depth)
            add(lockers, stack->frames[depth]->function);
    }
    for (guint i = 0; i < contexts->len; i++) {
        const struct tl_context *context = contexts->pdata[i];
        const struct tl_stack *stack = context->stack;

        if (context->key.kind != TL_WAIT_CONDITION)
            continue;
        uint32_t depth = candidate(builder, stack, 0);
        uint32_t above = depth < stack->depth ? candidate(builder, stack, depth + 1) : depth;

        if (above < stack->depth && has(lockers, stack->frames[above]->function) &&
            !has(taking->functions, stack->frames[depth]->function) &&
            !has(releasing->functions, stack->frames[depth]->function))
            add(builder->skipped_functions, stack->frames[depth]->function);
    }
}

static void skip_one_sided(struct tl_builder *builder, GHashTable *owners)
{
    struct side taking = side_create(), releasing = side_create();
    g_autoptr(GHashTable) wrappers = g_hash_table_new(NULL, NULL);
    GHashTableIter functions;

    gather_sides(builder, &taking, &releasing);
    find_meetings(builder, &taking, &releasing);
    find_meetings(builder, &releasing, &taking);
    judge_side(builder, &taking, &releasing, wrappers, owners);
    judge_side(builder, &releasing, &taking, wrappers, NULL);
    g_hash_table_iter_init(&functions, wrappers);
    for (void *function; g_hash_table_iter_next(&functions, &function, NULL);) {
        if (!has(owners, function))
            add(builder->skipped_functions, function);
    }
    skip_condition_helpers(builder, &taking, &releasing);
    side_clear(&taking);
    side_clear(&releasing);
}

static void few_add(struct few *few, const void *member)
{
    for (unsigned i = 0; i < few->count; i++) {
        if (few->members[i] == member)
            return;
    }
    if (few->count < SEVERAL)
        few->members[few->count++] = member;
}

static void note_service(const struct tl_builder *builder, GHashTable *services,
                         const struct tl_stored_object *object, const struct tl_stack *stack)
{
    uint32_t depth = candidate(builder, stack, 0);
    uint32_t above = depth < stack->depth ? candidate(builder, stack, depth + 1) : depth;

    if (above == stack->depth || !tl_object_kind_has(object->base.kind, TL_TRAIT_VARIABLE))
        return;
    const char *function = stack->frames[depth]->function;
    struct service *service = g_hash_table_lookup(services, function);

    if (!service) {
        service = g_new0(struct service, 1);
        g_hash_table_insert(services, (void *)function, service);
    }
    few_add(&service->origins,
            object->draft->variable ? (const void *)object->draft->variable : object->base.made_at);
    few_add(&service->callers, stack->frames[above]->function);
}

static bool skip_servants(struct tl_builder *builder, GHashTable *owners)
{
    const GPtrArray *contexts = builder->model->contexts, *objects = builder->model->base.objects;
    g_autoptr(GHashTable) services = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    GHashTableIter entries;
    bool found = false;

    for (guint i = 0; i < contexts->len; i++) {
        const struct tl_context *context = contexts->pdata[i];

        if (context->object) {
            note_service(builder, services, context->object, context->stack);
            note_service(builder, services, context->object, context->released_at);
        }
    }
    for (guint i = 0; i < objects->len; i++) {
        const struct tl_stored_object *object = objects->pdata[i];

        note_service(builder, services, object, object->base.made_at);
    }
    g_hash_table_iter_init(&entries, services);
    for (void *function, *value; g_hash_table_iter_next(&entries, &function, &value);) {
        const struct service *service = value;

        if (service->origins.count == SEVERAL && service->callers.count == SEVERAL &&
            !has(owners, function))
            found |= g_hash_table_add(builder->skipped_functions, function);
    }
    return found;
}

void tl_callers_find(struct tl_builder *builder)
{
    GPtrArray *stacks = builder->model->base.stacks;
    g_autoptr(GHashTable) owners = g_hash_table_new(NULL, NULL);

    skip_by_glob(builder);
    skip_one_sided(builder, owners);
    for (int layer = 0; layer < MAX_WRAPPER_LAYERS && skip_servants(builder, owners);)
        layer++;
    for (guint i = 0; i < stacks->len; i++)
        tl_callers_choose(builder, stacks->pdata[i]);
}
