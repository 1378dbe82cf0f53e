/* Calls that end a descriptor: its locks end, and its name is forgotten. */
#include "wrapper.h"

#include "tracer/preload/io/file_locks.h"

#include <dirent.h>
#include <limits.h>
#include <sys/socket.h>
#include <unistd.h>

static void end_descriptors(struct tl_caller caller, unsigned first, unsigned last)
{
    tl_file_locks_close(caller, first, last);
    tl_files_forget(first, last);
}

TL_WRAPPER(int, close, (int fd))
{
    tl_file_locks_close(TL_CALLER, fd, fd);
    /* Naming a file that was never read or written would cost more than the call. */
    struct tl_io_call io = tl_io_begin(TL_CALLER, TL_WAIT_FILE, tl_file_is_known(fd) ? fd : -1);
    tl_files_forget(fd, fd);
    int result = TL_REAL(close)(fd);
    tl_io_end(TL_CALLER, &io, result);
    return result;
}

TL_WRAPPER(int, close_range, (unsigned first, unsigned last, int flags))
{
    if (first <= last && !(flags & CLOSE_RANGE_CLOEXEC))
        end_descriptors(TL_CALLER, first, last);
    return TL_REAL(close_range)(first, last, flags);
}

TL_WRAPPER(void, closefrom, (int first))
{
    end_descriptors(TL_CALLER, first < 0 ? 0 : first, UINT_MAX);
    TL_REAL(closefrom)(first);
}

TL_WRAPPER(int, dup2, (int from, int fd))
{
    if (from != fd)
        end_descriptors(TL_CALLER, fd, fd);
    return TL_REAL(dup2)(from, fd);
}

TL_WRAPPER(int, dup3, (int from, int fd, int flags))
{
    end_descriptors(TL_CALLER, fd, fd);
    return TL_REAL(dup3)(from, fd, flags);
}

TL_WRAPPER(int, closedir, (DIR * directory))
{
    DIR *volatile unchecked = directory; /* glibc forbids NULL in its header, yet accepts it */
    if (unchecked)
        tl_files_forget(dirfd(directory), dirfd(directory));
    return TL_REAL(closedir)(directory);
}

TL_WRAPPER(int, socket, (int domain, int type, int protocol))
{
    int fd = TL_REAL(socket)(domain, type, protocol);
    tl_files_forget(fd, fd);
    return fd;
}
