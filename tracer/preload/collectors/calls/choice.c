#include "choice.h"

#include "symbols.h"
#include "tracer/preload/base/arena.h"
#include "tracer/preload/base/list.h"
#include "tracer/preload/base/mappings.h"
#include "tracer/preload/base/modules.h"
#include "tracer/preload/base/process.h"
#include "tracer/preload/tracking/announcements.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <libiberty/demangle.h>
#include <string.h>
#include <sys/param.h>

/* The demangler takes about 70 bytes of the thread's stack for each byte of a name. */
#define MAX_MANGLED_BYTES 400
#define MAX_NAME_BYTES 1024

struct module {
    struct module *_Atomic next;
    const struct link_map *_Atomic link; /* NULL once it has been unloaded */
    void *inside;
    uint32_t generation; /* in which it was first met */
    bool is_chosen;
    struct tl_elf_symbols symbols;
};

struct name {
    size_t length;
    char text[MAX_NAME_BYTES];
};

static struct module *_Atomic modules;

static bool has_globs(enum tl_glob_use use)
{
    return tl_call_rules_have(&tl_process.shared->call_rules, use);
}

static bool matches(enum tl_glob_use use, const char *name)
{
    bool is_matched = false;
    for (int i = 0; i < TL_MAX_CALL_GLOBS; i++) {
        struct tl_call_glob *glob = &tl_process.shared->call_rules.globs[i];
        char text[sizeof glob->text] = "";
        if (glob->use == use && fnmatch(memcpy(text, glob->text, sizeof text - 1), name, 0) == 0)
            is_matched = glob->has_matched = true;
    }
    return is_matched;
}

static bool is_path_chosen(const char *path)
{
    const char *slash = strrchr(path, '/');
    return (slash && matches(TL_GLOB_MODULE, slash + 1)) + matches(TL_GLOB_MODULE, path);
}

/* A library has the name that it was loaded by, and that of the file behind the links. */
static void describe(struct module *module, const struct link_map *link)
{
    struct tl_own_mapping mapping;
    const char *path = tl_mappings_find((uintptr_t)module->inside, &mapping) ? mapping.path : "";
    module->link = link;
    module->is_chosen = is_path_chosen(path) + (link->l_name[0] && is_path_chosen(link->l_name));
    if (module->is_chosen && (has_globs(TL_GLOB_INCLUDE) || has_globs(TL_GLOB_EXCLUDE)))
        tl_elf_symbols_open(&module->symbols, path);
}

static const struct link_map *link_of(const void *address)
{
    struct dl_find_object found;
    return _dl_find_object((void *)address, &found) == 0 ? found.dlfo_link_map : NULL;
}

static const struct module *find_module(const struct link_map *link)
{
    const struct module *module = link ? modules : NULL;
    while (module && module->link != link)
        module = module->next;
    return module;
}

/* Two threads that meet a module together both describe it, which does no harm. */
static const struct module *add_module(const void *function, const struct link_map *link)
{
    struct module *module = tl_arena_allocate(sizeof *module);
    if (!module)
        return NULL;
    /* Unloading is detected only for modules that have been announced. */
    tl_modules_announce((uintptr_t)function);
    module->inside = (void *)function;
    module->generation = tl_modules.generation;
    describe(module, link);
    TL_LIST_PUSH(&modules, module);
    return module;
}

static void append(const char *text, size_t length, void *data)
{
    struct name *name = data;
    length = MIN(length, sizeof name->text - 1 - name->length);
    *(char *)mempcpy(name->text + name->length, text, length) = '\0';
    name->length += length;
}

/* Spells it as reports do: demangled, without parameters or ABI tags. This does not allocate. */
static void spell(const char *symbol, struct name *name)
{
    name->length = 0;
    if (strlen(symbol) > MAX_MANGLED_BYTES ||
        !cplus_demangle_v3_callback(symbol, DMGL_NO_OPTS, append, name)) {
        name->length = 0;
        append(symbol, strcspn(symbol, ".@"), name);
    }
    for (char *tag, *end; (tag = strstr(name->text, "[abi:")) && (end = strchr(tag, ']'));)
        memmove(tag, end + 1, strlen(end + 1) + 1);
}

bool tl_choice_includes(const void *function)
{
    const struct link_map *link = link_of(function);
    const struct module *module = link ? find_module(link) ?: add_module(function, link) : NULL;
    if (!module || !module->is_chosen)
        return false;

    bool is_included = !has_globs(TL_GLOB_INCLUDE), is_excluded = false;
    struct tl_elf_search search = {.address = (uintptr_t)function - link->l_addr};
    for (const char *symbol; (symbol = tl_elf_symbols_next(&module->symbols, &search));) {
        struct name name;
        spell(symbol, &name);
        is_included |= matches(TL_GLOB_INCLUDE, name.text);
        is_excluded |= matches(TL_GLOB_EXCLUDE, name.text);
    }
    return is_included && !is_excluded;
}

bool tl_choice_has_stayed(const void *function, uint32_t generation)
{
    const struct module *module = find_module(link_of(function));
    return module && module->generation <= generation;
}

void tl_choice_forget_unloaded(void)
{
    for (struct module *module = modules; module; module = module->next) {
        TL_LIST_SKIP_DEAD(module, link);
        if (link_of(module->inside) != module->link && atomic_exchange(&module->link, NULL))
            tl_elf_symbols_close(&module->symbols);
    }
}
