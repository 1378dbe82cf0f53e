#include "jvm.h"

#include "tracer/preload/output/emit.h"
#include "tracer/preload/unwind/unwind.h"

#include <dlfcn.h>
#include <string.h>

#define PAGE_BYTES ((uintptr_t)4096)

struct tl_jvm tl_jvm;

static bool read_own(void *context, uintptr_t address, void *bytes, size_t size)
{
    struct tl_own_memory *own = context;
    const size_t count = sizeof own->readable_pages / sizeof *own->readable_pages;
    uintptr_t page = address & -PAGE_BYTES,
              *known = &own->readable_pages[page / PAGE_BYTES % count];
    if (page == 0 || (*known != page && !tl_page_is_readable(page)))
        return false;
    *known = page;
    memcpy(bytes, (const void *)address, size);
    return true;
}

static uintptr_t find_own_export(void *context, const char *name)
{
    return (uintptr_t)dlsym(((struct tl_own_memory *)context)->library, name);
}

struct tl_hotspot_memory tl_jvm_memory(struct tl_own_memory *own)
{
    return (struct tl_hotspot_memory){read_own, find_own_export, own};
}

void tl_jvm_announce(const char *obstacle)
{
    TL_EMIT(runtime, .pid = tl_process.pid, .kind = TL_RUNTIME_JAVA, .version = tl_jvm.vm.release,
            .obstacle = obstacle);
}
