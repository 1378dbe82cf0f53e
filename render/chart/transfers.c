/* Asynchronous I/O, under the lane of the thread that submitted it. */
#include <threadlane/render/swimlanes.h>

void tl_draw_transfers(const struct tl_swimlanes *swimlanes, const struct tl_lane *lane)
{
    const struct tl_selection *selection = swimlanes->results->selection;
    const GArray *transfers = selection->model->transfers;
    g_autoptr(GArray) spans = g_array_new(false, false, sizeof(struct tl_span));

    for (guint i = 0; i < transfers->len; i++) {
        const struct tl_transfer *transfer = &g_array_index(transfers, struct tl_transfer, i);
        const struct tl_placed_lane *placed = tl_swimlanes_find(swimlanes, transfer->thread);
        struct tl_span span = {transfer->begin_ns, transfer->end_ns,
                               transfer->object ? transfer->object->name : NULL};

        if (placed && placed->lane == lane && span.to_ns > selection->from_ns &&
            span.from_ns < selection->to_ns &&
            tl_selection_admits(selection, transfer->object, transfer->stack))
            g_array_append_val(spans, span);
    }
    tl_timeline_spans(swimlanes->timeline, "async I/O", tl_state_paint(TL_STATE_IO),
                      (const struct tl_span *)spans->data, spans->len);
}
