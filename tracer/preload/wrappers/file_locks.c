/* flock(), lockf() and the locking commands of fcntl(). Like a mutex, such a lock is tried first.
 */
#include "wrapper.h"

#include "tracer/preload/io/file_locks.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <sys/file.h>
#include <unistd.h>

/*
 * Takes the lock that `lock` describes, which is evaluated only once the kernel has accepted the
 * arguments. A try that fails leaves no trace in errno.
 */
#define ACQUIRE(lock, may_block, try_call, blocking_call)                      \
    ({                                                                         \
        int saved_errno = errno, result_ = (try_call);                         \
        bool is_taken_ = result_ != 0 && (errno == EAGAIN || errno == EACCES); \
        struct tl_open_wait wait_ = {0};                                       \
        if (result_ != 0 && (may_block)) {                                     \
            errno = saved_errno;                                               \
            wait_ = is_taken_ ? tl_file_lock_wait(TL_CALLER, lock) : wait_;    \
            result_ = (blocking_call);                                         \
        }                                                                      \
        if (result_ == 0)                                                      \
            tl_file_lock_take(TL_CALLER, lock, &wait_);                        \
        else                                                                   \
            tl_wait_end(TL_CALLER, &wait_, TL_OUTCOME_FAILED);                 \
        result_;                                                               \
    })

TL_WRAPPER(int, flock, (int fd, int operation))
{
    int mode = operation & ~LOCK_NB;
    const struct tl_file_lock lock = {.fd = fd,
                                      .owner = TL_OWNER_FLOCK,
                                      .kind = mode == LOCK_SH ? TL_WAIT_SHARED_LOCK : TL_WAIT_LOCK};
    if (mode == LOCK_UN)
        tl_file_lock_release(TL_CALLER, &lock);
    if ((mode != LOCK_SH && mode != LOCK_EX) || tl_process.is_sandboxed)
        return TL_REAL(flock)(fd, operation);
    return ACQUIRE(&lock, operation == mode, TL_REAL(flock)(fd, mode | LOCK_NB),
                   TL_REAL(flock)(fd, mode));
}

/* The call that may block is a cancellation point, and the try is none. */
#define LOCKF_WRAPPER(name)                                                                       \
    TL_WRAPPER(int, name, (int fd, int command, off_t size))                                      \
    {                                                                                             \
        const struct tl_file_lock lock = {fd, TL_OWNER_PROCESS, TL_WAIT_LOCK, SEEK_CUR, 0, size}; \
        if (command == F_ULOCK)                                                                   \
            tl_file_lock_release(TL_CALLER, &lock);                                               \
        if ((command != F_LOCK && command != F_TLOCK) || tl_process.is_sandboxed)                 \
            return TL_REAL(name)(fd, command, size);                                              \
        if (command == F_LOCK)                                                                    \
            pthread_testcancel();                                                                 \
        return ACQUIRE(&lock, command == F_LOCK, TL_REAL(name)(fd, F_TLOCK, size),                \
                       TL_REAL(name)(fd, F_LOCK, size));                                          \
    }

LOCKF_WRAPPER(lockf)
LOCKF_WRAPPER(lockf64)

static const struct tl_file_lock *describe(int fd, int try_command, const struct flock *range,
                                           struct tl_file_lock *lock)
{
    *lock = (struct tl_file_lock){fd,
                                  try_command == F_SETLK ? TL_OWNER_PROCESS : TL_OWNER_DESCRIPTION,
                                  range->l_type == F_RDLCK   ? TL_WAIT_SHARED_LOCK
                                  : range->l_type == F_UNLCK ? TL_WAIT_OTHER
                                                             : TL_WAIT_LOCK,
                                  range->l_whence,
                                  range->l_start,
                                  range->l_len};
    return lock;
}

/* The command that does the same without blocking, or 0 if this is no command to lock. */
static int try_command_for(int command)
{
    return command == F_SETLK || command == F_SETLKW           ? F_SETLK
           : command == F_OFD_SETLK || command == F_OFD_SETLKW ? F_OFD_SETLK
                                                               : 0;
}

/* As in glibc, one word is passed on, whether the command has an argument or not. */
#define FCNTL_WRAPPER(name)                                                                       \
    TL_WRAPPER(int, name, (int fd, int command, ...))                                             \
    {                                                                                             \
        va_list rest;                                                                             \
        va_start(rest, command);                                                                  \
        const struct flock *range = va_arg(rest, const struct flock *);                           \
        va_end(rest);                                                                             \
        int try_command = try_command_for(command);                                               \
        struct tl_file_lock lock;                                                                 \
        if (!try_command || !range || tl_process.is_sandboxed)                                    \
            return TL_REAL(name)(fd, command, range);                                             \
        if (command != try_command)                                                               \
            pthread_testcancel();                                                                 \
        if (tl_file_locks_are_held() && range->l_type == F_UNLCK)                                 \
            tl_file_lock_release(TL_CALLER, describe(fd, try_command, range, &lock));             \
        return ACQUIRE(describe(fd, try_command, range, &lock), command != try_command,           \
                       TL_REAL(name)(fd, try_command, range), TL_REAL(name)(fd, command, range)); \
    }

FCNTL_WRAPPER(fcntl)
FCNTL_WRAPPER(fcntl64)
