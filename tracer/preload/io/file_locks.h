/*
 * Locks on files. One is known by its file, its interface and its range of bytes, which are the
 * same in every process, and counts as held by the thread that took it.
 */
#pragma once

#include "tracer/preload/tracking/holds.h"

#include <sys/types.h>

enum tl_file_lock_owner {
    TL_OWNER_FLOCK,       /* the open file; such locks do not meet the other two sorts */
    TL_OWNER_PROCESS,     /* F_SETLK and lockf() */
    TL_OWNER_DESCRIPTION, /* F_OFD_SETLK */
};

/* What one call is about. The range is as in `struct flock`. */
struct tl_file_lock {
    int fd;
    enum tl_file_lock_owner owner;
    enum tl_wait_kind kind; /* TL_WAIT_OTHER for a release */
    int whence;
    off_t start, length;
};

/* After a try that found it taken. */
struct tl_open_wait tl_file_lock_wait(struct tl_caller caller, const struct tl_file_lock *lock);

/* After a call that succeeded. `wait` is zeroed if there was none. */
void tl_file_lock_take(struct tl_caller caller, const struct tl_file_lock *lock,
                       const struct tl_open_wait *wait);

/* Whether the thread may hold any. Needs no guard. */
bool tl_file_locks_are_held(void);

/* Call these before the real call, while the waiters are still counted. */
void tl_file_lock_release(struct tl_caller caller, const struct tl_file_lock *lock);
void tl_file_locks_close(struct tl_caller caller, unsigned first_fd, unsigned last_fd);
