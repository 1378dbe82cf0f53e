/* The ELF files in this process. They are found with _dl_find_object(), which takes no lock. */
#pragma once

#include "libraries.h"

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct tl_code_range {
    uintptr_t start, end;
};

static inline bool tl_range_contains(struct tl_code_range range, uintptr_t address)
{
    return address - range.start < range.end - range.start;
}

struct tl_modules {
    struct tl_code_range own[TL_LIBRARY_COUNT]; /* those that are loaded, the core first */
    unsigned own_count;
    struct tl_code_range libc;
    struct tl_code_range allocator; /* empty if that is glibc's, whose locks are not wrapped */
    _Atomic uint32_t
        generation; /* changes when a library is unloaded, and addresses lose their meaning */
};

extern struct tl_modules tl_modules TL_CORE_DATA(tl_modules);

static inline bool tl_modules_is_allocator(uintptr_t address)
{
    return tl_range_contains(tl_modules.allocator, address);
}

/* The preloaded library that holds the address, or NULL. */
static inline const struct tl_code_range *tl_modules_find_own(uintptr_t address)
{
    for (unsigned i = 0; i < tl_modules.own_count; i++)
        if (tl_range_contains(tl_modules.own[i], address))
            return &tl_modules.own[i];
    return NULL;
}

void tl_modules_set_up(void);
/* Of the core. */
const char *tl_modules_own_path(void);

struct tl_module {
    const struct link_map *link;
    const ElfW(Phdr) * headers;
    size_t header_count;
};

bool tl_modules_find(const void *address, struct tl_module *module);
/* From the start of its first segment of that type to the end of its last. */
struct tl_code_range tl_module_span(const struct tl_module *module, uint32_t segment_type);

/* Both are empty for an address in no module. */
struct tl_code_range tl_modules_find_range(const void *address) TL_CORE_API(tl_modules_find_range);
struct tl_code_range tl_modules_find_relro(const void *address) TL_CORE_API(tl_modules_find_relro);

/* Whether it lies in data of a module that the loader has left writable. */
bool tl_modules_is_writable(const void *address);

/*
 * Replaces words in part of a module's data, even if the loader has made it read-only. `replace`
 * gets each word, and returns what is to stand there.
 */
void tl_modules_substitute(struct tl_code_range range, uintptr_t (*replace)(uintptr_t word))
    TL_CORE_API(tl_modules_substitute);
