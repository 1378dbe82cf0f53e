/*
 * Calls on descriptors: what each descriptor is called, and a wait bracket that only tallies the
 * calls that were too quick to have blocked.
 */
#pragma once

#include "requests.h"
#include "tracer/preload/tracking/waits.h"

#include <sys/types.h>

/* Under the guard. Returns NULL for a descriptor that is not open. */
struct tl_watched_object *tl_file_find(int fd);

/* Whether finding it would be quick. Needs no guard. */
bool tl_file_is_known(int fd);

/* Call when a number may come to mean another file. Needs no guard. */
void tl_files_forget(unsigned first_fd, unsigned last_fd);

struct tl_io_call {
    struct tl_open_wait wait;
    struct tl_watched_object *file;
    uint64_t end_ns;                  /* 0 until it is known */
    struct tl_connection *connection; /* for a read or a write on an accepted one; else NULL */
    struct tl_reception reception;
    bool accepts;
};

/* Between a read and tl_io_end(): where it put the first `room` bytes of its `result`. */
static inline ssize_t tl_io_received(struct tl_io_call *io, const void *data, size_t room,
                                     ssize_t result)
{
    if (result > 0) {
        io->reception.data = data;
        io->reception.size = (size_t)result < room ? (size_t)result : room;
    }
    return result;
}

/* `fd` is -1 for a call that is about no one descriptor. */
struct tl_io_call tl_io_begin(struct tl_caller caller, enum tl_wait_kind kind, int fd);

/* `result` is the call's, negative on failure. For a read or a write it is the bytes moved. */
void tl_io_end(struct tl_caller caller, struct tl_io_call *io, ssize_t result);

/* Whether a call on a file has by now taken too long to be merely tallied. */
bool tl_io_is_slow(const struct tl_io_call *io);

/* For calls that only name their file as they end: open, and connect. Call before tl_io_end(). */
void tl_io_name(struct tl_caller caller, struct tl_io_call *io, int fd);

/* Defines the wrapper of a call on one descriptor. `bytes` may use `result` and `io`. */
#define TL_MEASURED_IO_WRAPPER(type, name, parameters, arguments, kind, fd, bytes) \
    TL_WRAPPER(type, name, parameters)                                             \
    {                                                                              \
        struct tl_io_call io = tl_io_begin(TL_CALLER, kind, fd);                   \
        type result = TL_REAL(name) arguments;                                     \
        tl_io_end(TL_CALLER, &io, bytes);                                          \
        return result;                                                             \
    }

#define TL_IO_WRAPPER(type, name, parameters, arguments, kind, fd) \
    TL_MEASURED_IO_WRAPPER(type, name, parameters, arguments, kind, fd, result)
