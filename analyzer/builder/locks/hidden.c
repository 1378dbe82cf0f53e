/* Decides which hidden locks were contended, names them, and marks the samples that they cost. */
#include "clues.h"

/* One collision can be chance, as when the recorder takes a holder's core. */
#define LEAST_COLLISIONS 2
/* Any program sleeps a little for its address space as it starts threads. A look stands for 10 ms.
 */
#define LEAST_MMAP_SLEEP_NS 20000000
#define LEAST_MMAP_LOOKS 4
/* A call competes if another thread was seen at its lock within so many periods of the samples. */
#define COMPANY_PERIODS 5

static void convict_by_collisions(struct tl_clues *clues)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < clues->list->len; i++) {
        const struct tl_clue *clue = &g_array_index(clues->list, struct tl_clue, i);

        if (!clue->suspect || clue->part != TL_LOCK_PART_COLLISION ||
            clue->suspect->row == tl_catalogue_mmap_lock())
            continue;

        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, clue->suspect)) + 1;

        g_hash_table_insert(counts, clue->suspect, GUINT_TO_POINTER(count));
        /* A look stands for a wait, which has a length of its own. */
        if (count >= LEAST_COLLISIONS || clue->source == TL_CLUE_LOOK)
            tl_suspect_convict(clues->builder, clue->suspect);
    }
}

/* Without tracepoints, only the blocks that were looked at have this reason. */
static void convict_by_kernel(struct tl_clues *clues, const struct tl_stored_thread *thread)
{
    struct tl_builder *builder = clues->builder;
    const struct tl_model *model = &builder->model->base;
    uint32_t sched_event = 0;

    for (struct tl_block block; tl_block_next(thread, &sched_event, thread->base.end_ns, &block);) {
        bool by_stranger = block.waking_ns != TL_UNMEASURED &&
                           !tl_builder_context_at(builder, block.waker)->thread;

        if (!tl_reason_is_mmap_lock(tl_builder_context_at(builder, block.reason)) || by_stranger ||
            tl_is_in_wrapped_wait(builder, thread, block.out_ns))
            continue;

        struct tl_suspect *suspect =
            tl_clues_suspect(clues, thread, tl_catalogue_mmap_lock(), NULL);

        suspect->slept_ns +=
            (block.waking_ns == TL_UNMEASURED ? block.in_ns : block.waking_ns) - block.out_ns;
        suspect->looks +=
            tl_model_scheduler_in(model, block.out_ns, block.out_ns) != TL_SCHEDULER_TRACEPOINTS;
        if (suspect->slept_ns >= LEAST_MMAP_SLEEP_NS || suspect->looks >= LEAST_MMAP_LOOKS)
            tl_suspect_convict(builder, suspect);
    }
}

struct candidate {
    const struct tl_hidden_lock *row;
    const char *function;
    unsigned votes;
};

static struct candidate *find_candidate(GArray *candidates, const struct tl_clue *clue)
{
    for (guint i = 0; i < candidates->len; i++) {
        struct candidate *candidate = &g_array_index(candidates, struct candidate, i);

        if (candidate->row == clue->suspect->row && candidate->function == clue->function)
            return candidate;
    }
    g_array_append_val(candidates, ((struct candidate){clue->suspect->row, clue->function, 0}));
    return &g_array_index(candidates, struct candidate, candidates->len - 1);
}

/* Of the functions that take one lock, the one that was seen most. */
static const char *most_seen(const GArray *candidates, const struct tl_hidden_lock *row)
{
    const struct candidate *best = NULL;

    for (guint i = 0; i < candidates->len; i++) {
        const struct candidate *candidate = &g_array_index(candidates, struct candidate, i);

        if (candidate->row == row && (!best || candidate->votes > best->votes))
            best = candidate;
    }
    return best ? best->function : NULL;
}

static void name_locks(const struct tl_clues *clues)
{
    g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(struct candidate));
    const GPtrArray *objects = clues->builder->model->base.objects;

    for (guint i = 0; i < clues->list->len; i++) {
        const struct tl_clue *clue = &g_array_index(clues->list, struct tl_clue, i);

        if (!clue->suspect || !clue->suspect->object)
            continue;
        find_candidate(candidates, clue)->votes++;
        clue->suspect->object->draft->variable = clue->function;
    }
    for (guint i = 0; i < objects->len; i++) {
        struct tl_stored_object *object = objects->pdata[i];
        const struct tl_hidden_lock *row = object->base.hidden;

        if (row)
            object->draft->variable = tl_builder_text(
                clues->builder, row == tl_catalogue_other_lock()
                                    ? object->draft->variable
                                    : row->name ?: most_seen(candidates, row));
    }
}

static int compare_by_lock(const void *left, const void *right)
{
    const struct tl_clue *a = left, *b = right;

    return TL_COMPARE((uintptr_t)a->suspect, (uintptr_t)b->suspect)
               ?: TL_COMPARE(a->time_ns, b->time_ns);
}

static void mark_sample(const struct tl_clue *clue, const struct tl_clue *other, int64_t reach_ns)
{
    if (clue->sample && clue->suspect && clue->suspect->object &&
        (clue->part == TL_LOCK_PART_COLLISION ||
         (other && other->suspect == clue->suspect &&
          ABS(other->time_ns - clue->time_ns) <= reach_ns))) {
        clue->sample->lock = &clue->suspect->object->base;
        clue->sample->part = clue->part;
    }
}

/* A thread that has a function to itself pays nothing for its lock. */
static void mark_samples(struct tl_clues *clues)
{
    const struct tl_run_sampling *sampling = &clues->builder->model->base.run->sampling;
    int64_t reach_ns = COMPANY_PERIODS * (int64_t)MIN(sampling->period, INT32_MAX);

    g_array_sort(clues->list, compare_by_lock);
    for (int step = -1; step <= 1 && sampling->is_clock; step += 2) {
        const struct tl_clue *last = NULL, *other = NULL;

        for (guint i = step > 0 ? 0 : clues->list->len - 1; i < clues->list->len; i += step) {
            const struct tl_clue *clue = &g_array_index(clues->list, struct tl_clue, i);

            other = last && last->thread != clue->thread ? last : other;
            last = clue;
            mark_sample(clue, other, reach_ns);
        }
    }
}

void tl_hidden_locks_find(struct tl_builder *builder)
{
    struct tl_clues clues = tl_clues_gather(builder);

    convict_by_collisions(&clues);
    for (guint i = 0; i < builder->model->base.threads->len; i++)
        convict_by_kernel(&clues, builder->model->base.threads->pdata[i]);
    tl_hidden_waits_add(&clues);
    name_locks(&clues);
    mark_samples(&clues);
    tl_clues_clear(&clues);
}
