/* The client is loaded on demand, since with curl and TLS it would slow the start of each command.
 */
#include "debuginfod.h"

#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

#define LIBRARY "libdebuginfod.so.1"

static struct {
    void *(*begin)(void);
    void (*end)(void *client);
    int (*find_debuginfo)(void *client, const char *build_id, int length, char **path);
} api;

static bool load_library(void)
{
    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);

    return library && (api.begin = dlsym(library, "debuginfod_begin")) &&
           (api.end = dlsym(library, "debuginfod_end")) &&
           (api.find_debuginfo = dlsym(library, "debuginfod_find_debuginfo"));
}

bool tl_debuginfod_check(GError **error)
{
    const char *servers = g_getenv("DEBUGINFOD_URLS");

    if (!servers || !*servers)
        g_set_error(error, TL_ERROR, TL_ERROR_USAGE,
                    "no debuginfod server is named; set DEBUGINFOD_URLS to its address");
    else if (!load_library())
        g_set_error(error, TL_ERROR, TL_ERROR_FAILED,
                    LIBRARY " is missing; install the libdebuginfod1 package");
    else
        return true;
    return false;
}

char *tl_debuginfod_fetch(const char *build_id, int64_t *left_us, int *cause)
{
    /* The id becomes part of an address and of a path in the cache. */
    bool is_hexadecimal = build_id[strspn(build_id, "0123456789abcdef")] == '\0';
    void *client = is_hexadecimal && *left_us > 0 && load_library() ? api.begin() : NULL;
    char *path = NULL;

    *cause = *left_us > 0 ? ENOENT : ETIME;
    if (!client)
        return NULL;

    int64_t deadline_us = g_get_monotonic_time() + *left_us;
    g_autofree char *seconds =
        g_strdup_printf("%" G_GINT64_FORMAT, (*left_us - 1) / G_USEC_PER_SEC + 1);

    /* A progress callback would not do: newer clients call it only once a server has answered. */
    g_setenv("DEBUGINFOD_MAXTIME", seconds, true);

    int fd = api.find_debuginfo(client, build_id, 0, &path);

    api.end(client);
    *left_us = deadline_us - g_get_monotonic_time();
    *cause = fd >= 0 ? 0 : *left_us > 0 ? -fd : ETIME;
    if (fd < 0)
        return NULL;
    close(fd);
    return path;
}
