#include "modules.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

struct tl_modules tl_modules;
TL_EXPORT_CORE_DATA(tl_modules);

bool tl_modules_find(const void *address, struct tl_module *module)
{
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0)
        return false;
    *module = (struct tl_module){.link = found.dlfo_link_map};
    const ElfW(Ehdr) *elf = found.dlfo_map_start;
    /* For a main program with gaps between its segments, the loader gives just one of them. */
    if (module->link->l_name[0] == '\0') {
        module->headers = (const ElfW(Phdr) *)getauxval(AT_PHDR);
        module->header_count = getauxval(AT_PHNUM);
    } else if (memcmp(elf->e_ident, ELFMAG, SELFMAG) == 0 && elf->e_phoff < (size_t)getpagesize()) {
        module->headers = (const ElfW(Phdr) *)((const char *)elf + elf->e_phoff);
        module->header_count = elf->e_phnum;
    }
    return module->header_count > 0;
}

struct tl_code_range tl_module_span(const struct tl_module *module, uint32_t segment_type)
{
    struct tl_code_range span = {0};
    for (size_t i = 0; i < module->header_count; i++) {
        const ElfW(Phdr) *header = &module->headers[i];
        if (header->p_type != segment_type)
            continue;
        uintptr_t start = module->link->l_addr + header->p_vaddr;
        span.start = span.end ? MIN(span.start, start) : start;
        span.end = MAX(span.end, start + header->p_memsz);
    }
    return span;
}

struct tl_code_range tl_modules_find_range(const void *address)
{
    struct tl_module module;
    return tl_modules_find(address, &module) ? tl_module_span(&module, PT_LOAD)
                                             : (struct tl_code_range){0};
}

struct tl_code_range tl_modules_find_relro(const void *address)
{
    struct tl_module module;
    return tl_modules_find(address, &module) ? tl_module_span(&module, PT_GNU_RELRO)
                                             : (struct tl_code_range){0};
}

bool tl_modules_is_writable(const void *address)
{
    struct tl_module module;
    if (!tl_modules_find(address, &module) ||
        tl_range_contains(tl_module_span(&module, PT_GNU_RELRO), (uintptr_t)address))
        return false;
    for (size_t i = 0; i < module.header_count; i++) {
        const ElfW(Phdr) *header = &module.headers[i];
        if (header->p_type == PT_LOAD &&
            (uintptr_t)address - module.link->l_addr - header->p_vaddr < header->p_memsz)
            return header->p_flags & PF_W;
    }
    return false;
}

void tl_modules_substitute(struct tl_code_range range, uintptr_t (*replace)(uintptr_t word))
{
    uintptr_t page_mask = -(uintptr_t)getpagesize(), first_page = range.start & page_mask;
    if (range.end == 0 ||
        mprotect((void *)first_page, range.end - first_page, PROT_READ | PROT_WRITE) != 0)
        return;
    uintptr_t *word = (uintptr_t *)roundup(range.start, sizeof *word);
    for (; (uintptr_t)(word + 1) <= range.end; word++) {
        uintptr_t replacement = replace(*word);
        if (replacement != *word)
            *word = replacement;
    }
    /* The loader rounds both ends down. */
    struct tl_code_range relro = tl_modules_find_relro((const void *)range.start);
    mprotect((void *)(relro.start & page_mask), (relro.end & page_mask) - (relro.start & page_mask),
             PROT_READ);
}

void tl_modules_set_up(void)
{
    TL_EACH_LIBRARY (library)
        tl_modules.own[tl_modules.own_count++] = tl_modules_find_range(*library);
    tl_modules.libc = tl_modules_find_range(gnu_get_libc_version());
    void *allocate = dlsym(RTLD_DEFAULT, "malloc");
    if (tl_modules_find_own((uintptr_t)allocate))
        allocate = dlsym(RTLD_NEXT, "malloc");
    if (!tl_range_contains(tl_modules.libc, (uintptr_t)allocate))
        tl_modules.allocator = tl_modules_find_range(allocate);
}

const char *tl_modules_own_path(void)
{
    struct tl_module module;
    return tl_modules_find(&tl_modules, &module) ? module.link->l_name : "";
}
