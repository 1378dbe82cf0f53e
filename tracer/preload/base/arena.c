#include "arena.h"

#include "tracer/shared/layout.h"

#include <string.h>
#include <sys/mman.h>

#define CHUNK_BYTES ((size_t)512 * 1024)
#define LARGEST_REUSED_ORDER 16
#define ADDRESS_BITS 48

struct chunk {
    _Atomic size_t used;
    _Alignas(TL_CACHE_LINE) char bytes[CHUNK_BYTES - TL_CACHE_LINE];
};

static struct chunk *_Atomic current;

void *tl_arena_map(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

void *tl_arena_allocate(size_t size)
{
    size += -size % sizeof(uint64_t);
    for (;;) {
        struct chunk *chunk = current;
        size_t offset = chunk ? atomic_fetch_add(&chunk->used, size) : 0;
        if (chunk && offset + size <= sizeof chunk->bytes)
            return chunk->bytes + offset;
        struct chunk *fresh = tl_arena_map(sizeof *fresh);
        if (!fresh)
            return NULL;
        if (!atomic_compare_exchange_strong(&current, &chunk, fresh))
            munmap(fresh, sizeof *fresh);
    }
}

/* By log2 of the size: the first free block, with a count of changes that rules out ABA. */
static _Atomic uint64_t free_lists[LARGEST_REUSED_ORDER + 1];

static unsigned order_of(size_t size)
{
    return 64 - __builtin_clzll((size - 1) | (sizeof(void *) - 1));
}

static void **first_of(uint64_t list)
{
    return (void **)(uintptr_t)(list & (((uint64_t)1 << ADDRESS_BITS) - 1));
}

static uint64_t changed_list(uint64_t list, const void *first)
{
    return ((list >> ADDRESS_BITS) + 1) << ADDRESS_BITS | (uintptr_t)first;
}

void *tl_arena_borrow(size_t size)
{
    unsigned order = order_of(size);
    if (order > LARGEST_REUSED_ORDER)
        return tl_arena_map(size);
    uint64_t list = free_lists[order];
    for (void **block; (block = first_of(list));)
        if (atomic_compare_exchange_weak(&free_lists[order], &list, changed_list(list, *block)))
            return memset(block, 0, size);
    return tl_arena_allocate((size_t)1 << order);
}

void tl_arena_give_back(void *block, size_t size)
{
    unsigned order = order_of(size);
    if (order > LARGEST_REUSED_ORDER) {
        munmap(block, size);
        return;
    }
    uint64_t list = free_lists[order];
    do
        *(void **)block = first_of(list);
    while (!atomic_compare_exchange_weak(&free_lists[order], &list, changed_list(list, block)));
}
