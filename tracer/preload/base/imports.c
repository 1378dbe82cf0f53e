#include "imports.h"

#include "modules.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#if defined(__aarch64__)
#define IS_IMPORT(type) ((type) == R_AARCH64_JUMP_SLOT || (type) == R_AARCH64_GLOB_DAT)
#else
#define IS_IMPORT(type) ((type) == R_X86_64_JUMP_SLOT || (type) == R_X86_64_GLOB_DAT)
#endif

static uintptr_t find_entry(const struct link_map *link, ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = link->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader adds the module's base to these entries, unless its dynamic section is read-only. */
static const void *find_table(const struct link_map *link, ElfW(Sxword) tag)
{
    uintptr_t address = find_entry(link, tag);
    return (const void *)(address < link->l_addr ? address + link->l_addr : address);
}

static void redirect(const struct link_map *link, ElfW(Sxword) table_tag, ElfW(Sxword) size_tag,
                     const struct tl_import *imports)
{
    const ElfW(Rela) *relocations = find_table(link, table_tag);
    const ElfW(Sym) *symbols = find_table(link, DT_SYMTAB);
    const char *names = find_table(link, DT_STRTAB);
    size_t count = find_entry(link, size_tag) / sizeof *relocations;
    /* The relative ones come first, and are nearly all. */
    size_t first = table_tag == DT_RELA ? find_entry(link, DT_RELACOUNT) : 0;

    for (size_t i = first; i < count; i++) {
        if (!IS_IMPORT(ELF64_R_TYPE(relocations[i].r_info)))
            continue;
        const char *name = names + symbols[ELF64_R_SYM(relocations[i].r_info)].st_name;
        for (const struct tl_import *import = imports; import->name; import++)
            if (strcmp(name, import->name) == 0)
                *(void **)(link->l_addr + relocations[i].r_offset) = import->replacement;
    }
}

bool tl_imports_redirect(const void *address, const struct tl_import *imports)
{
    struct dl_find_object found;
    struct tl_code_range relro = tl_modules_find_relro(address);
    /* The loader rounds both ends down. */
    uintptr_t page_mask = -(uintptr_t)getpagesize(), start = relro.start & page_mask;
    size_t size = (relro.end & page_mask) - start;
    if (_dl_find_object((void *)address, &found) != 0 ||
        mprotect((void *)start, size, PROT_READ | PROT_WRITE) != 0)
        return false;
    redirect(found.dlfo_link_map, DT_RELA, DT_RELASZ, imports);
    redirect(found.dlfo_link_map, DT_JMPREL, DT_PLTRELSZ, imports);
    mprotect((void *)start, size, PROT_READ);
    return true;
}
