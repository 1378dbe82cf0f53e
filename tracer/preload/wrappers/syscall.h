/* The system calls that are recorded when they are made through libc's syscall(). */
#pragma once

#include "tracer/preload/base/thread.h"

#define TL_SYSCALL_ARGUMENTS 6

struct tl_syscall {
    struct tl_caller caller;
    long number;
    long words[TL_SYSCALL_ARGUMENTS];
};

/* The real call. */
long tl_syscall_make(const struct tl_syscall *call);

long tl_syscall_futex(const struct tl_syscall *call);
long tl_syscall_submit_io(const struct tl_syscall *call);
long tl_syscall_reap_io(const struct tl_syscall *call);
long tl_syscall_enter_ring(const struct tl_syscall *call);
