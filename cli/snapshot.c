#include "snapshot.h"

#include "tracer/record/control/remote.h"
#include "tracer/record/system/failure.h"
#include "tracer/record/system/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#define COPY_STEP_BYTES (1 << 30)

static bool copy_folder(int from_fd, int to_fd);

static bool copy_file(int from_fd, int to_fd)
{
    ssize_t copied;

    while ((copied = sendfile(to_fd, from_fd, NULL, COPY_STEP_BYTES)) > 0)
        continue;
    return copied == 0;
}

/* Root may be copying another user's files, so no link is followed. */
static bool copy_entry(int from_folder, int to_folder, const char *name)
{
    int from_fd = openat(from_folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    int to_fd = -1;

    if (fstat(from_fd, &status) != 0)
        return false;
    if (!S_ISDIR(status.st_mode))
        to_fd = openat(to_folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    else if (mkdirat(to_folder, name, 0777) == 0)
        to_fd = openat(to_folder, name, O_DIRECTORY | O_CLOEXEC);

    bool is_copied =
        to_fd >= 0 && (S_ISDIR(status.st_mode) ? copy_folder : copy_file)(from_fd, to_fd);

    close(from_fd);
    return to_fd >= 0 && close(to_fd) == 0 && is_copied;
}

/* Sets errno on failure. */
static bool copy_folder(int from_fd, int to_fd)
{
    DIR *folder = fdopendir(dup(from_fd));
    bool is_copied = folder;

    for (const struct dirent *entry; is_copied && (entry = readdir(folder));)
        is_copied = entry->d_name[0] == '.' || copy_entry(from_fd, to_fd, entry->d_name);
    if (folder)
        closedir(folder);
    return is_copied;
}

/* `output` is an empty folder. */
static bool move(const char *path, int folder_fd, const char *output)
{
    if (rename(path, output) == 0)
        return true;

    int output_fd = errno == EXDEV ? open(output, O_DIRECTORY | O_CLOEXEC) : -1;
    bool is_copied = output_fd >= 0 && copy_folder(folder_fd, output_fd);

    if (output_fd >= 0)
        close(output_fd);
    if (is_copied)
        tl_folder_remove(path);
    return is_copied;
}

char *tl_snapshot_take(const char *recording, const char *output, GError **error)
{
    g_autofree char *destination = output ? tl_folder_create_recording(output, NULL, error) : NULL;

    if (output && !destination)
        return NULL;

    g_autofree char *name = tl_remote_request(recording, TL_REMOTE_SNAPSHOT, "", error);
    g_autofree char *path = name ? g_build_filename(recording, name, NULL) : NULL;
    int folder_fd = path ? open(path, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC) : -1;

    /* The helper that stores its symbols has it locked. */
    flock(folder_fd, LOCK_SH);

    bool is_placed = path && (!output || move(path, folder_fd, output) ||
                              tl_fail(error, "cannot write %s: %s; the snapshot is %s", output,
                                      g_strerror(errno), path));

    close(folder_fd);
    if (is_placed)
        return output ? g_steal_pointer(&destination) : g_steal_pointer(&path);
    if (output)
        tl_folder_remove(output);
    return NULL;
}
