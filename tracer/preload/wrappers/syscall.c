#include "syscall.h"

#include "tracer/preload/base/real.h"
#include "tracer/preload/io/files.h"
#include "tracer/preload/life/process_life.h"
#include "tracer/preload/output/lttng.h"

#include <linux/seccomp.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

static long close_one(const struct tl_syscall *call)
{
    tl_files_forget(call->words[0], call->words[0]);
    return tl_syscall_make(call);
}

static long close_many(const struct tl_syscall *call)
{
    return close_range(call->words[0], call->words[1], (int)call->words[2]);
}

static long duplicate(const struct tl_syscall *call)
{
    tl_files_forget(call->words[1], call->words[1]);
    return tl_syscall_make(call);
}

/* wrappers/process.c gives the reasons. */
static long without_lttng(const struct tl_syscall *call)
{
    tl_lttng_leave();
    return tl_syscall_make(call);
}

/* No destructor will run, and LTTng's threads could be all that is left of the process. */
static long exit_thread(const struct tl_syscall *call)
{
    return tl_self.tid == tl_process.pid ? without_lttng(call) : tl_syscall_make(call);
}

/* A call with no filter is how libraries ask what the kernel supports. */
static long enter_sandbox(const struct tl_syscall *call)
{
    unsigned operation = call->words[0];
    if (operation == SECCOMP_SET_MODE_STRICT
            ? call->words[1] == 0
            : operation == SECCOMP_SET_MODE_FILTER && call->words[2])
        tl_process_leave_for_sandbox();
    return tl_syscall_make(call);
}

static long (*const handlers[])(const struct tl_syscall *) = {
    [SYS_futex] = tl_syscall_futex,
    [SYS_io_submit] = tl_syscall_submit_io,
    [SYS_io_getevents] = tl_syscall_reap_io,
    [SYS_io_pgetevents] = tl_syscall_reap_io,
    [SYS_io_uring_enter] = tl_syscall_enter_ring,
    [SYS_close] = close_one,
    [SYS_close_range] = close_many,
#ifdef SYS_dup2
    [SYS_dup2] = duplicate,
#endif
    [SYS_dup3] = duplicate,
    [SYS_capset] = without_lttng,
    [SYS_setns] = without_lttng,
    [SYS_unshare] = without_lttng,
    [SYS_seccomp] = enter_sandbox,
    [SYS_exit] = exit_thread,
};

TL_WRAPPER(long, syscall, (long number, ...))
{
    struct tl_syscall call = {.caller = TL_CALLER, .number = number};
    va_list arguments;
    va_start(arguments, number);
    for (int i = 0; i < TL_SYSCALL_ARGUMENTS; i++)
        call.words[i] = va_arg(arguments, long);
    va_end(arguments);
    bool is_handled = (size_t)number < sizeof handlers / sizeof *handlers && handlers[number];
    return is_handled ? handlers[number](&call) : tl_syscall_make(&call);
}

long tl_syscall_make(const struct tl_syscall *call)
{
    const long *words = call->words;
    return TL_REAL(syscall)(call->number, words[0], words[1], words[2], words[3], words[4],
                            words[5]);
}
