#include "advice.h"

#include "tracer/record/system/identity.h"
#include "tracer/record/system/procfs.h"

#include <errno.h>
#include <inttypes.h>
#include <pwd.h>
#include <unistd.h>

/* Higher levels are a patch of Debian's and Ubuntu's, which gives way only to CAP_SYS_ADMIN. */
#define HIGHEST_UPSTREAM_PARANOIA 2

struct tl_perf_refusal tl_perf_refusal_here(int cause)
{
    struct tl_perf_refusal refusal = {.cause = cause};
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    /* In a container, an id may have no account. */
    const struct passwd *user =
        geteuid() == 0 || tl_identity_is_assumed() ? NULL : getpwuid(getuid());

    refusal.self = g_intern_string(self ?: "threadlane");
    tl_read_number("/proc/sys/kernel/perf_event_paranoid", &refusal.paranoia);
    refusal.user = user ? g_intern_string(user->pw_name) : NULL;
    return refusal;
}

/* sudo has a PATH of its own, with no home or build folder in it. */
static const char *name_for_sudo(const char *self)
{
    return g_str_has_prefix(self, "/usr/bin/") || g_str_has_prefix(self, "/usr/local/bin/")
               ? strrchr(self, '/') + 1
               : self;
}

char *tl_perf_advise(struct tl_perf_refusal refusal)
{
    bool is_patched = refusal.paranoia > HIGHEST_UPSTREAM_PARANOIA;

    if (refusal.user && refusal.cause == EACCES)
        return g_strdup_printf(
            "kernel.perf_event_paranoid is %" PRId64 "; run `sudo %s record --user %s ...`%s",
            refusal.paranoia, name_for_sudo(refusal.self), refusal.user,
            is_patched ? ", or first `sudo sysctl kernel.perf_event_paranoid=2`" : "");

    g_autofree char *as_root =
        refusal.user && is_patched
            ? g_strdup_printf(", and run `threadlane record --user %s ...` as its root",
                              refusal.user)
            : NULL;

    return g_strdup_printf(
        "perf_event_open is refused (%s); if this is a container, start it with `--cap-add %s`%s",
        g_strerror(refusal.cause), is_patched ? "SYS_ADMIN" : "PERFMON", as_root ?: "");
}
