#include <threadlane/analyzer/code.h>

#include <inttypes.h>
#include <string.h>

static char *describe_in_file(const struct tl_frame *frame, const char *file)
{
    if (file && frame->line)
        return g_strdup_printf("%s (%s:%" PRIu32 ")", frame->function, file, frame->line);
    if (file || (frame->named && frame->module))
        return g_strdup_printf("%s (%s)", frame->function, file ? file : frame->module);
    return g_strdup(frame->function);
}

char *tl_frame_describe(const struct tl_frame *frame)
{
    const char *slash = frame->file ? strrchr(frame->file, '/') : NULL;

    return describe_in_file(frame, slash ? slash + 1 : frame->file);
}

char *tl_frame_describe_fully(const struct tl_frame *frame)
{
    if (frame->named)
        return describe_in_file(frame, frame->file);
    return g_strdup_printf("%s (at +0x%" PRIx64 ")", frame->function, frame->offset);
}

/* Every thread starts in the C library, so its names say nothing about who called. */
static const struct tl_frame *nearest_named_caller(const struct tl_stack *stack)
{
    for (uint32_t i = stack->caller_depth + 1; i < stack->depth; i++) {
        const struct tl_frame *frame = stack->frames[i];

        if (frame->named && !(frame->module && g_str_has_prefix(frame->module, "libc.so")))
            return frame;
    }
    return NULL;
}

char *tl_caller_describe(const struct tl_stack *stack)
{
    if (!stack || !stack->caller)
        return g_strdup("(no stack)");

    if (stack->caller->named && !stack->caller->file)
        return g_strdup(stack->caller->function);

    const struct tl_frame *named = stack->caller->named ? NULL : nearest_named_caller(stack);

    return named ? g_strdup_printf("%s < %s", stack->caller->function, named->function)
                 : tl_frame_describe(stack->caller);
}

char *tl_stack_describe(const struct tl_stack *stack)
{
    GString *text = g_string_new(NULL);

    for (uint32_t i = 0; i < stack->depth; i++) {
        g_autofree char *frame = tl_frame_describe(stack->frames[i]);

        g_string_append(text, i ? " < " : "");
        g_string_append(text, frame);
    }
    return g_string_free(text, false);
}

const struct tl_frame *tl_stack_function(const struct tl_stack *stack)
{
    const struct tl_frame *own = NULL;
    bool has_language = tl_stack_has_language(stack);

    for (uint32_t depth = stack->caller_depth; depth < stack->depth; depth++) {
        const struct tl_frame *frame = stack->frames[depth];

        /* Beneath another language, native code is a library's unless its source is at hand. */
        if (has_language && !frame->language && (frame->system || !frame->line))
            continue;
        /* A lambda is often inlined into the runtime's function that calls it. */
        if (frame->named && !tl_frame_is_stand_in(frame) && !tl_frame_is_runtime(frame))
            own = frame;
        if (own && !frame->inlined)
            return own;
    }
    return NULL;
}
