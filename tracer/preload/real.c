#include "real.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdbool.h>
#include <string.h>

extern struct tl_real __start_tl_reals[] __attribute__((visibility("hidden")));
extern struct tl_real __stop_tl_reals[] __attribute__((visibility("hidden")));
extern struct tl_real __start_tl_optional_reals[] __attribute__((visibility("hidden"), weak));
extern struct tl_real __stop_tl_optional_reals[] __attribute__((visibility("hidden"), weak));

void *tl_real_resolve(struct tl_real *real)
{
    int saved_errno = errno;
    void *address = dlsym(RTLD_NEXT, real->name);
#if defined(__x86_64__)
    /* Before glibc 2.36, RTLD_NEXT finds a name's oldest version. x86_64.map lists the ones that
     * matter. */
    const char *version =
        strncmp(real->name, "posix_spawn", 11) == 0 ? "GLIBC_2.15" : "GLIBC_2.3.2";
    bool has_old_version =
        strncmp(real->name, "posix_spawn", 11) == 0 ||
        (strncmp(real->name, "pthread_cond_", 13) == 0 && !strstr(real->name, "clock"));
    if (has_old_version && address == dlvsym(RTLD_NEXT, real->name, "GLIBC_2.2.5"))
        address = dlvsym(RTLD_NEXT, real->name, version);
#endif
    real->address = address;
    errno = saved_errno;
    return address;
}

void tl_real_resolve_all(void)
{
    for (struct tl_real *real = __start_tl_reals; real < __stop_tl_reals; real++)
        if (!real->address)
            tl_real_resolve(real);
}

static bool is_a_wrapper(void *address)
{
    struct dl_find_object theirs, ours;
    return _dl_find_object(address, &theirs) == 0 &&
           _dl_find_object(__start_tl_reals, &ours) == 0 &&
           theirs.dlfo_link_map == ours.dlfo_link_map;
}

/* Looks in a module and in what it depends on. */
static void *find_from(const struct link_map *module, const char *name)
{
    void *handle = module->l_name[0] ? dlopen(module->l_name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!handle)
        return NULL;
    void *address = dlsym(handle, name);
    dlclose(handle);
    return is_a_wrapper(address) ? NULL : address;
}

static void *find_optional(const char *name, void *caller)
{
    void *address = dlsym(RTLD_NEXT, name);
    struct dl_find_object found;
    if (!address && _dl_find_object(caller, &found) == 0)
        address = find_from(found.dlfo_link_map, name);
    /* After a tail call, the return address says nothing about who called. */
    for (const struct link_map *module = _r_debug.r_map; module && !address;
         module = module->l_next)
        address = find_from(module, name);
    dlerror();
    return address;
}

void *tl_real_optional_address(struct tl_real *real, void *caller)
{
    if (!real->address) {
        int saved_errno = errno;
        real->address = find_optional(real->name, caller);
        errno = saved_errno;
    }
    return real->address;
}

void tl_real_forget_unloaded(void)
{
    struct dl_find_object found;
    for (struct tl_real *real = __start_tl_optional_reals; real < __stop_tl_optional_reals; real++)
        if (real->address && _dl_find_object(real->address, &found) != 0)
            real->address = NULL;
}
