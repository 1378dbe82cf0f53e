#include "clues.h"

static guint hash_suspect(const void *key)
{
    const struct tl_suspect *suspect = key;

    return g_direct_hash(suspect->row) * 31 + g_direct_hash(suspect->process);
}

static gboolean equal_suspects(const void *left, const void *right)
{
    const struct tl_suspect *a = left, *b = right;

    return a->row == b->row && a->process == b->process && a->function == b->function;
}

struct tl_suspect *tl_clues_suspect(struct tl_clues *clues, const struct tl_stored_thread *thread,
                                    const struct tl_hidden_lock *row, const char *function)
{
    struct tl_suspect key = {row, thread->base.process,
                             .function = row == tl_catalogue_other_lock() ? function : NULL};
    struct tl_suspect *suspect = g_hash_table_lookup(clues->suspects, &key);

    if (!suspect)
        g_hash_table_add(clues->suspects, suspect = g_memdup2(&key, sizeof key));
    return suspect;
}

void tl_suspect_convict(struct tl_builder *builder, struct tl_suspect *suspect)
{
    if (suspect->object)
        return;
    suspect->object = tl_objects_make_up(builder, TL_WAIT_LOCK);
    suspect->object->base.kind = suspect->row->kind;
    suspect->object->base.hidden = suspect->row;
    suspect->object->draft->is_lock = true;
}

bool tl_reason_is_mmap_lock(const struct tl_context *reason)
{
    return reason->call && g_str_has_suffix(reason->call, TL_MMAP_LOCK_REASON);
}

static struct tl_clue read_clue(struct tl_clues *clues, const struct tl_stored_thread *thread,
                                const struct tl_stack *stack, enum tl_clue_source source)
{
    struct tl_sighting *seen = &clues->sightings[stack->index];

    if (seen->part == TL_LOCK_PART_NONE)
        *seen = tl_catalogue_recognise(stack);
    return (struct tl_clue){
        .thread = thread,
        .stack = stack,
        .suspect = seen->row ? tl_clues_suspect(clues, thread, seen->row, seen->function) : NULL,
        .function = seen->function,
        .source = source,
        .part = seen->part,
        .stack_id = clues->stack_ids[stack->index]};
}

static void add_samples(struct tl_clues *clues)
{
    const GArray *samples = clues->builder->model->base.samples;

    for (guint i = 0; i < samples->len; i++) {
        struct tl_sample *sample = &g_array_index(samples, struct tl_sample, i);
        struct tl_clue clue =
            read_clue(clues, (const void *)sample->thread, sample->stack, TL_CLUE_SAMPLE);

        clue.time_ns = sample->time_ns;
        clue.sample = sample;
        if (clue.suspect)
            g_array_append_val(clues->list, clue);
    }
}

static bool is_futex(const struct tl_context *reason)
{
    return reason->key.kind == TL_WAIT_FUTEX || reason->key.kind == TL_WAIT_LOCK;
}

/* With tracepoints the kernel names every block, and only a look has a stack. */
static void add_looks(struct tl_clues *clues, const struct tl_stored_thread *thread)
{
    const struct tl_builder *builder = clues->builder;

    for (guint i = 0; i < thread->draft->sched_events->len; i++) {
        const struct tl_sched_event *sched_event = tl_sched_at(thread, i);

        if (sched_event->type != TL_SCHED_REASON)
            continue;

        const struct tl_context *reason = tl_builder_context_at(builder, sched_event->detail);
        bool is_look = tl_model_scheduler_in(&builder->model->base, sched_event->time_ns,
                                             sched_event->time_ns) != TL_SCHEDULER_TRACEPOINTS;

        if ((!reason->stack->depth && (!is_look || is_futex(reason))) ||
            tl_is_in_wrapped_wait(builder, thread, sched_event->time_ns))
            continue;

        struct tl_clue clue = read_clue(clues, thread, reason->stack, TL_CLUE_LOOK);

        clue.time_ns = sched_event->time_ns;
        clue.part = TL_LOCK_PART_COLLISION;
        if (tl_reason_is_mmap_lock(reason))
            clue.suspect = tl_clues_suspect(clues, thread, tl_catalogue_mmap_lock(), NULL);
        else if (!is_futex(reason))
            clue.suspect = NULL;
        g_array_append_val(clues->list, clue);
    }
}

/* Attaching traces every futex call, those of the C library too. */
static void add_waits(struct tl_clues *clues, const struct tl_stored_thread *thread)
{
    for (guint i = 0; i < thread->waits->len; i++) {
        const struct tl_stored_wait *wait = tl_stored_wait_at(thread, i);
        const struct tl_context *context = tl_builder_context_at(clues->builder, wait->context);
        struct tl_clue clue = read_clue(clues, thread, context->stack, TL_CLUE_WAIT);

        if (!clue.suspect || context->call)
            continue;
        clue.time_ns = wait->end_ns;
        g_array_append_val(clues->list, clue);
        if (clue.part != TL_LOCK_PART_COLLISION || !context->object ||
            context->object->base.kind != TL_OBJECT_FUTEX)
            continue;
        context->object->base.kind = clue.suspect->row->kind;
        context->object->base.hidden = clue.suspect->row;
        context->object->base.name = NULL;
        context->object->draft->variable = clue.function;
        clue.suspect->object = clue.suspect->object ?: context->object;
    }
}

static int compare_clues(const void *left, const void *right)
{
    const struct tl_clue *a = left, *b = right;

    return TL_COMPARE(a->thread->base.index, b->thread->base.index)
               ?: TL_COMPARE(a->time_ns, b->time_ns);
}

struct tl_clues tl_clues_gather(struct tl_builder *builder)
{
    const struct tl_model *model = &builder->model->base;
    struct tl_clues clues = {builder, g_array_new(false, false, sizeof(struct tl_clue)),
                             g_hash_table_new_full(hash_suspect, equal_suspects, g_free, NULL),
                             g_new0(struct tl_sighting, model->stacks->len),
                             g_new0(uint32_t, model->stacks->len)};
    GHashTableIter stacks;
    void *id, *stack;

    for (g_hash_table_iter_init(&stacks, builder->stacks_by_id);
         g_hash_table_iter_next(&stacks, &id, &stack);)
        clues.stack_ids[((const struct tl_stack *)stack)->index] = GPOINTER_TO_UINT(id);
    add_samples(&clues);
    for (guint i = 0; i < model->threads->len; i++) {
        add_looks(&clues, model->threads->pdata[i]);
        add_waits(&clues, model->threads->pdata[i]);
    }
    g_array_sort(clues.list, compare_clues);
    return clues;
}

void tl_clues_clear(struct tl_clues *clues)
{
    g_array_unref(clues->list);
    g_hash_table_unref(clues->suspects);
    g_free(clues->sightings);
    g_free(clues->stack_ids);
}
