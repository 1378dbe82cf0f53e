/* C's allocation functions. glibc's reallocarray, strdup and the like call these. */
#include "heap.h"
#include "tracer/preload/base/modules.h"
#include "tracer/preload/base/real.h"

#include <dlfcn.h>
#include <link.h>
#include <malloc.h>
#include <stdlib.h>

TL_WRAPPER(void, free, (void *address))
{
    tl_heap_freeing(TL_CALLER, address);
    TL_REAL(free)(address);
}

/* dlsym() calls free() on its last error message, so the real free is looked up first. */
#define ALLOCATING_WRAPPER(name, parameters, arguments, bytes)               \
    TL_WRAPPER(void *, name, parameters)                                     \
    {                                                                        \
        (void)TL_REAL(free);                                                 \
        return tl_heap_allocated(TL_CALLER, TL_REAL(name) arguments, bytes); \
    }

ALLOCATING_WRAPPER(malloc, (size_t bytes), (bytes), bytes)
ALLOCATING_WRAPPER(calloc, (size_t count, size_t bytes), (count, bytes), (count * bytes))
ALLOCATING_WRAPPER(aligned_alloc, (size_t alignment, size_t bytes), (alignment, bytes), bytes)
ALLOCATING_WRAPPER(memalign, (size_t alignment, size_t bytes), (alignment, bytes), bytes)
ALLOCATING_WRAPPER(valloc, (size_t bytes), (bytes), bytes)
ALLOCATING_WRAPPER(pvalloc, (size_t bytes), (bytes), bytes)

TL_WRAPPER(int, posix_memalign, (void **address, size_t alignment, size_t bytes))
{
    int error = TL_REAL(posix_memalign)(address, alignment, bytes);
    if (error == 0)
        tl_heap_allocated(TL_CALLER, *address, bytes);
    return error;
}

/* It ends one block and begins another, even in place. With no bytes, it frees. */
TL_WRAPPER(void *, realloc, (void *former, size_t bytes))
{
    struct tl_heap_block block = tl_heap_withdraw(TL_CALLER, former);
    void *address = TL_REAL(realloc)(former, bytes);
    tl_heap_settle(TL_CALLER, &block, address || bytes == 0);
    return tl_heap_allocated(TL_CALLER, address, bytes);
}

/* An executable that takes malloc's address may stand for it with a stub, which leads here. */
static bool is_stub(const void *address)
{
    Dl_info place;
    const ElfW(Sym) *symbol = NULL;
    return dladdr1(address, &place, (void **)&symbol, RTLD_DL_SYMENT) && symbol &&
           symbol->st_shndx == SHN_UNDEF;
}

__attribute__((constructor)) static void look_for_own_allocator(void)
{
    if (!tl_enter(TL_CALLER))
        return;
    const void *first = dlsym(RTLD_DEFAULT, "malloc");
    if (!tl_modules_find_own((uintptr_t)first) && !is_stub(first))
        tl_process_count_shortfall(TL_SHORT_OF_MALLOC);
    tl_leave();
}
