#include "real.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <string.h>

extern struct tl_real __start_tl_reals[] __attribute__((visibility("hidden")));
extern struct tl_real __stop_tl_reals[] __attribute__((visibility("hidden")));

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
