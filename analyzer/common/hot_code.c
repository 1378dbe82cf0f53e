#include "hot_code.h"

#include <threadlane/analyzer/code.h>

#define MOST_SHARE 0.6
/* A sample or two can fall on the wrong side of a phase's edge. */
#define STRAY_SHARE 0.02

static guint count_up(GHashTable *counts, const void *key)
{
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, key)) + 1;

    g_hash_table_insert(counts, (void *)key, GUINT_TO_POINTER(count));
    return count;
}

static const struct tl_frame *frame_in(const struct tl_stack *stack, const char *function)
{
    for (uint32_t depth = 0; depth < stack->depth; depth++) {
        if (strcmp(stack->frames[depth]->function, function) == 0)
            return stack->frames[depth];
    }
    return NULL;
}

static guint count_in(const GPtrArray *stacks, const char *function)
{
    guint count = 0;

    for (guint i = 0; i < stacks->len; i++)
        count += frame_in(stacks->pdata[i], function) != NULL;
    return count;
}

static struct tl_hot_code describe(const GPtrArray *stacks, const char *function)
{
    g_autoptr(GHashTable) by_line = g_hash_table_new(NULL, NULL);
    struct tl_hot_code code = {.share = (double)count_in(stacks, function) / stacks->len};
    guint most = 0;

    for (guint i = 0; i < stacks->len; i++) {
        const struct tl_frame *frame = frame_in(stacks->pdata[i], function);

        if (frame && count_up(by_line, GUINT_TO_POINTER(frame->line)) > most) {
            most++;
            code.frame = frame;
        }
    }
    return code;
}

/* A stack of the function that most samples were innermost in; or NULL. */
static const struct tl_stack *most_typical(const GPtrArray *stacks)
{
    g_autoptr(GHashTable) by_function = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) by_stack = g_hash_table_new(NULL, NULL);
    const struct tl_stack *typical = NULL;
    const char *function = NULL;
    guint most = 0;

    for (guint i = 0; i < stacks->len; i++) {
        const struct tl_frame *frame = tl_stack_function(stacks->pdata[i]);

        if (frame && count_up(by_function, frame->function) > most) {
            most++;
            function = frame->function;
        }
    }
    if (most < TL_LEAST_NAMING_SAMPLES)
        return NULL;
    most = 0;
    for (guint i = 0; i < stacks->len; i++) {
        const struct tl_frame *frame = tl_stack_function(stacks->pdata[i]);

        if (frame && strcmp(frame->function, function) == 0 &&
            count_up(by_stack, stacks->pdata[i]) > most) {
            most++;
            typical = stacks->pdata[i];
        }
    }
    return typical;
}

struct tl_hot_code tl_hottest_code(const GPtrArray *stacks)
{
    const struct tl_stack *typical = most_typical(stacks);

    return typical ? describe(stacks, tl_stack_function(typical)->function)
                   : (struct tl_hot_code){0};
}

struct tl_hot_code tl_distinct_code(const GPtrArray *stacks, const GPtrArray *others)
{
    const struct tl_stack *typical = most_typical(stacks);
    struct tl_hot_code found = {0};

    for (uint32_t depth = typical ? typical->caller_depth : 0; typical && depth < typical->depth;
         depth++) {
        const struct tl_frame *frame = typical->frames[depth];

        if (!frame->named || tl_frame_is_stand_in(frame) || tl_frame_is_runtime(frame))
            continue;

        guint count = count_in(stacks, frame->function);
        bool is_distinct = count_in(others, frame->function) <= 1 + STRAY_SHARE * count;

        /* An inlined function will do only if the one that it lies in does other work too. */
        if (found.frame && (!is_distinct || strcmp(frame->function, "main") == 0))
            break;
        if (is_distinct && count >= MOST_SHARE * stacks->len) {
            found = describe(stacks, frame->function);
            found.is_distinct = true;
            if (!frame->inlined)
                break;
        }
    }
    return found.frame ? found : tl_hottest_code(stacks);
}
