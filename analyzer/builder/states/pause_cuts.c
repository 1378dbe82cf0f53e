/* Cuts pauses out of waits and transfers. Holds stay whole: one counts only while a wait overlaps
 * it. */
#include "analyzer/builder/settle/settle.h"
#include "states.h"

/* The collected part of a stretch from `*from_ns` on, if any. One of no length is its own part. */
static bool next_part(const GArray *pauses, int64_t *from_ns, int64_t end_ns, int64_t *to_ns)
{
    struct tl_pause pause = tl_pauses_next(pauses, *from_ns);

    if (pause.begin_ns <= *from_ns) {
        if (pause.end_ns >= end_ns)
            return false;
        *from_ns = pause.end_ns;
        pause = tl_pauses_next(pauses, *from_ns);
    }
    *to_ns = MIN(end_ns, pause.begin_ns);
    return true;
}

static void cut_wait(struct tl_builder *builder, const GArray *pauses,
                     const struct tl_stored_wait *whole, struct tl_rows *parts)
{
    int64_t from_ns = whole->begin_ns, to_ns;

    for (bool first = true; next_part(pauses, &from_ns, whole->end_ns, &to_ns); first = false) {
        struct tl_context_key key = tl_builder_context_at(builder, whole->context)->key;
        struct tl_stored_wait part = *whole;
        bool last = to_ns == whole->end_ns;
        /* What never ended is a hang even if collection was off by then. */
        bool hangs = key.flags == TL_OUTCOME_UNFINISHED &&
                     tl_pauses_collected_ns(pauses, to_ns, whole->end_ns) == 0;

        key.flags =
            (last || hangs ? key.flags : TL_OUTCOME_PAUSED) | (first ? 0 : TL_WAIT_CONTINUED);
        part.context = tl_builder_context(builder, key)->index;
        part.begin_ns = from_ns;
        part.end_ns = to_ns;
        part.waker = last ? whole->waker : 0;
        part.latency_ns = last ? MIN(whole->latency_ns, to_ns - from_ns) : 0;
        tl_rows_append(parts, &part, 1);
        if (last)
            return;
        from_ns = to_ns;
    }
}

static void cut_transfers(struct tl_model *model)
{
    g_autoptr(GArray) wholes = model->transfers;

    model->transfers = g_array_sized_new(false, false, sizeof(struct tl_transfer), wholes->len);
    for (guint i = 0; i < wholes->len; i++) {
        struct tl_transfer part = g_array_index(wholes, struct tl_transfer, i);
        int64_t end_ns = part.end_ns;

        while (next_part(part.thread->pauses, &part.begin_ns, end_ns, &part.end_ns)) {
            g_array_append_val(model->transfers, part);
            if (part.end_ns == end_ns)
                break;
            part.begin_ns = part.end_ns;
            part.continued = true;
        }
    }
    tl_transfers_sort(model->transfers);
}

void tl_pauses_cut(struct tl_builder *builder)
{
    struct tl_model *model = &builder->model->base;

    for (guint i = 0; i < model->threads->len; i++) {
        struct tl_stored_thread *thread = model->threads->pdata[i];

        if (!thread->base.pauses)
            continue;
        g_autoptr(tl_rows) wholes = thread->waits;

        thread->waits = tl_rows_create(sizeof(struct tl_stored_wait));
        for (guint j = 0; j < wholes->len; j++)
            cut_wait(builder, thread->base.pauses, &TL_ROW(wholes, struct tl_stored_wait, j),
                     thread->waits);
    }
    if (builder->pause_requests->len)
        cut_transfers(model);
}
