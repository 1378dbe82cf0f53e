#include "preload_path.h"

#include "failure.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

/* The loader splits LD_PRELOAD at the first two and expands the third, and has no escape. */
#define UNSAFE_CHARACTERS " :$"
#define LINK_PREFIX "/tmp/threadlane-lib-"

static bool is_own_link_to(const char *link, const char *folder)
{
    struct stat status;

    if (lstat(link, &status) != 0 || status.st_uid != geteuid())
        return false;

    g_autofree char *target = g_file_read_link(link, NULL);

    return g_strcmp0(target, folder) == 0;
}

/*
 * The link is kept, since a descendant may exec after the recording has ended. Anybody can take its
 * usual name first, and then it gets one that cannot be foreseen.
 */
static char *link_under_plain_name(const char *folder, const char *library, GError **error)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, folder, -1);
    g_autofree char *link = g_strdup_printf(LINK_PREFIX "%u-%.16s", geteuid(), digest);

    if (symlink(folder, link) == 0 || is_own_link_to(link, folder))
        return g_build_filename(link, library, NULL);

    g_autofree char *random = g_uuid_string_random();
    g_autofree char *spare = g_strconcat(LINK_PREFIX, random, NULL);

    if (symlink(folder, spare) == 0)
        return g_build_filename(spare, library, NULL);
    tl_fail_errno(error, "LD_PRELOAD cannot name %s, and the link %s cannot be made", folder,
                  spare);
    return NULL;
}

char *tl_library_path(const char *library, GError **error)
{
    g_autofree char *command = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *bindir = g_path_get_dirname(command ?: "");
    g_autofree char *folder =
        g_canonicalize_filename(THREADLANE_LIBDIR_FROM_BINDIR, command ? bindir : "/usr/bin");
    g_autofree char *path = g_build_filename(folder, library, NULL);

    if (access(path, R_OK) != 0) {
        tl_fail_errno(error, "%s: cannot read %s",
                      errno == EACCES ? "install threadlane where the program's user can reach it"
                                      : "the installation is broken",
                      path);
        return NULL;
    }
    return g_steal_pointer(&path);
}

char *tl_preload_path(const char *library, GError **error)
{
    g_autofree char *path = tl_library_path(library, error);

    if (!path || !strpbrk(path, UNSAFE_CHARACTERS))
        return g_steal_pointer(&path);

    g_autofree char *folder = g_path_get_dirname(path);

    return link_under_plain_name(folder, library, error);
}
