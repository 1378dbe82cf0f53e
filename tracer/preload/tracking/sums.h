/*
 * A collector's running totals. They stand in the shared memory, so they are exact even if events
 * are lost or the process is killed. Each thread has its own. Call these under the guard.
 */
#pragma once

#include "stacks.h"
#include "tracer/preload/base/thread.h"

/* The end of one of the slot's chains. Zero it when `tl_self.life` changes. */
struct tl_sum_chain {
    struct tl_tally_block *last;
};

/* Returns a zeroed sum, or NULL if there is no room. */
struct tl_sum *tl_sums_append(struct tl_sum_chain *chain, enum tl_chain which)
    TL_CORE_API(tl_sums_append);

/* Leaves the chain to the recorder, which writes and frees it, and begins an empty one. */
bool tl_sums_hand_over(struct tl_sum_chain *chain, enum tl_chain which)
    TL_CORE_API(tl_sums_hand_over);

/* Finds a thread's sums by a key of the collector's choice, which is never 0. */
struct tl_sum_index {
    struct tl_sum_entry {
        uint64_t key;
        struct tl_sum *sum;
    } * entries;
    uint32_t capacity, count;
};

static inline struct tl_sum_entry *tl_sum_index_probe(const struct tl_sum_index *index,
                                                      uint64_t key)
{
    for (uint64_t place = tl_hash_mix(0, key);; place++) {
        struct tl_sum_entry *entry = &index->entries[place & (index->capacity - 1)];
        if (entry->key == key || entry->key == 0)
            return entry;
    }
}

static inline struct tl_sum *tl_sum_index_find(const struct tl_sum_index *index, uint64_t key)
{
    return index->entries ? tl_sum_index_probe(index, key)->sum : NULL;
}

/* Without memory it does nothing, and the key gets another sum next time. */
void tl_sum_index_add(struct tl_sum_index *index, uint64_t key, struct tl_sum *sum)
    TL_CORE_API(tl_sum_index_add);
void tl_sum_index_clear(struct tl_sum_index *index) TL_CORE_API(tl_sum_index_clear);
