#include "sites.h"

#include "hold_samples.h"
#include "stacks.h"
#include "tracer/preload/base/arena.h"
#include "tracer/preload/output/emit.h"
#include "tracer/preload/output/lttng.h"

#define FIRST_CAPACITY 128
#define MAX_CAPACITY (FIRST_CAPACITY << 10)
#define GROWTH 4

static struct tl_call_site no_sites[1];
static __thread uint32_t site_count;
static __thread struct tl_tally_block *last_block;

static void replace_table(struct tl_call_site *sites, uint32_t capacity)
{
    if (tl_self.site_mask > 0)
        tl_arena_give_back(tl_self.sites, (tl_self.site_mask + 1) * sizeof *sites);
    tl_self.sites = sites;
    tl_self.site_mask = capacity - 1;
}

void tl_sites_release(void)
{
    /* A hold that is being timed points to its tally. */
    for (unsigned i = 0; i < tl_self.held_count; i++)
        tl_self.held[i].address &= ~TL_HOLDING_TIMED;
    replace_table(no_sites, 1);
    site_count = 0;
}

static void emit_tally(void *unused, const struct tl_tally_record *tally)
{
    (void)unused;
    tl_emit(TL_RECORD_tally, tally);
}

void tl_sites_settle_tallies(void)
{
    tl_self.slot->tally_version++;
    tl_layout_visit_tallies(tl_process.shared, tl_self.slot, false, emit_tally, NULL);
    tl_layout_zero_tallies(tl_process.shared, tl_self.slot);
    tl_self.slot->tally_version++;
}

void tl_sites_reset(void)
{
    tl_self.slot->tally_version++;
    tl_layout_visit_tallies(tl_process.shared, tl_self.slot, true, emit_tally, NULL);
    tl_self.slot->tally_version++;
    last_block = &tl_self.slot->tallies;
    tl_sites_release();
}

static struct tl_call_site *insert(struct tl_call_site *sites, uint32_t mask,
                                   const struct tl_call_site *site)
{
    uint32_t index = tl_site_hash(site->key, site->return_address);
    while (sites[index & mask].object)
        index++;
    sites[index & mask] = *site;
    return &sites[index & mask];
}

/* Keeps the table at most half full. */
static bool make_room_for_site(void)
{
    uint32_t old_capacity = tl_self.site_mask + 1;
    if (site_count < old_capacity / 2)
        return true;
    uint32_t capacity = old_capacity == 1 ? FIRST_CAPACITY : old_capacity * GROWTH;
    struct tl_call_site *sites =
        capacity <= MAX_CAPACITY ? tl_arena_borrow(capacity * sizeof *sites) : NULL;
    if (!sites)
        return false;
    for (uint32_t i = 0; i < old_capacity; i++)
        if (tl_self.sites[i].object)
            insert(sites, capacity - 1, &tl_self.sites[i]);
    replace_table(sites, capacity);
    return true;
}

static bool make_room_for_tally(void)
{
    if (last_block->count < TL_TALLIES_PER_BLOCK)
        return true;
    struct tl_tally_block *block = tl_layout_link_block(tl_process.shared, &last_block->next);
    if (block)
        last_block = block;
    return block != NULL;
}

static struct tl_call_site *add(uintptr_t key, uintptr_t place, struct tl_watched_object *object,
                                enum tl_wait_kind kind)
{
    if (!make_room_for_site() || !make_room_for_tally()) {
        tl_sites_reset();
        if (!make_room_for_site()) {
            tl_process_count_shortfall(TL_SHORT_OF_OBJECTS);
            return NULL;
        }
    }
    struct tl_shared_tally *tally = &last_block->tallies[last_block->count % TL_TALLIES_PER_BLOCK];
    *tally = (struct tl_shared_tally){.origin = {tl_object_id(object), tl_stack_capture()},
                                      .kind = kind};
    last_block->count++;
    tl_hold_sample_plan_first(tally, site_count++);
    return insert(tl_self.sites, tl_self.site_mask,
                  &(struct tl_call_site){key, place, object, tally});
}

struct tl_call_site *tl_site_of_lock_at(const volatile void *lock, enum tl_object_kind object_kind,
                                        enum tl_wait_kind kind, uintptr_t return_address)
{
    uintptr_t key = tl_site_key(lock, kind);
    struct tl_call_site *site = tl_site_peek(key, return_address);
    /* LTTng takes its own locks in a thread's destructors, where the guard is not held. */
    if (site || tl_lttng_contains(return_address))
        return site;
    struct tl_watched_object *object = tl_object_find(lock, object_kind);
    if (!object)
        return NULL;
    /* Finding the object may have brought an earlier one at that address back to life. */
    site = tl_site_peek(key, return_address);
    return site ? site : add(key, return_address, object, kind);
}

/* The object of a descriptor has come to stand for another file. */
static void hand_over(struct tl_shared_tally *tally, uint32_t object)
{
    tl_self.slot->tally_version++;
    if (tally->count > 0 && tl_self.slot->paused_since_ns == 0)
        TL_EMIT(tally, .tid = tl_self.tid, .kind = tally->kind, .object = tally->origin.object,
                .stack = tally->origin.stack, .count = tally->count, .bytes = tally->bytes,
                .time_ns = tally->time_ns);
    *tally = (struct tl_shared_tally){.origin = {object, tally->origin.stack}, .kind = tally->kind};
    tl_self.slot->tally_version++;
}

struct tl_call_site *tl_site_of_file(struct tl_watched_object *file, enum tl_wait_kind kind)
{
    uintptr_t key = tl_site_key(file, kind);
    struct tl_call_site *site = tl_site_peek(key, tl_caller_address(tl_self.caller));
    if (site && site->tally->origin.object != tl_object_id(file))
        hand_over(site->tally, tl_object_id(file));
    return site ? site : add(key, tl_caller_address(tl_self.caller), file, kind);
}
