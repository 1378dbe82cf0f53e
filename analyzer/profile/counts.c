#include "counts.h"

#include "analyzer/model/bisect.h"

static const struct tl_sample *sample_at(const struct tl_model *model, uint32_t place)
{
    return &g_array_index(model->samples, struct tl_sample, place);
}

const struct tl_sample *tl_sample_next(struct tl_sample_cursor *cursor)
{
    const struct tl_selection *selection = cursor->selection;

    while (cursor->next < selection->model->samples->len) {
        const struct tl_sample *sample = sample_at(selection->model, cursor->next++);

        if (selection->has_thread[sample->thread->index] && sample->time_ns >= selection->from_ns &&
            sample->time_ns < selection->to_ns &&
            (!selection->has_stack || selection->has_stack[sample->stack->index]))
            return sample;
    }
    return NULL;
}

uint32_t tl_samples_find(const struct tl_model *model, const struct tl_thread *thread,
                         int64_t from_ns)
{
    static _Thread_local uint32_t hints[TL_HINTS];
    uint32_t place;

    TL_BISECT_NEAR(place, model->samples->len, hints[thread->index % TL_HINTS],
                   sample_at(model, place)->thread == thread
                       ? sample_at(model, place)->time_ns >= from_ns
                       : sample_at(model, place)->thread->index > thread->index);
    return place;
}

const struct tl_sample *tl_sample_before(const struct tl_model *model, uint32_t place,
                                         const struct tl_thread *thread, int64_t to_ns)
{
    const struct tl_sample *sample = place < model->samples->len ? sample_at(model, place) : NULL;

    return sample && sample->thread == thread && sample->time_ns < to_ns ? sample : NULL;
}

GHashTable *tl_counts_create(void)
{
    return g_hash_table_new(NULL, NULL);
}

void tl_counts_add(GHashTable *counts, const struct tl_stack *stack)
{
    gsize count = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, stack));

    g_hash_table_insert(counts, (void *)stack, GSIZE_TO_POINTER(count + 1));
}

GHashTable *tl_counts_of_selection(const struct tl_selection *selection)
{
    GHashTable *counts = tl_counts_create();
    struct tl_sample_cursor cursor = {.selection = selection};

    for (const struct tl_sample *sample; (sample = tl_sample_next(&cursor));)
        tl_counts_add(counts, sample->stack);
    return counts;
}

guint tl_function_hash(const void *frame)
{
    return g_direct_hash(((const struct tl_frame *)frame)->function);
}

gboolean tl_function_equal(const void *left, const void *right)
{
    const struct tl_frame *a = left, *b = right;

    return a->function == b->function && a->module == b->module;
}

int tl_function_compare(const struct tl_frame *a, const struct tl_frame *b)
{
    return strcmp(a->function, b->function) ?: strcmp(a->module, b->module);
}
