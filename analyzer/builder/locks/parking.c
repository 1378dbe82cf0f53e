/*
 * Finds the locks of runtimes that put each thread to sleep on a word of its own. Such a word says
 * nothing about the lock, so stacks stand for it: one that waited and one that ended that wait are
 * about the same lock, and so are the two ends of a critical section. Each set of stacks that hangs
 * together becomes a futex, which takes over their waits and wakes.
 */
#include "conventions.h"
#include "locks.h"

/* What is known of one stack. */
struct site {
    struct tl_sleep sleep;
    const struct tl_stored_thread *sleeper; /* the first; NULL if no thread slept here */
    bool several_sleepers, shares_word, was_woken;
    bool takes, releases;
    struct site *leader; /* towards the site that stands for its set; NULL in that one */
    struct tl_stored_object *lock;
};

struct place {
    const struct tl_stored_thread *sleeper;
    bool is_shared;
};

struct parking {
    struct tl_builder *builder;
    struct site *sites;   /* by stack */
    struct place *places; /* by object */
};

/* The sites in one call of a function. */
struct section {
    struct site *taker, *releaser;
    unsigned takers, releasers;
};

static bool is_futex_wait(const struct tl_context *context)
{
    return context->key.kind == TL_WAIT_FUTEX && context->object && context->stack->depth;
}

static struct site *site_of(const struct parking *parking, const struct tl_context *context)
{
    return &parking->sites[context->stack->index];
}

static struct site *leader_of(struct site *site)
{
    for (; site->leader; site = site->leader) {
        if (site->leader->leader)
            site->leader = site->leader->leader;
    }
    return site;
}

static void unite(struct site *a, struct site *b)
{
    if (leader_of(a) != leader_of(b))
        leader_of(a)->leader = leader_of(b);
}

typedef void visitor(struct parking *parking, const struct tl_stored_thread *thread,
                     const struct tl_stored_wait *wait, const struct tl_context *context);

static void visit_futex_waits(struct parking *parking, visitor *visit)
{
    const GPtrArray *threads = parking->builder->model->base.threads;

    for (guint i = 0; i < threads->len; i++) {
        const struct tl_stored_thread *thread = threads->pdata[i];

        for (guint j = 0; j < thread->waits->len; j++) {
            const struct tl_stored_wait *wait = tl_stored_wait_at(thread, j);
            const struct tl_context *context =
                tl_builder_context_at(parking->builder, wait->context);

            if (is_futex_wait(context))
                visit(parking, thread, wait, context);
        }
    }
}

static void note_sleeper(struct parking *parking, const struct tl_stored_thread *thread,
                         const struct tl_stored_wait *wait G_GNUC_UNUSED,
                         const struct tl_context *context)
{
    struct place *place = &parking->places[context->object->base.index];
    struct site *site = site_of(parking, context);

    if (!site->sleeper) {
        site->sleeper = thread;
        site->sleep = tl_conventions_read(context->stack);
    }
    site->several_sleepers |= site->sleeper != thread;
    site->was_woken |= context->key.flags == TL_OUTCOME_DONE;
    place->sleeper = place->sleeper ?: thread;
    place->is_shared |= place->sleeper != thread;
}

/* In an unknown runtime, threads that pass through the same code and never meet at a word. */
static bool parks(const struct site *site)
{
    if (site->sleep.word != TL_WORD_UNTOLD)
        return site->sleep.word == TL_WORD_OF_THREAD;
    return site->several_sleepers && site->was_woken && !site->shares_word;
}

/* The program's frames in a stack, less the innermost `skipped`, as a key. */
static GBytes *own_frames(const struct tl_stack *stack, unsigned skipped)
{
    GPtrArray *frames = g_ptr_array_new();

    for (uint32_t depth = 0, seen = 0; depth < stack->depth; depth++) {
        if (!tl_frame_is_runtime(stack->frames[depth]) && seen++ >= skipped)
            g_ptr_array_add(frames, (void *)stack->frames[depth]);
    }
    gsize size = frames->len * sizeof(void *);

    return g_bytes_new_take(g_ptr_array_free(frames, false), size);
}

