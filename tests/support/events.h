/* A recording's events as the reader delivers them, before any analysis. */
#pragma once

#include <threadlane/analyzer/read.h>

typedef struct events {
    struct tl_run *run;
    GArray
        *list; /* struct tl_event, without stacks; its text is valid only for objects and names */
    GHashTable *objects; /* id to the index of its definition */
    GHashTable *stacks;  /* id to "<inner<outer<" */
    GStringChunk *text;
} events;

/* The recording must be readable. */
struct events *events_read(const char *recording);
void events_destroy(struct events *all);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(events, events_destroy)

/* Goes through the events of one type. */
#define FOR_EVENTS(event, all, wanted)                                             \
    for (const struct tl_event *(event) = events_next(all, NULL, wanted); (event); \
         (event) = events_next(all, event, wanted))
const struct tl_event *events_next(const struct events *all, const struct tl_event *after,
                                   enum tl_event_type type);

/* The object's definition, which must exist. */
const struct tl_event *events_object(const struct events *all, uint32_t id);

/* Whether the object's name matches the glob. An object with no name, or none at all, is "". */
bool events_is_named(const struct events *all, uint32_t object, const char *glob);
bool events_stack_has(const struct events *all, uint32_t stack, const char *function);
