/* The samples that kept other threads waiting: a lock's holders, and the critical path. */
#include "counts.h"

#include <threadlane/analyzer/blame.h>
#include <threadlane/analyzer/critical_path.h>

/* In a summed run of holds, a sample is taken to be inside one if they fill this much of it. */
#define CERTAIN_DUTY 0.9

/* Sets, since a thread can hold several locks of a family at once. */
struct held {
    GHashTable *certain, *uncertain;
};

struct gathering {
    const struct tl_model *model;
    struct held *by_family;
};

/*
 * Of a bare futex only the releases that woke somebody are seen, and the lock may have changed
 * hands many times before one. So a sample must also lie within the function that released it.
 */
static bool is_certain(const struct tl_object *lock, const struct tl_hold *hold,
                       const struct tl_sample *sample)
{
    if (!tl_object_kind_has(lock->kind, TL_TRAIT_SLOW_PATHS_ONLY) || !hold->stack->caller)
        return hold->duty >= CERTAIN_DUTY;
    for (uint32_t depth = 0; depth < sample->stack->depth; depth++) {
        if (tl_function_equal(sample->stack->frames[depth], hold->stack->caller))
            return true;
    }
    return false;
}

static void gather(const struct tl_blame *blame, void *context)
{
    const struct gathering *gathering = context;
    struct held *held = &gathering->by_family[blame->lock->family->index];

    if (!held->certain)
        *held = (struct held){g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
    for (uint32_t i = 0; i < blame->share_count; i++) {
        const struct tl_hold *hold = &blame->shares[i].hold;
        const struct tl_sample *sample;

        if (!hold->thread || !blame->shares[i].wait_ns)
            continue;
        for (uint32_t place = tl_samples_find(gathering->model, hold->thread, blame->from_ns);
             (sample = tl_sample_before(gathering->model, place, hold->thread, blame->to_ns));
             place++)
            g_hash_table_add(is_certain(blame->lock, hold, sample) ? held->certain
                                                                   : held->uncertain,
                             (void *)sample);
    }
}

static struct tl_holder_profile conclude(const struct tl_family *family, const struct held *held)
{
    g_autoptr(GHashTable) counts = tl_counts_create();
    GHashTableIter each;
    const struct tl_sample *sample;

    g_hash_table_iter_init(&each, held->certain);
    while (g_hash_table_iter_next(&each, (void **)&sample, NULL)) {
        tl_counts_add(counts, sample->stack);
        g_hash_table_remove(held->uncertain, sample);
    }
    return (struct tl_holder_profile){family, tl_profile_create(counts),
                                      g_hash_table_size(held->uncertain)};
}

static int compare_holders(const void *left, const void *right)
{
    const struct tl_holder_profile *a = left, *b = right;

    return TL_COMPARE(b->profile->samples, a->profile->samples)
               ?: TL_COMPARE(b->uncertain, a->uncertain);
}

static void clear_holders(void *row)
{
    tl_profile_destroy(((struct tl_holder_profile *)row)->profile);
}

static void *analyze_holders(struct tl_results *results)
{
    const GPtrArray *families = results->model->families;
    g_autofree struct held *by_family = g_new0(struct held, families->len + 1);
    GArray *rows = g_array_new(false, false, sizeof(struct tl_holder_profile));

    g_array_set_clear_func(rows, clear_holders);
    tl_blame_walk(results->selection, gather, &(struct gathering){results->model, by_family});
    for (guint i = 0; i < families->len; i++) {
        const struct held *held = &by_family[i];

        if (!held->certain)
            continue;
        if (g_hash_table_size(held->certain) || g_hash_table_size(held->uncertain)) {
            struct tl_holder_profile row = conclude(families->pdata[i], held);

            g_array_append_val(rows, row);
        }
        g_hash_table_unref(held->certain);
        g_hash_table_unref(held->uncertain);
    }
    g_array_sort(rows, compare_holders);
    return rows;
}

const GArray *tl_holder_profiles_of(struct tl_results *results)
{
    static const struct tl_analysis analysis = {analyze_holders, (GDestroyNotify)g_array_unref};

    return results->model->run->sampling.event ? tl_results_get(results, &analysis) : NULL;
}

static void *analyze_path(struct tl_results *results)
{
    const struct tl_model *model = results->model;
    const struct tl_critical_path *path = tl_critical_path_of(results);
    g_autoptr(GHashTable) counts = tl_counts_create();

    for (guint i = 0; i < path->stretch_count; i++) {
        struct tl_path_stretch stay = tl_path_stretch(path, i);
        const struct tl_sample *sample;

        for (uint32_t place = tl_samples_find(model, stay.thread, stay.start_ns);
             (sample = tl_sample_before(model, place, stay.thread, stay.end_ns)); place++)
            tl_counts_add(counts, sample->stack);
    }
    return tl_profile_create(counts);
}

const struct tl_profile *tl_path_profile_of(struct tl_results *results)
{
    static const struct tl_analysis analysis = {analyze_path, tl_profile_destroy};

    return results->model->run->sampling.event ? tl_results_get(results, &analysis) : NULL;
}