static GHashTable *table_by_frames(GDestroyNotify destroy_value)
{
    return g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                 destroy_value);
}

static void find_takers(struct parking *parking)
{
    const struct tl_stored_model *model = parking->builder->model;
    const GPtrArray *stacks = model->base.stacks;
    g_autoptr(GHashTable) guards = table_by_frames(NULL);

    for (guint i = 0; i < model->contexts->len; i++) {
        const struct tl_context *context = model->contexts->pdata[i];

        if (is_futex_wait(context) && parking->places[context->object->base.index].is_shared)
            site_of(parking, context)->shares_word = true;
    }
    for (guint i = 0; i < stacks->len; i++) {
        if (parking->sites[i].sleep.meaning == TL_SLEEP_GUARD)
            g_hash_table_add(guards, own_frames(stacks->pdata[i], 0));
    }
    for (guint i = 0; i < stacks->len; i++) {
        struct site *site = &parking->sites[i];

        if (!parks(site) || site->sleep.meaning != TL_SLEEP_LOCK)
            continue;
        g_autoptr(GBytes) call = own_frames(stacks->pdata[i], 0);

        /* A sleep with no frame of the program's is for one of the runtime's own locks. */
        site->takes = g_bytes_get_size(call) && !g_hash_table_contains(guards, call);
    }
}

static int compare_wakes(const void *left, const void *right, void *builder)
{
    const struct tl_stored_wake *a = left, *b = right;

    return TL_COMPARE(tl_builder_instant(builder, a->at_ns), tl_builder_instant(builder, b->at_ns));
}

static void mark_places(struct parking *parking)
{
    struct tl_builder *builder = parking->builder;

    for (guint i = 0; i < builder->model->contexts->len; i++) {
        const struct tl_context *context = tl_builder_context_at(builder, i);

        if (!is_futex_wait(context) || !parks(site_of(parking, context)))
            continue;
        struct tl_object_draft *draft = context->object->draft;

        if (!draft->is_parking_place && draft->wakes)
            g_qsort_with_data(draft->wakes->data, (int)draft->wakes->len, draft->wakes->row_size,
                              compare_wakes, builder);
        draft->is_parking_place = true;
    }
}

/* The wake that ended a wait for a lock is marked by a `skip` of 0, to be moved to that lock. */
static void link_to_release(struct parking *parking, const struct tl_stored_thread *thread,
                            const struct tl_stored_wait *wait, const struct tl_context *context)
{
    const struct tl_builder *builder = parking->builder;
    const struct tl_rows *wakes = context->object->draft->wakes;
    const struct tl_stored_wake *first = wakes ? (const void *)wakes->data : NULL;
    uint32_t after;

    if (!first || !site_of(parking, context)->takes || context->key.flags != TL_OUTCOME_DONE)
        return;
    TL_BISECT(after, wakes->len, tl_builder_instant(builder, first[after].at_ns) > wait->end_ns);
    if (!after || tl_builder_instant(builder, first[after - 1].at_ns) < wait->begin_ns)
        return;
    const struct tl_context *release = tl_builder_context_at(builder, first[after - 1].context);

    if (release->thread == thread || !release->stack->depth)
        return;
    TL_ROW(wakes, struct tl_stored_wake, after - 1).skip = 0;
    site_of(parking, release)->releases = true;
    unite(site_of(parking, release), site_of(parking, context));
}

static struct section *section_at(GHashTable *sections, GBytes *call)
{
    struct section *section = g_hash_table_lookup(sections, call);

    if (!section) {
        section = g_new0(struct section, 1);
        g_hash_table_insert(sections, g_bytes_ref(call), section);
    }
    return section;
}

