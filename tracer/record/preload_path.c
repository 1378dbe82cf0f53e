#include "preload_path.h"

#include "failure.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

/* The loader splits LD_PRELOAD at the first two and expands the third, and has no escape. */
#define UNSAFE_CHARACTERS " :$"

/* The link is kept, since a descendant may exec after the recording has ended. */
static char *link_under_plain_name(const char *folder, const char *library, GError **error)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, folder, -1);
    g_autofree char *link = g_strdup_printf("/tmp/threadlane-lib-%u-%.16s", geteuid(), digest);
    struct stat status;

    if ((symlink(folder, link) != 0 && errno != EEXIST) || lstat(link, &status) != 0) {
        tl_fail_errno(error, "LD_PRELOAD cannot name %s, and the link %s cannot be made", folder,
                      link);
        return NULL;
    }
    if (status.st_uid != geteuid()) {
        tl_fail(error, "LD_PRELOAD cannot name %s, and %s belongs to another user", folder, link);
        return NULL;
    }
    return g_build_filename(link, library, NULL);
}

char *tl_preload_path(const char *library, GError **error)
{
    g_autofree char *command = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *bindir = g_path_get_dirname(command ?: "");
    g_autofree char *folder =
        g_canonicalize_filename(THREADLANE_LIBDIR_FROM_BINDIR, command ? bindir : "/usr/bin");
    g_autofree char *path = g_build_filename(folder, library, NULL);

    if (access(path, R_OK) != 0) {
        tl_fail_errno(error, "the installation is broken: cannot read %s", path);
        return NULL;
    }
    return strpbrk(folder, UNSAFE_CHARACTERS) ? link_under_plain_name(folder, library, error)
                                              : g_steal_pointer(&path);
}
