#include "real.h"

#include "libraries.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

/* For the names in x86_64.map, under which glibc also keeps an older function; else NULL. */
static const char *find_current_version(__attribute__((unused)) const char *name)
{
#if defined(__x86_64__)
    static const struct {
        const char *prefix, *version;
    } families[] = {
        {"pthread_cond_", "GLIBC_2.3.2"},
        {"posix_spawn", "GLIBC_2.15"},
        {"lio_listio", "GLIBC_2.34"},
    };
    for (size_t i = 0; i < sizeof families / sizeof *families; i++)
        if (strncmp(name, families[i].prefix, strlen(families[i].prefix)) == 0 &&
            !strstr(name, "clock"))
            return families[i].version;
#endif
    return NULL;
}

void *tl_real_resolve(struct tl_real *real)
{
    int saved_errno = errno;
    void *address = dlsym(RTLD_NEXT, real->name);
    const char *version = find_current_version(real->name);
    /* Before glibc 2.36, RTLD_NEXT finds a name's oldest version. */
    if (version && address == dlvsym(RTLD_NEXT, real->name, "GLIBC_2.2.5"))
        address = dlvsym(RTLD_NEXT, real->name, version);
    real->address = address;
    errno = saved_errno;
    return address;
}

void tl_real_resolve_all(void)
{
    TL_EACH_LIBRARY (library)
        for (struct tl_real *real = (*library)->reals; real < (*library)->reals_end; real++)
            if (!real->address)
                tl_real_resolve(real);
}
