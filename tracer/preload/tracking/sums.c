#include "sums.h"

#include "tracer/preload/base/arena.h"

#define FIRST_CAPACITY 64

struct tl_sum *tl_sums_append(struct tl_sum_chain *chain, enum tl_chain which)
{
    struct tl_tally_block *block = chain->last;
    if (!block || block->count >= TL_TALLIES_PER_BLOCK) {
        block = tl_layout_link_block(tl_process.shared,
                                     block ? &block->next : &tl_self.slot->chains[which]);
        if (!block)
            return NULL;
        chain->last = block;
    }
    return &block->sums[block->count++ % TL_TALLIES_PER_BLOCK];
}

/* The chain goes into a slot of its own, which looks like that of a thread that has ended. */
bool tl_sums_hand_over(struct tl_sum_chain *chain, enum tl_chain which)
{
    struct tl_thread_slot *own = tl_self.slot, *carrier = tl_layout_take_slot(tl_process.shared);
    if (!carrier)
        return false;
    carrier->pid = own->pid;
    carrier->tid = own->tid;
    carrier->begin_ns = own->begin_ns;
    carrier->end_ns = tl_now_ns();
    carrier->chains[which] = own->chains[which];
    own->chains[which] = 0;
    carrier->state = TL_SLOT_ENDED;
    chain->last = NULL;
    return true;
}

static bool grow(struct tl_sum_index *index)
{
    struct tl_sum_index larger = {
        .capacity = index->capacity ? 2 * index->capacity : FIRST_CAPACITY, .count = index->count};
    larger.entries = tl_arena_borrow(larger.capacity * sizeof *larger.entries);
    if (!larger.entries)
        return false;
    for (uint32_t i = 0; i < index->capacity; i++)
        if (index->entries[i].key != 0)
            *tl_sum_index_probe(&larger, index->entries[i].key) = index->entries[i];
    tl_sum_index_clear(index);
    *index = larger;
    return true;
}

void tl_sum_index_add(struct tl_sum_index *index, uint64_t key, struct tl_sum *sum)
{
    if (2 * index->count >= index->capacity && !grow(index))
        return;
    *tl_sum_index_probe(index, key) = (struct tl_sum_entry){key, sum};
    index->count++;
}

void tl_sum_index_clear(struct tl_sum_index *index)
{
    if (index->entries)
        tl_arena_give_back(index->entries, index->capacity * sizeof *index->entries);
    *index = (struct tl_sum_index){0};
}
