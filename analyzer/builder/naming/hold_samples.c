/* Files the timed holds under their threads, each with the stretch that it stands for. */
#include "naming.h"

struct TL_PACKED(2) raw_sample {
    int64_t begin_ns : 48, end_ns : 48;
    uint32_t context, release_ns;
    uint16_t count;
};

void tl_hold_samples_feed(struct tl_builder *builder, const struct tl_event *event)
{
    const struct tl_stored_thread *thread =
        tl_tasks_require(builder, event->tid, event->hold_sample.begin_ns);

    if (!thread)
        return;

    struct tl_context_key key = {
        .thread = thread->draft->serial,
        .object = event->hold_sample.object,
        .stack = event->hold_sample.taken_at,
        .kind = event->hold_sample.flags & TL_HOLD_SHARED ? TL_WAIT_SHARED_LOCK : TL_WAIT_LOCK};
    struct raw_sample sample = {event->hold_sample.begin_ns, event->hold_sample.end_ns,
                                tl_builder_context(builder, key)->index,
                                event->hold_sample.release_ns,
                                CLAMP(event->hold_sample.count, 1, UINT16_MAX)};

    if (!builder->hold_samples)
        builder->hold_samples = tl_rows_create(sizeof sample);
    tl_rows_append(builder->hold_samples, &sample, 1);
}

static int compare_samples(const void *left, const void *right)
{
    const struct tl_hold_sample *a = left, *b = right;

    return TL_COMPARE(a->thread->index, b->thread->index) ?: TL_COMPARE(a->end_ns, b->end_ns);
}

/* A site is a thread, a lock and the innermost frame: the rest of the stack may vary. */
static guint hash_site(const void *key)
{
    const struct tl_hold_sample *sample = key;

    return sample->thread->index * 31 + sample->object->index;
}

static gboolean equal_sites(const void *left, const void *right)
{
    const struct tl_hold_sample *a = left, *b = right;

    return a->thread == b->thread && a->object == b->object &&
           (a->stack->depth ? a->stack->frames[0] : NULL) ==
               (b->stack->depth ? b->stack->frames[0] : NULL);
}

static void find_stretches(struct tl_rows *samples)
{
    g_autoptr(GHashTable) latest = g_hash_table_new(hash_site, equal_sites);

    for (guint i = 0; i < samples->len; i++) {
        struct tl_hold_sample *sample = &TL_ROW(samples, struct tl_hold_sample, i);
        const struct tl_hold_sample *previous = g_hash_table_lookup(latest, sample);

        sample->since_ns =
            MIN(previous ? previous->end_ns : sample->thread->start_ns, sample->begin_ns);
        g_hash_table_add(latest, sample);
    }
}

struct census {
    double acquisitions, single, multiple;
};

/* Nothing stands for the holds after a site's last sample, but the tallies count them. */
static void scale_to_tallies(const struct tl_model *model)
{
    g_autofree struct census *families = g_new0(struct census, model->families->len + 1);
    struct tl_hold_sample *first = (void *)model->hold_samples->data;

    for (guint i = 0; i < model->tallies->len; i++) {
        const struct tl_tally *tally = &g_array_index(model->tallies, struct tl_tally, i);

        if (tally->object)
            families[tally->object->family->index].acquisitions += (double)tally->count;
    }
    for (guint i = 0; i < model->hold_samples->len; i++) {
        struct census *census = &families[first[i].object->family->index];

        *(first[i].count > 1 ? &census->multiple : &census->single) += first[i].count;
    }
    for (guint i = 0; i < model->hold_samples->len; i++) {
        const struct census *census = &families[first[i].object->family->index];

        if (first[i].count > 1 && census->acquisitions > census->single)
            first[i].count =
                MAX(first[i].count * (census->acquisitions - census->single) / census->multiple, 1);
    }
}

void tl_hold_samples_settle(struct tl_builder *builder)
{
    struct tl_model *model = &builder->model->base;

    for (guint i = 0; i < TL_LENGTH(builder->hold_samples); i++) {
        const struct raw_sample *raw = &TL_ROW(builder->hold_samples, struct raw_sample, i);
        const struct tl_context *context = tl_builder_context_at(builder, raw->context);
        struct tl_hold_sample sample = {.begin_ns = tl_builder_clamped(builder, raw->begin_ns),
                                        .end_ns = tl_builder_clamped(builder, raw->end_ns),
                                        .thread = (const struct tl_thread *)context->thread,
                                        .object = (const struct tl_object *)context->object,
                                        .stack = context->stack,
                                        .release_ns = raw->release_ns,
                                        .count = raw->count,
                                        .shared = context->key.kind == TL_WAIT_SHARED_LOCK};

        if (sample.thread && sample.object && sample.object->family &&
            sample.object->family->class == TL_FAMILY_LOCK && sample.begin_ns <= sample.end_ns &&
            !tl_pauses_contain(sample.thread->pauses, sample.end_ns))
            tl_rows_append(model->hold_samples, &sample, 1);
    }
    g_clear_pointer(&builder->hold_samples, tl_rows_destroy);
    tl_rows_sort(model->hold_samples, compare_samples);
    find_stretches(model->hold_samples);
    scale_to_tallies(model);
}
