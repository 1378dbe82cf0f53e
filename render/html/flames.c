/* What the flame graph is made of. */
#include "scene.h"

#include <threadlane/analyzer/locks.h>
#include <threadlane/analyzer/profile.h>

/* Exact totals, whatever the sheets of waits and blame leave out. `object` stands for its family.
 */
static const struct tl_sheet_column charge_columns[] = {
    {"object"}, {"stack"}, {"waited"}, {"held"}, {0}};

/* By thread, and then by time. */
static const struct tl_sheet_column sample_columns[] = {
    {"thread", true}, {"time", true}, {"stack"}, {0}};

static void add_charges(struct tl_page_scene *scene, struct tl_sheet *sheet,
                        const struct tl_lock *lock)
{
    const struct tl_site *waiters = (const void *)lock->waiters.by_stack->data;
    const struct tl_site *holders = (const void *)lock->holders.by_stack->data;
    struct tl_page_pool *stacks = &scene->html->stacks;
    int64_t object = tl_pool_place(
        &scene->objects, g_array_index(lock->instances, struct tl_lock_instance, 0).object);

    for (guint i = 0; i < lock->waiters.by_stack->len; i++)
        TL_SHEET_ADD(sheet, object, tl_pool_place(stacks, waiters[i].stack), waiters[i].wait_ns, 0);
    for (guint i = 0; i < lock->holders.by_stack->len; i++)
        TL_SHEET_ADD(sheet, object, tl_pool_place(stacks, holders[i].stack), 0, holders[i].wait_ns);
    TL_SHEET_ADD(sheet, object, TL_SCENE_HANDOFF, 0, lock->handoff_ns);
    TL_SHEET_ADD(sheet, object, TL_SCENE_UNATTRIBUTED, 0, lock->unattributed_ns);
}

/* Of too many samples, every so many are kept, which is a sample too. */
static void add_samples(struct tl_page_scene *scene)
{
    const struct tl_profile *profile = tl_profile_of(scene->results);
    struct tl_sample_cursor cursor = {.selection = scene->results->selection};
    struct tl_sheet *sheet = tl_sheet_create(sample_columns);
    int64_t stride = profile ? profile->samples / (int64_t)(scene->detail / 2) + 1 : 1, seen = 0;

    for (const struct tl_sample *sample; profile && (sample = tl_sample_next(&cursor));)
        if (seen++ % stride == 0)
            TL_SHEET_ADD(sheet, sample->thread->index, sample->time_ns,
                         tl_pool_place(&scene->html->stacks, sample->stack));
    tl_put_integer(scene->data, "sampleStride", stride);
    json_object_object_add(scene->sheets, "samples", tl_sheet_finish(sheet));
}

void tl_scene_add_flames(struct tl_page_scene *scene)
{
    const GArray *locks = tl_locks_of(scene->results)->rows;
    struct tl_sheet *charges = tl_sheet_create(charge_columns);

    for (guint i = 0; i < locks->len && g_array_index(locks, struct tl_lock, i).wait_ns > 0; i++)
        add_charges(scene, charges, &g_array_index(locks, struct tl_lock, i));
    json_object_object_add(scene->sheets, "charges", tl_sheet_finish(charges));
    add_samples(scene);
}
