/* The stacks of a document, as page/stacks.js reads them. Each takes a few bytes for each frame. */
#include "document.h"
#include "sheet.h"

#include <threadlane/analyzer/code.h>

/* `code` is the place of the caller's description among the `codes`. */
static const struct tl_sheet_column stack_columns[] = {{"depth"}, {"callerDepth"}, {"code"}, {0}};
/* Stack after stack, innermost first. */
static const struct tl_sheet_column call_columns[] = {{"frame"}, {0}};

static json_object *describe_frame(const void *item, G_GNUC_UNUSED void *context)
{
    const struct tl_frame *frame = item;
    g_autofree char *text = tl_frame_describe_fully(frame);
    json_object *described = json_object_new_array_ext(4);

    json_object_array_add(described, tl_shown_text(text));
    json_object_array_add(described, tl_shown_text(frame->function));
    json_object_array_add(described, tl_shown_text(frame->file));
    json_object_array_add(described, json_object_new_int64(frame->line));
    return described;
}

json_object *tl_html_describe_stacks(struct tl_html *html)
{
    g_autoptr(GPtrArray) stacks = tl_pool_take(&html->stacks);
    GStringChunk *texts = g_string_chunk_new(BUFSIZ);
    struct tl_sheet *rows = tl_sheet_create(stack_columns), *calls = tl_sheet_create(call_columns);
    struct tl_page_pool frames = {0}, codes = {0};
    json_object *described = json_object_new_object();

    for (guint i = 0; i < stacks->len; i++) {
        const struct tl_stack *stack = stacks->pdata[i];
        g_autofree char *code = tl_caller_describe(stack);

        TL_SHEET_ADD(rows, stack->depth, stack->caller_depth,
                     tl_pool_place(&codes, g_string_chunk_insert_const(texts, code)));
        for (uint32_t depth = 0; depth < stack->depth; depth++)
            TL_SHEET_ADD(calls, tl_pool_place(&frames, stack->frames[depth]));
    }
    json_object_object_add(described, "stacks", tl_sheet_finish(rows));
    json_object_object_add(described, "calls", tl_sheet_finish(calls));
    json_object_object_add(described, "frames", tl_pool_describe(&frames, describe_frame, NULL));
    json_object_object_add(described, "codes", tl_pool_describe(&codes, tl_describe_text, NULL));
    g_string_chunk_free(texts);
    return described;
}
