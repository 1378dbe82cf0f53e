#include "kept_files.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>

/* A limit, so that the recorder keeps descriptors for its other work. */
#define MOST_FILES 256
#define PARTS_OF_LIMIT 4

static bool has_room(const GArray *fds)
{
    struct rlimit limit = {0};

    getrlimit(RLIMIT_NOFILE, &limit);
    return fds->len < MIN(MOST_FILES, limit.rlim_cur / PARTS_OF_LIMIT);
}

static bool has_file(const GArray *fds, const struct stat *file)
{
    struct stat kept;

    for (unsigned i = 0; i < fds->len; i++) {
        if (fstat(g_array_index(fds, int, i), &kept) == 0 && kept.st_ino == file->st_ino &&
            kept.st_dev == file->st_dev)
            return true;
    }
    return false;
}

/* O_PATH has no effect on whatever the path names. Names come only from the build that ran. */
void tl_kept_files_add(GArray *fds, const char *path)
{
    struct stat file;

    if (!fds || !has_room(fds) || stat(path, &file) != 0 || !S_ISREG(file.st_mode) ||
        has_file(fds, &file))
        return;

    int fd = open(path, O_PATH | O_CLOEXEC);

    if (fd >= 0)
        g_array_append_val(fds, fd);
}

/* Returns 0 if the kernel does not tell. */
static uint64_t find_mount(const char *path)
{
    struct statx file;

    return statx(AT_FDCWD, path, 0, STATX_MNT_ID, &file) == 0 && file.stx_mask & STATX_MNT_ID
               ? file.stx_mnt_id
               : 0;
}

bool tl_kept_files_is_harmless(const char *path)
{
    uint64_t mount = find_mount(path);
    struct statfs system;

    if (!mount || (mount != find_mount("/") && mount != find_mount(".") &&
                   mount != find_mount(g_get_tmp_dir())))
        return false;
    return statfs(path, &system) == 0 &&
           (system.f_type == EXT4_SUPER_MAGIC || system.f_type == XFS_SUPER_MAGIC ||
            system.f_type == BTRFS_SUPER_MAGIC || system.f_type == TMPFS_MAGIC ||
            system.f_type == OVERLAYFS_SUPER_MAGIC);
}
