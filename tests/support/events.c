#include "events.h"

#include "testing.h"

#include <string.h>

static void keep_stack(struct events *all, const struct tl_event *event)
{
    GString *text = g_string_new("<");
    for (uint32_t i = 0; i < event->stack.depth; i++)
        g_string_append_printf(text, "%s<", event->stack.frames[i].function);
    g_hash_table_insert(all->stacks, GUINT_TO_POINTER(event->stack.id), g_string_free(text, FALSE));
}

static void keep(const struct tl_event *event, void *context)
{
    struct events *all = context;
    struct tl_event copy = *event;
    if (event->type == TL_EVENT_STACK) {
        keep_stack(all, event);
        return;
    }
    if (event->type == TL_EVENT_OBJECT) {
        copy.object.name =
            g_string_chunk_insert(all->text, event->object.name ? event->object.name : "");
        g_hash_table_insert(all->objects, GUINT_TO_POINTER(event->object.id),
                            GUINT_TO_POINTER(all->list->len));
    } else if (event->type == TL_EVENT_TASK_NAME) {
        copy.name.text = g_string_chunk_insert(all->text, event->name.text);
    }
    g_array_append_val(all->list, copy);
}

struct events *events_read(const char *recording)
{
    struct events *all = g_new0(struct events, 1);
    all->list = g_array_new(FALSE, FALSE, sizeof(struct tl_event));
    all->objects = g_hash_table_new(NULL, NULL);
    all->stacks = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    all->text = g_string_chunk_new(4096);

    const struct tl_read_options options = {0};
    g_autoptr(GError) error = NULL;
    g_autoptr(tl_recording) opened = tl_recording_open(recording, &options, &error);
    all->run = opened ? tl_recording_read(opened, keep, all, &error) : NULL;
    if (!all->run)
        fail_msg("%s", error->message);
    return all;
}

void events_destroy(struct events *all)
{
    if (!all)
        return;
    tl_run_destroy(all->run);
    g_array_unref(all->list);
    g_hash_table_unref(all->objects);
    g_hash_table_unref(all->stacks);
    g_string_chunk_free(all->text);
    g_free(all);
}

const struct tl_event *events_next(const struct events *all, const struct tl_event *after,
                                   enum tl_event_type type)
{
    const struct tl_event *first = (const struct tl_event *)all->list->data;
    for (const struct tl_event *event = after ? after + 1 : first; event < first + all->list->len;
         event++)
        if (event->type == type)
            return event;
    return NULL;
}

const struct tl_event *events_object(const struct events *all, uint32_t id)
{
    void *index = NULL;
    assert_true(g_hash_table_lookup_extended(all->objects, GUINT_TO_POINTER(id), NULL, &index));
    return &g_array_index(all->list, struct tl_event, GPOINTER_TO_UINT(index));
}

bool events_is_named(const struct events *all, uint32_t object, const char *glob)
{
    return g_pattern_match_simple(glob, object ? events_object(all, object)->object.name : "");
}

bool events_stack_has(const struct events *all, uint32_t stack, const char *function)
{
    const char *text = g_hash_table_lookup(all->stacks, GUINT_TO_POINTER(stack));
    g_autofree char *frame = g_strdup_printf("<%s<", function);
    return text && strstr(text, frame);
}
