#include "optional.h"

#include "arena.h"
#include "libraries.h"
#include "list.h"
#include "thread.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>

/* What one module's calls lead to. */
struct binding {
    struct binding *_Atomic next;
    const struct link_map *_Atomic module; /* NULL once it has been unloaded */
    void *inside;                          /* an address in that module */
    void *functions[];
};

static struct binding *_Atomic bindings;
static __thread const struct binding *last_used;
static __thread const void *last_code; /* lies in the module of `last_used`, or is NULL */

static const struct link_map *module_of(const void *address)
{
    struct dl_find_object found;
    return _dl_find_object((void *)address, &found) == 0 ? found.dlfo_link_map : NULL;
}

/* A name's place among those of all libraries. For NULL, their number. */
static size_t index_of(const char *const *name)
{
    size_t index = 0;
    TL_EACH_LIBRARY (library) {
        if (name >= (*library)->optionals && name < (*library)->optionals_end)
            return index + (name - (*library)->optionals);
        index += (*library)->optionals_end - (*library)->optionals;
    }
    return index;
}

/*
 * All names are looked up at once. The thread that starts a team may be in a constructor, where it
 * holds the loader's lock, and the others would wait for that for ever.
 */
static void look_up_all(struct binding *binding, const char *path)
{
    int saved_errno = errno;
    void *handle = path[0] ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    TL_EACH_LIBRARY (library)
        for (const char *const *name = (*library)->optionals; name < (*library)->optionals_end;
             name++) {
            void *function = dlsym(RTLD_NEXT, *name);
            if (!function && handle)
                function = dlsym(handle, *name);
            binding->functions[index_of(name)] = function;
        }
    if (handle)
        dlclose(handle);
    dlerror();
    errno = saved_errno;
}

static const struct binding *bind_module(const struct link_map *module)
{
    if (!module || module == module_of(&bindings))
        return NULL;
    for (const struct binding *binding = bindings; binding; binding = binding->next)
        if (binding->module == module)
            return binding;
    size_t count = index_of(NULL);
    struct binding *binding = tl_arena_allocate(sizeof *binding + count * sizeof(void *));
    if (!binding)
        return NULL;
    binding->module = module;
    binding->inside = module->l_ld;
    /* What the loader allocates for this is not the program's doing. */
    bool was_busy = tl_self.is_busy;
    tl_set_busy(true);
    look_up_all(binding, module->l_name);
    tl_set_busy(was_busy);
    TL_LIST_PUSH(&bindings, binding);
    return binding;
}

void *tl_optional_find(const char *const *name, void *code)
{
    size_t index = index_of(name);
    if (code && code == last_code && last_used->module && last_used->functions[index])
        return last_used->functions[index];
    const struct binding *own = bind_module(module_of(code)), *binding = own;
    /* After a tail call, the return address says nothing about who called. */
    if ((!binding || !binding->functions[index]) && last_used && last_used->module)
        binding = last_used;
    for (const struct link_map *module = _r_debug.r_map;
         module && !(binding && binding->functions[index]); module = module->l_next)
        binding = bind_module(module);
    last_used = binding;
    last_code = binding && binding == own ? code : NULL;
    return binding ? binding->functions[index] : NULL;
}

void tl_optional_forget_unloaded(void)
{
    for (struct binding *binding = bindings; binding; binding = binding->next) {
        TL_LIST_SKIP_DEAD(binding, module);
        if (module_of(binding->inside) != binding->module)
            binding->module = NULL;
    }
}
