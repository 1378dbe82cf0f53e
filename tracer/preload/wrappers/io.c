/* Calls that move data, sync it, or wait for a descriptor or a peer. */
#include "wrapper.h"

#include "tracer/preload/output/lttng.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#define READ_WRAPPER(name, parameters, arguments) \
    TL_IO_WRAPPER(ssize_t, name, parameters, arguments, TL_WAIT_READ, fd)
/* For the reads that a socket allows. `first` is the iovec that is filled first. */
#define RECEIVE_WRAPPER(name, parameters, arguments, first, flags)                 \
    TL_MEASURED_IO_WRAPPER(ssize_t, name, parameters, arguments, TL_WAIT_READ, fd, \
                           result > 0 ? note_data(&io, first, flags, result) : result)
#define BUFFER (&(struct iovec){data, size})
#define WRITE_WRAPPER(name, parameters, arguments) \
    TL_IO_WRAPPER(ssize_t, name, parameters, arguments, TL_WAIT_WRITE, fd)
#define SYNC_WRAPPER(name, parameters, arguments, fd) \
    TL_IO_WRAPPER(int, name, parameters, arguments, TL_WAIT_SYNC, fd)
#define POLL_WRAPPER(name, parameters, arguments) \
    TL_IO_WRAPPER(int, name, parameters, arguments, TL_WAIT_POLL, -1)

static ssize_t note_data(struct tl_io_call *io, const struct iovec *first, int flags,
                         ssize_t result)
{
    /* These leave the data on the socket, or the buffer untouched. */
    if (!io->connection || flags & (MSG_PEEK | MSG_TRUNC | MSG_OOB | MSG_ERRQUEUE))
        return result;
    return tl_io_received(io, first->iov_len ? first->iov_base : "", first->iov_len, result);
}

// clang-format off
RECEIVE_WRAPPER(read, (int fd, void *data, size_t size), (fd, data, size), BUFFER, 0)
RECEIVE_WRAPPER(__read_chk, (int fd, void *data, size_t size, size_t room), (fd, data, size, room),
                BUFFER, 0)
RECEIVE_WRAPPER(readv, (int fd, const struct iovec *parts, int count), (fd, parts, count), parts, 0)
RECEIVE_WRAPPER(recvmsg, (int fd, struct msghdr *message, int flags), (fd, message, flags),
                message->msg_iov, flags)
WRITE_WRAPPER(write, (int fd, const void *data, size_t size), (fd, data, size))
WRITE_WRAPPER(writev, (int fd, const struct iovec *parts, int count), (fd, parts, count))

