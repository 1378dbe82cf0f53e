/* The closed parts of the trace, oldest first, and the removal of their files. */
#pragma once

#include "tracer/record/capture/source.h"

struct tl_trace_part {
    struct tl_window window; /* of a recording that begins with it */
    GPtrArray *files;        /* their names */
    int64_t bytes;
};

struct tl_parts;

struct tl_parts *tl_parts_create(const char *trace_folder);
/* Waits for the removals. */
void tl_parts_destroy(struct tl_parts *parts);

/* Takes over `part.files`. */
void tl_parts_add(struct tl_parts *parts, struct tl_trace_part part);
/* NULL beyond the newest. */
const struct tl_trace_part *tl_parts_at(const struct tl_parts *parts, unsigned index);
int64_t tl_parts_bytes(const struct tl_parts *parts);

/* Freeing a large file takes long, so a thread does that. */
void tl_parts_drop_oldest(struct tl_parts *parts, unsigned count);
void tl_parts_await_removal(struct tl_parts *parts);

/* Gives their files a second name in `folder`, which takes neither time nor room. */
bool tl_parts_link(const struct tl_parts *parts, const char *folder, GError **error);
