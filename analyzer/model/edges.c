#include "edges.h"

#include <threadlane/min_heap.h>

#include "storage.h"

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

    wait = tl_thread_skip_waits(&thread->base, wait, edges->kinds, INT64_MAX);
    if (wait != TL_NO_WAIT)
        *edge = (struct tl_edge){tl_stored_wait_at(thread, wait)->begin_ns, index, wait, false};
    return wait != TL_NO_WAIT;
}

struct tl_edges *tl_edges_create(const struct tl_model *model, uint32_t kinds, int64_t from_ns)
{
    struct tl_edges *edges = g_malloc(sizeof *edges + model->threads->len * sizeof *edges->heap);

    *edges = (struct tl_edges){model->threads, kinds, 0};
    for (guint i = 0; i < model->threads->len; i++)
        edges->count += seek(edges, i, tl_thread_find_wait(model->threads->pdata[i], from_ns),
                             &edges->heap[edges->count]);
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
