/* Sets weak references back to NULL where only a wrapper stands behind them. */
#include "library.h"

#include "tracer/preload/base/modules.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>

extern struct tl_database_wrapper __start_tl_database_wrappers[]
    __attribute__((visibility("hidden")));
extern struct tl_database_wrapper __stop_tl_database_wrappers[]
    __attribute__((visibility("hidden")));

static struct tl_code_range own;

static uintptr_t erase_if_only_wrapper(uintptr_t word)
{
    if (!tl_range_contains(own, word))
        return word;
    for (const struct tl_database_wrapper *wrapper = __start_tl_database_wrappers;
         wrapper < __stop_tl_database_wrappers; wrapper++) {
        if ((uintptr_t)wrapper->address == word && !dlsym(RTLD_NEXT, wrapper->name)) {
            dlerror();
            return 0;
        }
    }
    return word;
}

__attribute__((constructor)) static void erase_false_references(void)
{
    int saved_errno = errno;
    own = tl_modules_find_range(&own);
    for (const struct link_map *module = _r_debug.r_map; module; module = module->l_next) {
        uintptr_t inside = (uintptr_t)module->l_ld;
        if (!tl_range_contains(own, inside) && module->l_addr != _r_debug.r_ldbase)
            tl_modules_substitute(tl_modules_find_relro(module->l_ld), erase_if_only_wrapper);
    }
    errno = saved_errno;
}
