/* Walks the beginnings and ends of all threads' waits in order of time, with no list of them. */
#pragma once

#include <threadlane/analyzer/model.h>

struct tl_edge {
    int64_t time_ns;
    uint32_t thread, wait; /* indices */
    bool is_end;
};

/* At one instant, one thread's beginning comes before another's end. */
typedef struct tl_edges tl_edges;

/* Of the waits of a set of kinds that end after `from_ns`. */
struct tl_edges *tl_edges_create(const struct tl_model *model, uint32_t kinds, int64_t from_ns);
void tl_edges_destroy(struct tl_edges *edges);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tl_edges, tl_edges_destroy)

bool tl_edges_next(struct tl_edges *edges, struct tl_edge *edge);
