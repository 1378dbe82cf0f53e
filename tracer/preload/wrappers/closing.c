/* Calls that end a descriptor: its locks end, its name is forgotten, and LTTng's are kept from
 * harm. */
#include "closing.h"

#include "wrapper.h"

#include "../descriptors.h"
#include "../file_locks.h"
#include "../lttng.h"

#include <dirent.h>
#include <limits.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A child of vfork() has copies of the descriptors, and may do with them as it likes. */
static bool is_protected(int fd)
{
    return tl_descriptors_are_ours(fd) && !tl_self.is_tracer && tl_process_is_own();
}

bool tl_closing_allow(int fd)
{
    if (is_protected(fd)) {
        errno = EBADF;
        return false;
    }
    if (tl_self.is_tracer)
        tl_descriptors_disown(fd);
    tl_files_forget(fd, fd);
    return true;
}

void tl_closing_make_way(int fd)
{
    if (is_protected(fd))
        tl_lttng_leave();
    tl_files_forget(fd, fd);
}

TL_WRAPPER(int, close, (int fd))
{
    tl_file_locks_close(TL_CALLER, fd, fd);
    /* Naming a file that was never read or written would cost more than the call. */
    struct tl_io io = tl_io_begin(TL_CALLER, TL_WAIT_FILE, tl_file_is_known(fd) ? fd : -1);
    int result = tl_closing_allow(fd) ? TL_REAL(close)(fd) : -1;
    tl_io_end(TL_CALLER, &io, result);
    return result;
}

TL_WRAPPER(int, close_range, (unsigned first, unsigned last, int flags))
{
    if (first > last || (flags & CLOSE_RANGE_CLOEXEC))
        return TL_REAL(close_range)(first, last, flags);
    tl_file_locks_close(TL_CALLER, first, last);
    tl_files_forget(first, last);
    for (int kept; (kept = tl_descriptors_find_next(first)) >= 0 && (unsigned)kept <= last &&
                   is_protected(kept);) {
        if ((unsigned)kept > first && TL_REAL(close_range)(first, kept - 1, flags) != 0)
            return -1;
        first = kept + 1;
    }
    return first > last ? 0 : TL_REAL(close_range)(first, last, flags);
}

TL_WRAPPER(void, closefrom, (int first))
{
    first = first < 0 ? 0 : first;
    tl_file_locks_close(TL_CALLER, first, UINT_MAX);
    tl_files_forget(first, UINT_MAX);
    for (int kept; (kept = tl_descriptors_find_next(first)) >= 0 && is_protected(kept);
         first = kept + 1) {
        int saved_errno = errno;
        for (int fd = first; fd < kept; fd++)
            syscall(SYS_close, fd);
        errno = saved_errno;
    }
    TL_REAL(closefrom)(first);
}

TL_WRAPPER(int, dup2, (int from, int fd))
{
    if (from != fd)
        tl_file_locks_close(TL_CALLER, fd, fd);
    tl_closing_make_way(fd);
    return TL_REAL(dup2)(from, fd);
}

TL_WRAPPER(int, dup3, (int from, int fd, int flags))
{
    tl_file_locks_close(TL_CALLER, fd, fd);
    tl_closing_make_way(fd);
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
    return tl_self.is_tracer && fd >= 0 ? tl_descriptors_adopt(fd) : fd;
}
