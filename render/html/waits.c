/* Waits, who held the locks meanwhile, and the critical path. In a sheet, -1 stands for none. */
#include "scene.h"

#include <threadlane/analyzer/blame.h>
#include <threadlane/analyzer/critical_path.h>
#include <threadlane/analyzer/requests.h>

/* By thread, and then by time. They are not clipped to the range. */
static const struct tl_sheet_column wait_columns[] = {
    {"thread", true}, {"start", true}, {"length"},    {"kind"},  {"outcome"},
    {"object"},       {"stack"},       {"call"},      {"bytes"}, {"waker"},
    {"wakerStack"},   {"wakeLead"},    {"continued"}, {"idle"},  {0},
};

static void fill_waits(struct tl_sheet *sheet, void *context)
{
    struct tl_page_scene *scene = context;
    struct tl_page_pool *stacks = &scene->html->stacks;
    struct tl_wait_cursor cursor = {.selection = scene->results->selection};

    for (struct tl_selected_wait selected; tl_wait_next(&cursor, &selected);) {
        const struct tl_wait *wait = &selected.wait;

        if (!tl_sheet_admits(sheet, wait->end_ns - wait->begin_ns))
            continue;
        TL_SHEET_ADD(sheet, selected.thread->index, wait->begin_ns, wait->end_ns - wait->begin_ns,
                     wait->kind, wait->outcome, tl_pool_place(&scene->objects, wait->object),
                     tl_pool_place(stacks, wait->stack), tl_pool_place(&scene->texts, wait->call),
                     wait->bytes, wait->waker ? (int64_t)wait->waker->index : -1,
                     tl_pool_place(stacks, wait->waker_stack), wait->end_ns - wait->wake_ns,
                     wait->continued, tl_wait_is_idle(selected.thread, wait));
    }
}

/*
 * A row is one party's part in a stretch of blame. Its time is `length` times `waiters`, less
 * `elsewhere`, which is mostly 0. `heldFor` is how long before the stretch its hold began.
 */
static const struct tl_sheet_column blame_columns[] = {
    {"object"}, {"start", true}, {"length"},  {"waiters"}, {"elsewhere"},
    {"holder"}, {"stack"},       {"heldFor"}, {"holds"},   {0},
};

struct blaming {
    struct tl_page_scene *scene;
    struct tl_sheet *sheet;
};

static void add_part(const struct blaming *blaming, const struct tl_blame *blame, int64_t holder,
                     const struct tl_hold *hold, int64_t wait_ns)
{
    struct tl_page_scene *scene = blaming->scene;
    int64_t length_ns = blame->to_ns - blame->from_ns;

    if (tl_sheet_admits(blaming->sheet, length_ns))
        TL_SHEET_ADD(blaming->sheet, tl_pool_place(&scene->objects, blame->lock), blame->from_ns,
                     length_ns, blame->waiters, length_ns * blame->waiters - wait_ns, holder,
                     tl_pool_place(&scene->html->stacks, hold ? hold->stack : NULL),
                     hold ? blame->from_ns - hold->begin_ns : 0, hold ? hold->count : 0);
}

static void add_blame(const struct tl_blame *blame, void *blaming)
{
    for (uint32_t i = 0; i < blame->share_count; i++) {
        const struct tl_blame_share *share = &blame->shares[i];

        if (share->wait_ns || share->first)
            add_part(blaming, blame, share->hold.thread->index, &share->hold, share->wait_ns);
    }
    if (blame->handoff_ns)
        add_part(blaming, blame, TL_SCENE_HANDOFF, NULL, blame->handoff_ns);
    if (blame->unattributed_ns)
        add_part(blaming, blame, TL_SCENE_UNATTRIBUTED, NULL, blame->unattributed_ns);
}

static void fill_blame(struct tl_sheet *sheet, void *context)
{
    struct tl_page_scene *scene = context;

    tl_blame_walk(scene->results->selection, add_blame, &(struct blaming){scene, sheet});
}

static const struct tl_sheet_column path_columns[] = {{"thread"}, {"start", true}, {"length"}, {0}};

static void fill_path(struct tl_sheet *sheet, void *results)
{
    const struct tl_critical_path *path = tl_critical_path_of(results);

    for (guint i = 0; i < path->stretch_count; i++) {
        struct tl_path_stretch stay = tl_path_stretch(path, i);

        if (tl_sheet_admits(sheet, stay.end_ns - stay.start_ns))
            TL_SHEET_ADD(sheet, stay.thread->index, stay.start_ns, stay.end_ns - stay.start_ns);
    }
}

void tl_scene_add_waits(struct tl_page_scene *scene)
{
    size_t max_rows = scene->detail / 2;

    json_object_object_add(scene->sheets, "waits",
                           tl_sheet_of_longest(wait_columns, max_rows, fill_waits, scene));
    json_object_object_add(scene->sheets, "blame",
                           tl_sheet_of_longest(blame_columns, max_rows, fill_blame, scene));
    json_object_object_add(scene->sheets, "path",
                           tl_sheet_of_longest(path_columns, max_rows, fill_path, scene->results));
}
