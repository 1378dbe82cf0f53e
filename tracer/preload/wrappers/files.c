/* Calls on files that move no data: opening and sizing. */
#include "wrapper.h"

#include <fcntl.h>
#include <stdarg.h>
#include <unistd.h>

static int finish_opening(struct tl_caller caller, struct tl_io_call *io, int fd)
{
    tl_files_forget(fd, fd);
    /* Finding a file's name costs as much as opening it, so only slow opens are named. */
    if (fd >= 0 && tl_io_is_slow(io))
        tl_io_name(caller, io, fd);
    tl_io_end(caller, io, fd);
    return fd;
}

#define OPEN_WRAPPER(name, parameters, arguments)                        \
    TL_WRAPPER(int, name, parameters)                                    \
    {                                                                    \
        struct tl_io_call io = tl_io_begin(TL_CALLER, TL_WAIT_FILE, -1); \
        return finish_opening(TL_CALLER, &io, TL_REAL(name) arguments);  \
    }

#define OPEN_WITH_MODE_WRAPPER(name, parameters, arguments)                \
    TL_WRAPPER(int, name, parameters)                                      \
    {                                                                      \
        va_list rest;                                                      \
        va_start(rest, flags);                                             \
        mode_t mode = __OPEN_NEEDS_MODE(flags) ? va_arg(rest, mode_t) : 0; \
        va_end(rest);                                                      \
        struct tl_io_call io = tl_io_begin(TL_CALLER, TL_WAIT_FILE, -1);   \
        return finish_opening(TL_CALLER, &io, TL_REAL(name) arguments);    \
    }

#define FILE_WRAPPER(name, parameters, arguments, fd) \
    TL_IO_WRAPPER(int, name, parameters, arguments, TL_WAIT_FILE, fd)

// clang-format off
/* `bits` is empty or 64. */
#define SIZED_WRAPPERS(bits) \
    OPEN_WITH_MODE_WRAPPER(open##bits, (const char *path, int flags, ...), (path, flags, mode)) \
    OPEN_WITH_MODE_WRAPPER(openat##bits, (int folder, const char *path, int flags, ...), \
                           (folder, path, flags, mode)) \
    OPEN_WRAPPER(__open##bits##_2, (const char *path, int flags), (path, flags)) \
    OPEN_WRAPPER(__openat##bits##_2, (int folder, const char *path, int flags), \
                 (folder, path, flags)) \
    OPEN_WRAPPER(creat##bits, (const char *path, mode_t mode), (path, mode)) \
    FILE_WRAPPER(ftruncate##bits, (int fd, off_t size), (fd, size), fd) \
    FILE_WRAPPER(fallocate##bits, (int fd, int mode, off_t at, off_t size), \
                 (fd, mode, at, size), fd)
SIZED_WRAPPERS()
SIZED_WRAPPERS(64)
// clang-format on
