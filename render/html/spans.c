/*
 * Named stretches that stand in rows under a thread's lane, nested ones beneath their parents. A
 * new kind is a function that calls add_span, and a row in `sources`.
 */
#include "scene.h"

#include <threadlane/render/palette.h>

/* In any order. */
static const struct tl_sheet_column columns[] = {
    {"source"}, {"thread"}, {"start", true}, {"length"}, {"label"}, {"stack"}, {0},
};

struct spans {
    struct tl_scene *scene;
    struct tl_sheet *sheet;
    int64_t source;
};

struct span {
    const struct tl_thread *thread;
    int64_t begin_ns, end_ns;
    const char *label;            /* lives as long as the model; or NULL */
    const struct tl_stack *stack; /* or NULL */
};

static void add_span(const struct spans *spans, struct span span)
{
    struct tl_scene *scene = spans->scene;
    const struct tl_selection *selection = scene->results->selection;

    if (selection->has_thread[span.thread->index] && span.end_ns >= selection->from_ns &&
        span.begin_ns <= selection->to_ns &&
        tl_sheet_admits(spans->sheet, span.end_ns - span.begin_ns))
        TL_SHEET_ADD(spans->sheet, spans->source, span.thread->index, span.begin_ns,
                     span.end_ns - span.begin_ns, tl_pool_place(&scene->texts, span.label),
                     tl_pool_place(&scene->html->stacks, span.stack));
}

static void add_transfers(const struct spans *spans, struct tl_results *results)
{
    const GArray *transfers = results->model->transfers;

    for (guint i = 0; i < transfers->len; i++) {
        const struct tl_transfer *transfer = &g_array_index(transfers, struct tl_transfer, i);

        if (tl_selection_admits(results->selection, transfer->object, transfer->stack))
            add_span(spans, (struct span){transfer->thread, transfer->begin_ns, transfer->end_ns,
                                          transfer->object ? transfer->object->name : NULL,
                                          transfer->stack});
    }
}

static const struct {
    const char *name;
    enum tl_state state; /* whose colour its spans have */
    void (*add)(const struct spans *spans, struct tl_results *results);
} sources[] = {
    {"async I/O", TL_STATE_IO, add_transfers},
};

static void fill_spans(struct tl_sheet *sheet, void *context)
{
    struct tl_scene *scene = context;

    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++)
        sources[i].add(&(struct spans){scene, sheet, (int64_t)i}, scene->results);
}

void tl_scene_add_spans(struct tl_scene *scene)
{
    json_object *list = tl_put_list(scene->data, "spanSources");

    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
        json_object *described = tl_append_object(list);

        tl_put_text(described, "name", sources[i].name);
        tl_put_integer(described, "color", tl_state_paint(sources[i].state).color);
    }
    json_object_object_add(scene->sheets, "spans",
                           tl_sheet_of_longest(columns, scene->detail / 2, fill_spans, scene));
}
