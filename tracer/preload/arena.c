#include "arena.h"

#include "tracer/shared/layout.h"

#include <sys/mman.h>

#define CHUNK_BYTES ((size_t)256 * 1024)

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
