/* The ELF files in this process. They are found with _dl_find_object(), which takes no lock. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

struct tl_code_range {
    uintptr_t start, end;
};

static inline bool tl_range_contains(struct tl_code_range range, uintptr_t address)
{
    return address - range.start < range.end - range.start;
}

struct tl_modules {
    struct tl_code_range own, libc;
    struct tl_code_range allocator; /* empty if that is glibc's, whose locks are not wrapped */
    _Atomic uint32_t
        generation; /* changes when a library is unloaded, and addresses lose their meaning */
};

extern struct tl_modules tl_modules __attribute__((visibility("hidden")));

static inline bool tl_modules_is_allocator(uintptr_t address)
{
    return tl_range_contains(tl_modules.allocator, address);
}

void tl_modules_set_up(void);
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
struct tl_code_range tl_modules_find_range(const void *address);
struct tl_code_range tl_modules_find_relro(const void *address);

/*
 * Replaces words in part of a module's data, even if the loader has made it read-only. `replace`
 * gets each word, and returns what is to stand there.
 */
void tl_modules_substitute(struct tl_code_range range, uintptr_t (*replace)(uintptr_t word));
