/* What the timeline singles out, as render/causes.h chooses it. */
#include "scene.h"

#include <threadlane/analyzer/blame.h>
#include <threadlane/render/causes.h>

/* A lock's lane gets the stretches that are too short for the sheet of blame in this many slots. */
#define SLOTS 8192

/* A row is the waiting that one party caused in one slot. `object` stands for its family. */
static const struct tl_sheet_column brief_columns[] = {{"object"}, {"start", true}, {"length"},
                                                       {"holder"}, {"waited"},      {0}};

struct summing {
    const GPtrArray *locks;
    int64_t from_ns, slot_ns, shortest_ns;
    GHashTable *sums; /* a set of struct sum */
};

struct sum {
    int64_t key; /* first, for g_int64_hash */
    const struct tl_object *lock;
    int64_t start_ns, holder, wait_ns;
};

static void add_part(struct summing *summing, const struct tl_blame *blame, guint lane,
                     int64_t holder, int64_t wait_ns)
{
    int64_t slot = (blame->from_ns - summing->from_ns) / summing->slot_ns;
    struct sum key = {((holder - TL_SCENE_UNATTRIBUTED) * TL_MAX_LOCK_LANES + lane) * SLOTS + slot,
                      blame->lock, summing->from_ns + slot * summing->slot_ns, holder};
    struct sum *sum = g_hash_table_lookup(summing->sums, &key);

    if (!wait_ns)
        return;
    if (!sum)
        g_hash_table_add(summing->sums, sum = g_memdup2(&key, sizeof key));
    sum->wait_ns += wait_ns;
}

static void add_blame(const struct tl_blame *blame, void *context)
{
    struct summing *summing = context;

    for (guint lane = 0;
         lane < summing->locks->len && blame->to_ns - blame->from_ns < summing->shortest_ns;
         lane++) {
        if (((const struct tl_lock *)summing->locks->pdata[lane])->family != blame->lock->family)
            continue;
        for (uint32_t i = 0; i < blame->share_count; i++)
            add_part(summing, blame, lane, blame->shares[i].hold.thread->index,
                     blame->shares[i].wait_ns);
        add_part(summing, blame, lane, TL_SCENE_HANDOFF, blame->handoff_ns);
        add_part(summing, blame, lane, TL_SCENE_UNATTRIBUTED, blame->unattributed_ns);
    }
}

static json_object *sum_brief_stretches(struct tl_page_scene *scene, const GPtrArray *locks)
{
    const struct tl_selection *selection = scene->results->selection;
    json_object *blame = json_object_object_get(scene->sheets, "blame");
    g_autoptr(GHashTable) sums = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    struct summing summing = {
        locks, selection->from_ns, (selection->to_ns - selection->from_ns) / SLOTS + 1,
        json_object_get_int64(json_object_object_get(blame, "shortestNs")), sums};
    struct tl_sheet *sheet = tl_sheet_create(brief_columns);
    GHashTableIter iterator;

    if (summing.shortest_ns && locks->len)
        tl_blame_walk(selection, add_blame, &summing);
    g_hash_table_iter_init(&iterator, sums);
    for (const struct sum *sum; g_hash_table_iter_next(&iterator, (void **)&sum, NULL);)
        TL_SHEET_ADD(sheet, tl_pool_place(&scene->objects, sum->lock), sum->start_ns,
                     summing.slot_ns, sum->holder, sum->wait_ns);
    return tl_sheet_finish(sheet);
}

static void put_spots(json_object *object, const char *key, const GArray *spots)
{
    json_object *list = tl_put_list(object, key);

    for (guint i = 0; i < spots->len; i++) {
        const struct tl_spot *spot = &g_array_index(spots, struct tl_spot, i);
        json_object *described = tl_append_object(list);

        tl_put_integer(described, "thread", spot->thread ? (int64_t)spot->thread->index : -1);
        tl_put_integer(described, "from", spot->from_ns);
        tl_put_integer(described, "to", spot->to_ns);
    }
}

void tl_scene_add_causes(struct tl_page_scene *scene)
{
    g_autoptr(GPtrArray) locks = tl_lane_locks(scene->results);
    g_autoptr(GArray) stuck = tl_stuck_spots(scene->results);
    g_autoptr(tl_finding_mark) mark = tl_finding_mark_create(scene->results);
    json_object *families = tl_put_list(scene->data, "locks");
    json_object *spot = mark ? json_object_new_object() : NULL;

    for (guint i = 0; i < locks->len; i++) {
        const struct tl_lock *lock = locks->pdata[i];

        json_object_array_add(families,
                              json_object_new_int64(tl_pool_place(&scene->families, lock->family)));
    }
    json_object_object_add(scene->sheets, "brief", sum_brief_stretches(scene, locks));
    put_spots(scene->data, "stuck", stuck);
    json_object_object_add(scene->data, "spot", spot);
    if (mark) {
        tl_put_text(spot, "caption", mark->caption);
        put_spots(spot, "places", mark->spots);
    }
}