/* `bits` is empty or 64. */
#define POSITIONED_WRAPPERS(bits, v2) \
    READ_WRAPPER(pread##bits, (int fd, void *data, size_t size, off_t at), (fd, data, size, at)) \
    READ_WRAPPER(__pread##bits##_chk, (int fd, void *data, size_t size, off_t at, size_t room), \
                 (fd, data, size, at, room)) \
    READ_WRAPPER(preadv##bits, (int fd, const struct iovec *parts, int count, off_t at), \
                 (fd, parts, count, at)) \
    READ_WRAPPER(preadv##v2, (int fd, const struct iovec *parts, int count, off_t at, int flags), \
                 (fd, parts, count, at, flags)) \
    WRITE_WRAPPER(pwrite##bits, (int fd, const void *data, size_t size, off_t at), \
                  (fd, data, size, at)) \
    WRITE_WRAPPER(pwritev##bits, (int fd, const struct iovec *parts, int count, off_t at), \
                  (fd, parts, count, at)) \
    WRITE_WRAPPER(pwritev##v2, (int fd, const struct iovec *parts, int count, off_t at, int flags), \
                  (fd, parts, count, at, flags)) \
    WRITE_WRAPPER(sendfile##bits, (int fd, int from, off_t *at, size_t size), (fd, from, at, size))
POSITIONED_WRAPPERS(, 2)
POSITIONED_WRAPPERS(64, 64v2)

WRITE_WRAPPER(splice, (int from, off_t *from_at, int fd, off_t *at, size_t size, unsigned flags),
              (from, from_at, fd, at, size, flags))
WRITE_WRAPPER(copy_file_range,
              (int from, off_t *from_at, int fd, off_t *at, size_t size, unsigned flags),
              (from, from_at, fd, at, size, flags))

RECEIVE_WRAPPER(recv, (int fd, void *data, size_t size, int flags), (fd, data, size, flags),
                BUFFER, flags)
RECEIVE_WRAPPER(__recv_chk, (int fd, void *data, size_t size, size_t room, int flags),
                (fd, data, size, room, flags), BUFFER, flags)
RECEIVE_WRAPPER(recvfrom,
                (int fd, void *data, size_t size, int flags, __SOCKADDR_ARG peer, socklen_t *length),
                (fd, data, size, flags, peer, length), BUFFER, flags)
RECEIVE_WRAPPER(__recvfrom_chk,
                (int fd, void *data, size_t size, size_t room, int flags, __SOCKADDR_ARG peer,
                 socklen_t *length),
                (fd, data, size, room, flags, peer, length), BUFFER, flags)
WRITE_WRAPPER(send, (int fd, const void *data, size_t size, int flags), (fd, data, size, flags))
WRITE_WRAPPER(sendto,
              (int fd, const void *data, size_t size, int flags, __CONST_SOCKADDR_ARG peer,
               socklen_t length),
              (fd, data, size, flags, peer, length))
WRITE_WRAPPER(sendmsg, (int fd, const struct msghdr *message, int flags), (fd, message, flags))

SYNC_WRAPPER(fsync, (int fd), (fd), fd)
SYNC_WRAPPER(fdatasync, (int fd), (fd), fd)
SYNC_WRAPPER(syncfs, (int fd), (fd), fd)
SYNC_WRAPPER(sync_file_range, (int fd, off_t at, off_t size, unsigned flags),
             (fd, at, size, flags), fd)
SYNC_WRAPPER(msync, (void *address, size_t size, int flags), (address, size, flags), -1)

POLL_WRAPPER(poll, (struct pollfd *fds, nfds_t count, int timeout), (fds, count, timeout))
POLL_WRAPPER(__poll_chk, (struct pollfd *fds, nfds_t count, int timeout, size_t room),
             (fds, count, timeout, room))
POLL_WRAPPER(ppoll,
             (struct pollfd *fds, nfds_t count, const struct timespec *timeout, const sigset_t *mask),
             (fds, count, timeout, mask))
POLL_WRAPPER(__ppoll_chk,
             (struct pollfd *fds, nfds_t count, const struct timespec *timeout, const sigset_t *mask,
              size_t room),
             (fds, count, timeout, mask, room))
POLL_WRAPPER(select, (int count, fd_set *in, fd_set *out, fd_set *odd, struct timeval *timeout),
             (count, in, out, odd, timeout))
POLL_WRAPPER(pselect,
             (int count, fd_set *in, fd_set *out, fd_set *odd, const struct timespec *timeout,
              const sigset_t *mask),
             (count, in, out, odd, timeout, mask))
POLL_WRAPPER(epoll_wait, (int fd, struct epoll_event *events, int count, int timeout),
             (fd, events, count, timeout))
POLL_WRAPPER(epoll_pwait,
             (int fd, struct epoll_event *events, int count, int timeout, const sigset_t *mask),
             (fd, events, count, timeout, mask))
POLL_WRAPPER(epoll_pwait2,
             (int fd, struct epoll_event *events, int count, const struct timespec *timeout,
              const sigset_t *mask),
             (fd, events, count, timeout, mask))

TL_IO_WRAPPER(int, accept, (int fd, __SOCKADDR_ARG peer, socklen_t *length), (fd, peer, length),
              TL_WAIT_PEER, fd)
TL_IO_WRAPPER(int, accept4, (int fd, __SOCKADDR_ARG peer, socklen_t *length, int flags),
              (fd, peer, length, flags), TL_WAIT_PEER, fd)
// clang-format on

TL_WRAPPER(void, sync, (void))
{
    struct tl_io_call io = tl_io_begin(TL_CALLER, TL_WAIT_SYNC, -1);
    TL_REAL(sync)();
    tl_io_end(TL_CALLER, &io, 0);
}

TL_WRAPPER(int, connect, (int fd, __CONST_SOCKADDR_ARG peer, socklen_t length))
{
    if (tl_self.is_tracer && !tl_lttng_may_connect(peer.__sockaddr_un__)) {
        errno = ECONNREFUSED;
        return -1;
    }
    struct tl_io_call io = tl_io_begin(TL_CALLER, TL_WAIT_PEER, -1);
    int result = TL_REAL(connect)(fd, peer, length);
    if (result == 0)
        tl_io_name(TL_CALLER, &io, fd);
    else
        tl_files_forget(fd, fd);
    tl_io_end(TL_CALLER, &io, result);
    return result;
}

static ssize_t count_bytes(const struct mmsghdr *messages, int result)
{
    ssize_t bytes = result < 0 ? -1 : 0;
    for (int i = 0; i < result; i++)
        bytes += messages[i].msg_len;
    return bytes;
}

TL_MEASURED_IO_WRAPPER(int, recvmmsg,
                       (int fd, struct mmsghdr *messages, unsigned count, int flags,
                        struct timespec *timeout),
                       (fd, messages, count, flags, timeout), TL_WAIT_READ, fd,
                       count_bytes(messages, result))
TL_MEASURED_IO_WRAPPER(int, sendmmsg, (int fd, struct mmsghdr *messages, unsigned count, int flags),
                       (fd, messages, count, flags), TL_WAIT_WRITE, fd,
                       count_bytes(messages, result))
TL_MEASURED_IO_WRAPPER(int, eventfd_read, (int fd, eventfd_t *value), (fd, value), TL_WAIT_READ, fd,
                       result < 0 ? -1 : (ssize_t)sizeof *value)
