/*
 * stdio. Its hundreds of functions, some inlined into the program, never call read() or write(),
 * but all end in three entries of glibc's tables of stream methods. Replacing those entries times
 * exactly the calls that reach the kernel, and costs a buffered call nothing.
 */
#include "wrapper.h"

#include "tracer/preload/io/file_locks.h"

#include <stdio.h>

ssize_t _IO_file_read(FILE *stream, void *data, ssize_t size);
ssize_t _IO_file_write(FILE *stream, const void *data, ssize_t size);
int _IO_file_close(FILE *stream);

static ssize_t read_stream(FILE *stream, void *data, ssize_t size)
{
    struct tl_io_call io = tl_io_begin(TL_CALLER, TL_WAIT_READ, stream->_fileno);
    ssize_t result = _IO_file_read(stream, data, size);
    tl_io_end(TL_CALLER, &io, tl_io_received(&io, data, size, result));
    return result;
}

static ssize_t write_stream(FILE *stream, const void *data, ssize_t size)
{
    struct tl_io_call io = tl_io_begin(TL_CALLER, TL_WAIT_WRITE, stream->_fileno);
    ssize_t result = _IO_file_write(stream, data, size);
    tl_io_end(TL_CALLER, &io, result);
    return result;
}

static int close_stream(FILE *stream)
{
    tl_file_locks_close(TL_CALLER, stream->_fileno, stream->_fileno);
    tl_files_forget(stream->_fileno, stream->_fileno);
    return _IO_file_close(stream);
}

/* freopen() puts the new file on the old number inside glibc. */
#define REOPEN_WRAPPER(name)                                                     \
    TL_WRAPPER(FILE *, name, (const char *path, const char *mode, FILE *stream)) \
    {                                                                            \
        int fd = stream->_fileno;                                                \
        FILE *result = TL_REAL(name)(path, mode, stream);                        \
        tl_files_forget(fd, fd);                                                 \
        return result;                                                           \
    }

REOPEN_WRAPPER(freopen)
REOPEN_WRAPPER(freopen64)

TL_WRAPPER(int, pclose, (FILE * stream))
{
    int fd = stream->_fileno;
    tl_files_forget(fd, fd);
    struct tl_open_wait wait = tl_wait_begin(TL_CALLER, TL_WAIT_CHILD, NULL, TL_OBJECT_UNKNOWN);
    int status = TL_REAL(pclose)(stream);
    tl_wait_end(TL_CALLER, &wait, tl_outcome_of_result(status));
    tl_files_forget(fd, fd);
    return status;
}

static uintptr_t replacement_for(uintptr_t method)
{
    return method == (uintptr_t)_IO_file_read    ? (uintptr_t)read_stream
           : method == (uintptr_t)_IO_file_write ? (uintptr_t)write_stream
           : method == (uintptr_t)_IO_file_close ? (uintptr_t)close_stream
                                                 : method;
}

/* Most of the tables have no public name, but all are in the data that the loader write-protects.
 */
__attribute__((constructor)) static void replace_stream_methods(void)
{
    if (!tl_process.shared)
        return;
    int saved_errno = errno;
    tl_modules_substitute(tl_modules_find_relro((const void *)tl_modules.libc.start),
                          replacement_for);
    errno = saved_errno;
}
