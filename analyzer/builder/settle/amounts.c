/* Finishes what needs no interpretation: tallies, transfers, counters and losses. */
#include "settle.h"

static void settle_tallies(struct tl_builder *builder)
{
    for (guint i = 0; i < builder->model->contexts->len; i++) {
        const struct tl_context *context = tl_builder_context_at(builder, i);
        const struct tl_raw_tally *raw = g_hash_table_lookup(builder->tallies_by_context, context);

        if (!raw || !context->thread)
            continue;
        struct tl_tally tally = {&context->thread->base,
                                 (const struct tl_object *)context->object,
                                 context->stack,
                                 context->key.kind,
                                 raw->count,
                                 raw->bytes,
                                 raw->time_ns};

        g_array_append_val(builder->model->base.tallies, tally);
    }
}

static int compare_transfers(const void *a, const void *b)
{
    return TL_COMPARE(((const struct tl_transfer *)a)->begin_ns,
                      ((const struct tl_transfer *)b)->begin_ns);
}

void tl_transfers_sort(GArray *transfers)
{
    g_array_sort(transfers, compare_transfers);
}

static void settle_transfers(struct tl_builder *builder)
{
    GArray *transfers = builder->model->base.transfers;

    for (guint i = 0; i < builder->transfers->len; i++) {
        const struct tl_raw_transfer *raw =
            &g_array_index(builder->transfers, struct tl_raw_transfer, i);
        const struct tl_context *context = tl_builder_context_at(builder, raw->context);
        struct tl_transfer transfer = {tl_builder_clamped(builder, raw->begin_ns),
                                       tl_builder_clamped(builder, raw->end_ns),
                                       (const struct tl_thread *)context->thread,
                                       (const struct tl_object *)context->object,
                                       context->stack,
                                       context->key.kind,
                                       raw->interface,
                                       false,
                                       raw->bytes};

        if (transfer.thread && transfer.begin_ns <= transfer.end_ns)
            g_array_append_val(transfers, transfer);
    }
    tl_transfers_sort(transfers);
}

static void settle_counters(struct tl_builder *builder)
{
    GPtrArray *counters = builder->model->base.counters;

    for (guint i = 0; i < counters->len; i++) {
        GArray *readings = ((struct tl_counter *)counters->pdata[i])->readings;

        for (guint j = 0; j < readings->len; j++) {
            struct tl_reading *reading = &g_array_index(readings, struct tl_reading, j);

            reading->time_ns = tl_builder_clamped(builder, reading->time_ns);
        }
    }
}

static int compare_losses(const void *a, const void *b)
{
    return TL_COMPARE(((const struct tl_loss *)a)->begin_ns, ((const struct tl_loss *)b)->begin_ns);
}

static void settle_losses(struct tl_builder *builder)
{
    struct tl_model *model = &builder->model->base;
    int64_t origin_ns = builder->origin_ns;

    for (guint i = 0; i < model->losses->len; i++) {
        struct tl_loss *loss = &g_array_index(model->losses, struct tl_loss, i);
        /* An open end may be given as an extreme, which would not survive the cut to 48 bits. */
        double begin_ns = (double)loss->begin_ns - (double)origin_ns;
        double end_ns = (double)loss->end_ns - (double)origin_ns;

        loss->begin_ns = begin_ns <= 0 ? 0 : tl_builder_clamped(builder, loss->begin_ns);
        loss->end_ns = end_ns >= (double)model->duration_ns
                           ? model->duration_ns
                           : MAX(tl_builder_clamped(builder, loss->end_ns), loss->begin_ns);
    }
    g_array_sort(model->losses, compare_losses);
    if (model->losses->len && model->run->complete)
        tl_run_add_missing(model->run, "Events were lost; what they would have told is shown as "
                                       "unknown.");
}

void tl_amounts_settle(struct tl_builder *builder)
{
    settle_tallies(builder);
    settle_transfers(builder);
    settle_counters(builder);
    settle_losses(builder);
}
