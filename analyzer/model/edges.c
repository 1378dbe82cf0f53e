#include "edges.h"

#include <threadlane/min_heap.h>

#include "storage.h"

_Static_assert(TL_WAIT_KIND_COUNT <= 32, "a set of kinds is one word");

struct tl_edges {
    const GPtrArray *threads;
    uint32_t kinds;
    uint32_t count;
    struct tl_edge heap[]; /* each thread's next edge */
};

static bool precedes(const struct tl_edge *a, const struct tl_edge *b)
{
    return a->time_ns != b->time_ns ? a->time_ns < b->time_ns : a->is_end < b->is_end;
}

TL_DEFINE_MIN_HEAP(struct tl_edge, precedes)

/* Finds the beginning of the first wanted wait from `wait` on. */
static bool seek(const struct tl_edges *edges, uint32_t index, uint32_t wait, struct tl_edge *edge)
{
    const struct tl_stored_thread *thread = edges->threads->pdata[index];

    for (; wait < thread->waits->len; wait++) {
        const struct tl_stored_wait *stored = tl_stored_wait_at(thread, wait);

        if (edges->kinds & 1U << tl_context_at(thread->contexts, stored->context)->key.kind) {
            *edge = (struct tl_edge){stored->begin_ns, index, wait, false};
            return true;
        }
    }
    return false;
}

struct tl_edges *tl_edges_create(const struct tl_model *model, uint32_t kinds)
{
    struct tl_edges *edges = g_malloc(sizeof *edges + model->threads->len * sizeof *edges->heap);

    *edges = (struct tl_edges){model->threads, kinds, 0};
    for (guint i = 0; i < model->threads->len; i++)
        edges->count += seek(edges, i, 0, &edges->heap[edges->count]);
    make_heap(edges->heap, edges->count);
    return edges;
}

void tl_edges_destroy(struct tl_edges *edges)
{
    g_free(edges);
}

bool tl_edges_next(struct tl_edges *edges, struct tl_edge *edge)
{
    struct tl_edge *top = &edges->heap[0];

    if (!edges->count)
        return false;
    *edge = *top;
    if (!top->is_end) {
        top->time_ns = tl_stored_wait_at(edges->threads->pdata[top->thread], top->wait)->end_ns;
        top->is_end = true;
    } else if (!seek(edges, top->thread, top->wait + 1, top)) {
        *top = edges->heap[--edges->count];
    }
    sift_down(edges->heap, edges->count, 0);
    return true;
}
