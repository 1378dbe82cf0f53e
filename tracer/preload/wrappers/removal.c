/*
 * Removing and replacing files. A program may unpack a library, load it and delete it at once, as
 * JNI loaders do. Only root can open it after that, so the recorder is given the time to do so
 * first.
 */
#include "wrapper.h"

#include "tracer/preload/base/mappings.h"
#include "tracer/preload/output/emit.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The recorder reads the queue every 10 ms, unless it is gone. */
#define NAP_NS 1000000
#define MOST_NAPS 200

/* An overlay file system keeps a number of its own in the upper bits. */
static bool maps_file(const struct tl_own_mapping *mapping, void *status)
{
    return mapping->path[0] == '/' &&
           (uint32_t)mapping->inode == (uint32_t)((const struct stat *)status)->st_ino;
}

/* Under the guard. Not inlined, to keep the mapping off the stack of every other removal. */
__attribute__((noinline)) static bool announce_if_loaded(struct stat *status)
{
    struct tl_own_mapping mapping;
    if (tl_process.shared->is_stopped || !tl_mappings_search(maps_file, status, &mapping))
        return false;
    tl_emit_to_queue(TL_QUEUE_LIBRARY_NOTE, mapping.path, strlen(mapping.path) + 1);
    return true;
}

static void await_recorder(struct tl_caller caller, uint64_t position)
{
    struct tl_open_wait wait = tl_wait_begin(caller, TL_WAIT_TRACER, NULL, TL_OBJECT_UNKNOWN);
    int saved_errno = errno;
    /* A plain system call, because nanosleep() is a cancellation point. */
    for (int i = 0; i < MOST_NAPS && tl_process.shared->queue_tail < position; i++)
        syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &(struct timespec){0, NAP_NS}, NULL);
    errno = saved_errno;
    tl_wait_end(caller, &wait, TL_OUTCOME_DONE);
}

/* The kernel looks at the path first, since a bad pointer must give EFAULT. */
static bool is_library(int folder, const char *path, struct stat *status)
{
    int saved_errno = errno;
    bool exists = fstatat(folder, path, status, AT_SYMLINK_NOFOLLOW) == 0;
    errno = saved_errno;
    return exists && strstr(path, ".so");
}

static void save_library(struct tl_caller caller, int folder, const char *path)
{
    struct stat status;
    if (!tl_process.shared || tl_process.is_sandboxed || !is_library(folder, path, &status) ||
        !tl_enter(caller))
        return;
    bool is_announced = announce_if_loaded(&status);
    tl_leave();
    if (is_announced)
        await_recorder(caller, tl_process.shared->queue_head);
}

#define REMOVING_WRAPPER(name, parameters, arguments, folder)            \
    TL_WRAPPER(int, name, parameters)                                    \
    {                                                                    \
        save_library(TL_CALLER, folder, path);                           \
        struct tl_io_call io = tl_io_begin(TL_CALLER, TL_WAIT_FILE, -1); \
        int result = TL_REAL(name) arguments;                            \
        tl_io_end(TL_CALLER, &io, result);                               \
        return result;                                                   \
    }

REMOVING_WRAPPER(unlink, (const char *path), (path), AT_FDCWD)
REMOVING_WRAPPER(remove, (const char *path), (path), AT_FDCWD)
REMOVING_WRAPPER(rename, (const char *from, const char *path), (from, path), AT_FDCWD)
REMOVING_WRAPPER(unlinkat, (int folder, const char *path, int flags), (folder, path, flags), folder)
