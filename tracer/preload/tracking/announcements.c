#include "announcements.h"

#include "tracer/preload/base/arena.h"
#include "tracer/preload/base/collector.h"
#include "tracer/preload/base/list.h"
#include "tracer/preload/base/mappings.h"
#include "tracer/preload/output/emit.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/param.h>

#define MAX_BUILD_ID_BYTES 40

struct announcement {
    struct announcement *_Atomic next;
    const struct link_map *link;
    struct tl_code_range range;
    _Atomic uint32_t life; /* 0 once it has been unloaded */
};

static struct announcement *_Atomic announcements;

static const ElfW(Nhdr) * find_build_id(const struct tl_module *module)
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

static void spell_build_id(const struct tl_module *module, char *text)
{
    const ElfW(Nhdr) *note = find_build_id(module);
    for (size_t i = 0; note && note->n_descsz <= MAX_BUILD_ID_BYTES && i < note->n_descsz; i++) {
        uint8_t byte = ((const uint8_t *)(note + 1))[sizeof ELF_NOTE_GNU + i];
        *text++ = "0123456789abcdef"[byte >> 4];
        *text++ = "0123456789abcdef"[byte & 15];
    }
    *text = '\0';
}

static void emit_module(const struct tl_module *module, struct tl_code_range range)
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
    struct tl_module module;
    if (!tl_modules_find((const void *)address, &module))
        return;
    for (const struct announcement *known = announcements; known; known = known->next)
        if (known->link == module.link && known->life == tl_process.life)
            return;

    /* Listed only afterwards: two threads may both announce it, but neither goes on too early. */
    struct tl_code_range range = tl_module_span(&module, PT_LOAD);
    emit_module(&module, range);
    struct announcement *announcement = tl_arena_allocate(sizeof *announcement);
    if (!announcement)
        return;
    *announcement = (struct announcement){NULL, module.link, range, tl_process.life};
    TL_LIST_PUSH(&announcements, announcement);
}

void tl_modules_forget_unloaded(void (*forget_objects)(struct tl_code_range))
{
    for (struct announcement *known = announcements; known; known = known->next) {
        TL_LIST_SKIP_DEAD(known, life);
        struct dl_find_object found;
        if (known->life == 0 || (_dl_find_object((void *)known->range.start, &found) == 0 &&
                                 found.dlfo_link_map == known->link))
            continue;
        known->life = 0;
        tl_modules.generation++;
        forget_objects(known->range);
        TL_TELL_COLLECTORS(forget_unloaded);
        tl_process_advance_epoch();
    }
}
