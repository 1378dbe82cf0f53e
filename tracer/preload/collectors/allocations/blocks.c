/* Hash tables with linear probing, enough of them that threads seldom meet at one. */
#include "blocks.h"

#include "tracer/preload/base/arena.h"
#include "tracer/preload/tracking/stacks.h"
#include "tracer/shared/layout.h"

#include <pthread.h>
#include <sys/mman.h>

#define SHARD_COUNT 256
#define FIRST_CAPACITY 16

struct shard {
    _Alignas(TL_CACHE_LINE) pthread_mutex_t lock;
    struct tl_heap_block *blocks;
    size_t capacity, count;
};

/* The kernel zeroes them in a child, which unlocks and empties them however it was forked. */
static struct shard *_Atomic shards;

static struct shard *lock_shard(uintptr_t address)
{
    struct shard *all = shards;
    if (!all) {
        size_t bytes = SHARD_COUNT * sizeof *all;
        struct shard *fresh = tl_arena_map(bytes);
        if (!fresh)
            return NULL;
        madvise(fresh, bytes, MADV_WIPEONFORK);
        if (atomic_compare_exchange_strong(&shards, &all, fresh))
            all = fresh;
        else
            munmap(fresh, bytes);
    }
    struct shard *shard = &all[tl_hash_mix(0, address) % SHARD_COUNT];
    pthread_mutex_lock(&shard->lock);
    return shard;
}

static size_t home_of(uintptr_t address)
{
    return tl_hash_mix(0, address) / SHARD_COUNT;
}

static struct tl_heap_block *at(const struct shard *shard, size_t place)
{
    return &shard->blocks[place & (shard->capacity - 1)];
}

/* Where the block stands, or would. */
static size_t find(const struct shard *shard, uintptr_t address)
{
    size_t place = home_of(address);
    while (at(shard, place)->address != 0 && at(shard, place)->address != address)
        place++;
    return place;
}

static bool grow(struct shard *shard)
{
    struct shard larger = {.capacity = shard->capacity ? 2 * shard->capacity : FIRST_CAPACITY};
    larger.blocks = tl_arena_borrow(larger.capacity * sizeof *larger.blocks);
    if (!larger.blocks)
        return false;
    for (size_t i = 0; i < shard->capacity; i++)
        if (shard->blocks[i].address != 0)
            *at(&larger, find(&larger, shard->blocks[i].address)) = shard->blocks[i];
    if (shard->blocks)
        tl_arena_give_back(shard->blocks, shard->capacity * sizeof *shard->blocks);
    shard->blocks = larger.blocks;
    shard->capacity = larger.capacity;
    return true;
}

bool tl_blocks_add(const struct tl_heap_block *block, struct tl_heap_block *displaced)
{
    struct shard *shard = lock_shard(block->address);
    if (!shard)
        return false;
    bool has_room = 4 * shard->count < 3 * shard->capacity || grow(shard);
    if (has_room) {
        struct tl_heap_block *place = at(shard, find(shard, block->address));
        *displaced = *place;
        *place = *block;
        shard->count += displaced->address == 0;
    }
    pthread_mutex_unlock(&shard->lock);
    return has_room;
}

/* Moves later blocks back into the gap, so that no search stops short of one. */
static void close_gap(struct shard *shard, size_t gap)
{
    for (size_t next = gap + 1; at(shard, next)->address != 0; next++) {
        size_t strayed = (next - home_of(at(shard, next)->address)) & (shard->capacity - 1);
        if (strayed >= next - gap) {
            *at(shard, gap) = *at(shard, next);
            gap = next;
        }
    }
    *at(shard, gap) = (struct tl_heap_block){0};
    shard->count--;
}

struct tl_heap_block tl_blocks_remove(uintptr_t address)
{
    struct tl_heap_block block = {0};
    struct shard *shard = lock_shard(address);
    if (!shard)
        return block;
    if (shard->count > 0) {
        size_t place = find(shard, address);
        block = *at(shard, place);
        if (block.address != 0)
            close_gap(shard, place);
    }
    pthread_mutex_unlock(&shard->lock);
    return block;
}