/* A function that waits in one place and releases in one place does both for the same lock. */
static void unite_sections(struct parking *parking)
{
    const GPtrArray *stacks = parking->builder->model->base.stacks;
    g_autoptr(GHashTable) sections = table_by_frames(g_free);
    GHashTableIter each;

    for (guint i = 0; i < stacks->len; i++) {
        if (!parking->sites[i].takes)
            continue;
        g_autoptr(GBytes) call = own_frames(stacks->pdata[i], 1);
        struct section *section = section_at(sections, call);

        section->taker = &parking->sites[i];
        section->takers++;
    }
    for (guint i = 0; i < stacks->len; i++) {
        if (!parking->sites[i].releases)
            continue;
        /* Where the release was a tail call, its function is gone from the stack already. */
        g_autoptr(GBytes) whole = own_frames(stacks->pdata[i], 0);
        g_autoptr(GBytes) call = own_frames(stacks->pdata[i], 1);
        struct section *section = g_hash_table_lookup(sections, whole);

        section = section && section->takers ? section : section_at(sections, call);
        section->releaser = &parking->sites[i];
        section->releasers++;
    }
    g_hash_table_iter_init(&each, sections);
    for (void *call, *value; g_hash_table_iter_next(&each, &call, &value);) {
        const struct section *section = value;

        if (g_bytes_get_size(call) && section->takers == 1 && section->releasers == 1)
            unite(section->taker, section->releaser);
    }
}

static struct tl_stored_object *lock_of(struct parking *parking, struct site *site)
{
    struct site *leader = leader_of(site);

    if (!leader->lock) {
        leader->lock = tl_objects_make_up(parking->builder, TL_WAIT_FUTEX);
        leader->lock->draft->is_lock = true;
        leader->lock->draft->wakes = tl_rows_create(sizeof(struct tl_stored_wake));
    }
    return leader->lock;
}

static void move_releases(struct parking *parking, struct tl_rows *wakes)
{
    guint kept = 0;

    for (guint i = 0; i < wakes->len; i++) {
        struct tl_stored_wake wake = TL_ROW(wakes, struct tl_stored_wake, i);
        const struct tl_context *context = tl_builder_context_at(parking->builder, wake.context);
        struct tl_context_key key = context->key;

        if (wake.skip) {
            TL_ROW(wakes, struct tl_stored_wake, kept++) = wake;
            continue;
        }
        struct tl_stored_object *lock = lock_of(parking, site_of(parking, context));

        key.object = lock->draft->id;
        wake.context = tl_builder_context(parking->builder, key)->index;
        tl_rows_append(lock->draft->wakes, &wake, 1);
    }
    tl_rows_resize(wakes, kept);
}

static void move_to_locks(struct parking *parking)
{
    struct tl_builder *builder = parking->builder;

    for (guint i = 0; i < builder->model->contexts->len; i++) {
        struct tl_context *context = tl_builder_context_at(builder, i);

        if (!is_futex_wait(context) || !site_of(parking, context)->takes)
            continue;
        tl_builder_change_context(builder, context, TL_WAIT_LOCK);
        context->object = lock_of(parking, site_of(parking, context));
        context->key.object = context->object->draft->id;
    }
    for (guint i = 0; i < builder->model->base.objects->len; i++) {
        const struct tl_stored_object *object = builder->model->base.objects->pdata[i];

        if (object->draft->is_parking_place && object->draft->wakes)
            move_releases(parking, object->draft->wakes);
    }
}

void tl_parking_find_locks(struct tl_builder *builder)
{
    const struct tl_model *model = &builder->model->base;
    g_autofree struct site *sites = g_new0(struct site, model->stacks->len);
    g_autofree struct place *places = g_new0(struct place, model->objects->len + 1);
    struct parking parking = {builder, sites, places};

    visit_futex_waits(&parking, note_sleeper);
    find_takers(&parking);
    mark_places(&parking);
    visit_futex_waits(&parking, link_to_release);
    unite_sections(&parking);
    move_to_locks(&parking);
}
