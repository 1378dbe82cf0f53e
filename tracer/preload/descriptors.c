#include "descriptors.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#define WORD_BITS 64

static _Atomic uint64_t ours[TL_DESCRIPTOR_LIMIT / WORD_BITS];
static int first_high_fd;

static uint64_t bit_of(unsigned fd)
{
    return (uint64_t)1 << fd % WORD_BITS;
}

void tl_descriptors_reserve(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    first_high_fd = (int)MIN(limit.rlim_cur, FD_SETSIZE) / 4 * 3;
    int high = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, first_high_fd);
    if (high >= 0)
        close(high);
}

int tl_descriptors_adopt(int fd)
{
    int high = fcntl(fd, F_DUPFD_CLOEXEC, first_high_fd);
    if (high >= 0 && high < TL_DESCRIPTOR_LIMIT) {
        close(fd);
        fd = high;
    } else if (high >= 0) {
        close(high);
    }
    if (fd >= 0 && fd < TL_DESCRIPTOR_LIMIT)
        ours[fd / WORD_BITS] |= bit_of(fd);
    return fd;
}

void tl_descriptors_adopt_received(struct msghdr *message)
{
    for (struct cmsghdr *part = CMSG_FIRSTHDR(message); part; part = CMSG_NXTHDR(message, part)) {
        if (part->cmsg_level != SOL_SOCKET || part->cmsg_type != SCM_RIGHTS)
            continue;
        int *fds = (int *)CMSG_DATA(part);
        for (size_t i = 0; CMSG_LEN((i + 1) * sizeof *fds) <= part->cmsg_len; i++)
            fds[i] = tl_descriptors_adopt(fds[i]);
    }
}

bool tl_descriptors_are_ours(int fd)
{
    return fd >= 0 && fd < TL_DESCRIPTOR_LIMIT && (ours[fd / WORD_BITS] & bit_of(fd));
}

void tl_descriptors_disown(int fd)
{
    if (tl_descriptors_are_ours(fd))
        ours[fd / WORD_BITS] &= ~bit_of(fd);
}

int tl_descriptors_find_next(unsigned first)
{
    for (unsigned fd = first; fd < TL_DESCRIPTOR_LIMIT; fd += WORD_BITS - fd % WORD_BITS) {
        uint64_t rest = ours[fd / WORD_BITS] >> fd % WORD_BITS;
        if (rest)
            return (int)fd + __builtin_ctzll(rest);
    }
    return -1;
}

void tl_descriptors_close_all(void)
{
    for (int fd = tl_descriptors_find_next(0); fd >= 0; fd = tl_descriptors_find_next(fd + 1)) {
        tl_descriptors_disown(fd);
        /* Unlike close(), this is no cancellation point. */
        syscall(SYS_close, fd);
    }
}
