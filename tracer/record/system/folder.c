#include "folder.h"

#include "failure.h"
#include "identity.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define RECORDING_SUFFIX ".threadlane"
#define TEMPORARY_PREFIX "threadlane-daemon-"

enum {
    MAX_NAME_BYTES = 200,
    /* A socket's path has 107 bytes, and LTTng's own names take much of that. */
    MAX_TEMPORARY_PARENT_BYTES = 40,
    OPEN_FOLDERS_IN_WALK = 16,
};

uint64_t tl_folder_highest_number(const char *folder, const char *stem, const char *suffix)
{
    g_autoptr(GDir) here = g_dir_open(folder, 0, NULL);
    uint64_t highest = 0;

    for (const char *name; here && (name = g_dir_read_name(here));) {
        char *end;

        if (!g_str_has_prefix(name, stem))
            continue;

        uint64_t number = g_ascii_strtoull(name + strlen(stem), &end, 10);

        if (g_str_equal(end, suffix) && number < UINT32_MAX)
            highest = MAX(highest, number);
    }
    return highest;
}

static char *create_numbered(const char *program, GError **error)
{
    g_autofree char *name = g_path_get_basename(program);
    g_autofree char *stem = g_strdup_printf("%.*s-", MAX_NAME_BYTES, name);

    /* Another recorder may take a number between the look and the mkdir. */
    for (uint64_t number = tl_folder_highest_number(".", stem, RECORDING_SUFFIX) + 1;; number++) {
        g_autofree char *path = g_strdup_printf("%s%" PRIu64 RECORDING_SUFFIX, stem, number);

        if (tl_identity_make_folder(path) == 0)
            return g_steal_pointer(&path);
        if (errno != EEXIST) {
            tl_fail(error, "cannot create %s here: %s; choose a place with -o", path,
                    g_strerror(errno));
            return NULL;
        }
    }
}

char *tl_folder_create_recording(const char *path, const char *program, GError **error)
{
    if (!path)
        return create_numbered(program, error);
    if (tl_identity_make_folder(path) == 0)
        return g_strdup(path);
    if (errno == EEXIST)
        tl_fail(error, "%s already exists; remove it, or choose another name with -o", path);
    else
        tl_fail_errno(error, "cannot create %s", path);
    return NULL;
}

static int lock_folder(const char *path, int mode)
{
    int fd = open(path, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

    if (fd >= 0 && flock(fd, mode | LOCK_NB) != 0) {
        close(fd);
        return -1;
    }
    return fd;
}

static void remove_abandoned(const char *parent)
{
    g_autoptr(GDir) folder = g_dir_open(parent, 0, NULL);

    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        if (!g_str_has_prefix(name, TEMPORARY_PREFIX))
            continue;

        g_autofree char *path = g_build_filename(parent, name, NULL);
        int fd = lock_folder(path, LOCK_EX);
        struct stat status;

        if (fd >= 0 && fstat(fd, &status) == 0 && status.st_uid == geteuid())
            tl_folder_remove(path);
        close(fd);
    }
}

/* Until it is locked, another recorder may take a new folder for an abandoned one. */
static char *create_locked(const char *parent, int *lock_fd)
{
    for (int attempt = 0; attempt < 8; attempt++) {
        g_autofree char *path = g_build_filename(parent, TEMPORARY_PREFIX "XXXXXX", NULL);

        if (!g_mkdtemp(path))
            return NULL;
        *lock_fd = lock_folder(path, LOCK_SH);
        if (*lock_fd >= 0 && access(path, F_OK) == 0)
            return g_steal_pointer(&path);
        close(*lock_fd);
        rmdir(path);
    }
    return NULL;
}

char *tl_folder_create_temporary(int *lock_fd, GError **error)
{
    const char *const parents[] = {g_get_tmp_dir(), "/tmp", "/dev/shm"};

    for (size_t i = 0; i < G_N_ELEMENTS(parents); i++) {
        if (!g_path_is_absolute(parents[i]) || strlen(parents[i]) > MAX_TEMPORARY_PARENT_BYTES)
            continue;
        remove_abandoned(parents[i]);

        char *path = create_locked(parents[i], lock_fd);

        if (path)
            return path;
    }
    tl_fail_errno(error, "cannot create a folder in /tmp");
    return NULL;
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int type G_GNUC_UNUSED, struct FTW *place G_GNUC_UNUSED)
{
    remove(path);
    return 0;
}

void tl_folder_remove(const char *path)
{
    nftw(path, remove_entry, OPEN_FOLDERS_IN_WALK, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    tl_identity_remove_folder(path);
}

static int reclaim_entry(const char *path, const struct stat *status, int type,
                         struct FTW *place G_GNUC_UNUSED)
{
    mode_t mask = umask(0);

    umask(mask);
    if (type != FTW_F && type != FTW_D)
        return 0;
    if (status->st_uid == geteuid() || lchown(path, geteuid(), getegid()) == 0)
        chmod(path, (type == FTW_D ? 0777 : 0666) & ~mask);
    return 0;
}

void tl_folder_reclaim(const char *path)
{
    nftw(path, reclaim_entry, OPEN_FOLDERS_IN_WALK, FTW_PHYS);
}

int64_t tl_folder_free_bytes(const char *path)
{
    struct statvfs disk;

    if (statvfs(path, &disk) != 0 || disk.f_blocks == 0)
        return INT64_MAX;
    return (int64_t)((geteuid() == 0 ? disk.f_bfree : disk.f_bavail) * disk.f_frsize);
}
