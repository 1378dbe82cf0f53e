#include "modules.h"

#include "arena.h"
#include "collector.h"
#include "list.h"
#include "mappings.h"
#include "tracer/preload/output/emit.h"
#include "tracer/preload/tracking/objects.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#define MAX_BUILD_ID_BYTES 40

struct module {
    const struct link_map *link;
    const ElfW(Phdr) * headers;
    size_t header_count;
};

struct announcement {
    struct announcement *_Atomic next;
    const struct link_map *link;
    struct tl_code_range range;
    _Atomic uint32_t life; /* 0 once it has been unloaded */
};

struct tl_modules tl_modules;
static struct announcement *_Atomic announcements;

static bool find_module(const void *address, struct module *module)
{
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0)
        return false;
    *module = (struct module){.link = found.dlfo_link_map};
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

static struct tl_code_range span_of(const struct module *module, uint32_t segment_type)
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
    struct module module;
    return find_module(address, &module) ? span_of(&module, PT_LOAD) : (struct tl_code_range){0};
}

struct tl_code_range tl_modules_find_relro(const void *address)
{
    struct module module;
    return find_module(address, &module) ? span_of(&module, PT_GNU_RELRO)
                                         : (struct tl_code_range){0};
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
    tl_modules.own = tl_modules_find_range(&tl_modules);
    tl_modules.libc = tl_modules_find_range(gnu_get_libc_version());
    void *allocate = dlsym(RTLD_DEFAULT, "malloc");
    if (tl_range_contains(tl_modules.own, (uintptr_t)allocate))
        allocate = dlsym(RTLD_NEXT, "malloc");
    if (!tl_range_contains(tl_modules.libc, (uintptr_t)allocate))
        tl_modules.allocator = tl_modules_find_range(allocate);
}

const char *tl_modules_own_path(void)
{
    struct module module;
    return find_module(&tl_modules, &module) ? module.link->l_name : "";
}

static const ElfW(Nhdr) * find_build_id(const struct module *module)
{
    for (size_t i = 0; i < module->header_count; i++) {
        const ElfW(Phdr) *header = &module->headers[i];
        size_t alignment = header->p_align == 8 ? 8 : 4;
        const char *notes = (const char *)(module->link->l_addr + header->p_vaddr);
        for (size_t at = 0;
             header->p_type == PT_NOTE && at + sizeof(ElfW(Nhdr)) <= header->p_memsz;) {
            const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)(notes + at);
            at += roundup(sizeof *note + note->n_namesz, alignment) + note->n_descsz;
            if (at <= header->p_memsz && note->n_type == NT_GNU_BUILD_ID &&
                note->n_namesz == sizeof ELF_NOTE_GNU &&
                memcmp(note + 1, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0)
                return note;
            at = roundup(at, alignment);
        }
    }
    return NULL;
}

static void spell_build_id(const struct module *module, char *text)
{
    const ElfW(Nhdr) *note = find_build_id(module);
    for (size_t i = 0; note && note->n_descsz <= MAX_BUILD_ID_BYTES && i < note->n_descsz; i++) {
        uint8_t byte = ((const uint8_t *)(note + 1))[sizeof ELF_NOTE_GNU + i];
        *text++ = "0123456789abcdef"[byte >> 4];
        *text++ = "0123456789abcdef"[byte & 15];
    }
    *text = '\0';
}

static void emit_module(const struct module *module, struct tl_code_range range)
{
    char build_id[2 * MAX_BUILD_ID_BYTES + 1];
    spell_build_id(module, build_id);
    /* The loader has no name for the main program, and a relative one depends on the directory. */
    const char *path = module->link->l_name;
    struct tl_own_mapping mapping;
    if (path[0] != '/' && tl_mappings_find(range.start, &mapping))
        path = mapping.path;
    TL_EMIT(module, .pid = tl_process.pid, .start = range.start, .end = range.end,
            .bias = module->link->l_addr, .path = path, .build_id = build_id);
    /* The system's files stay, and would crowd out the rest. */
    size_t size = strlen(path) + 1;
    if (strncmp(path, "/usr/", 5) != 0 && strncmp(path, "/lib", 4) != 0 &&
        size <= TL_MAX_TEXT_BYTES)
        tl_emit_to_queue(TL_QUEUE_MODULE_NOTE, path, size);
}

void tl_modules_announce(uintptr_t address)
{
    struct module module;
    if (!find_module((const void *)address, &module))
        return;
    for (const struct announcement *known = announcements; known; known = known->next)
        if (known->link == module.link && known->life == tl_process.life)
            return;

    /* Listed only afterwards: two threads may both announce it, but neither goes on too early. */
    struct tl_code_range range = span_of(&module, PT_LOAD);
    emit_module(&module, range);
    struct announcement *announcement = tl_arena_allocate(sizeof *announcement);
    if (!announcement)
        return;
    *announcement = (struct announcement){NULL, module.link, range, tl_process.life};
    TL_LIST_PUSH(&announcements, announcement);
}

void tl_modules_forget_unloaded(void)
{
    for (struct announcement *known = announcements; known; known = known->next) {
        TL_LIST_SKIP_DEAD(known, life);
        struct dl_find_object found;
        if (known->life == 0 || (_dl_find_object((void *)known->range.start, &found) == 0 &&
                                 found.dlfo_link_map == known->link))
            continue;
        known->life = 0;
        tl_modules.generation++;
        tl_objects_forget_within(known->range);
        TL_TELL_COLLECTORS(forget_unloaded);
        tl_process_advance_epoch();
    }
}
