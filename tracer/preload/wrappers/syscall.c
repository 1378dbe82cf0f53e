/* libc's syscall(), through which Rust's std, C++20 and Abseil wait on futexes. */
#include "wrapper.h"

#include "../lttng.h"
#include "closing.h"

#include <linux/futex.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_ARGUMENTS 6

static long pass_on(long number, const long *words);

/* Under the guard. */
static struct tl_object *find_futex(const long *words)
{
    return tl_object_find_opaque((const void *)words[0], TL_OBJECT_FUTEX,
                                 !(words[1] & FUTEX_PRIVATE_FLAG));
}

static long wait_on_futex(struct tl_caller caller, const long *words)
{
    tl_lttng_end_idle_listener();
    if (!tl_enter(caller))
        return pass_on(SYS_futex, words);
    struct tl_wait wait = tl_wait_open(TL_WAIT_FUTEX, find_futex(words), (uint32_t)words[2]);
    tl_leave();
    long result = pass_on(SYS_futex, words);
    /* The word had changed already, so the thread did not wait. */
    if (result < 0 && errno == EAGAIN)
        tl_wait_cancel(caller, &wait);
    else
        tl_wait_end(caller, &wait, tl_outcome_of_result(result));
    return result;
}

static long wake_futex(struct tl_caller caller, const long *words)
{
    if (tl_self.is_busy)
        return pass_on(SYS_futex, words);
    struct tl_wake wake = {.at_ns = tl_now_ns()};
    long woken = pass_on(SYS_futex, words);
    if (woken > 0 && tl_enter(caller)) {
        wake.object = find_futex(words);
        wake.count = woken;
        tl_leave();
        tl_wake_end(caller, &wake);
    }
    return woken;
}

static long call_futex(struct tl_caller caller, const long *words)
{
    switch ((int)words[1] & FUTEX_CMD_MASK) {
    case FUTEX_WAIT:
    case FUTEX_WAIT_BITSET:
        return wait_on_futex(caller, words);
    case FUTEX_WAKE:
    case FUTEX_WAKE_BITSET:
        return wake_futex(caller, words);
    default:
        return pass_on(SYS_futex, words);
    }
}

TL_WRAPPER(long, syscall, (long number, ...))
{
    long words[MAX_ARGUMENTS];
    va_list arguments;
    va_start(arguments, number);
    for (int i = 0; i < MAX_ARGUMENTS; i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);

    switch (number) {
    case SYS_futex:
        return call_futex(TL_CALLER, words);
    case SYS_close:
        return tl_closing_allow((int)words[0]) ? pass_on(number, words) : -1;
    case SYS_close_range:
        return close_range(words[0], words[1], (int)words[2]);
#ifdef SYS_dup2
    case SYS_dup2:
#endif
    case SYS_dup3:
        tl_closing_make_way((int)words[1]);
        break;
    case SYS_capset:
    case SYS_setns:
    case SYS_unshare:
        tl_lttng_leave();
        break;
    case SYS_exit:
        /* No destructor will run, and LTTng's threads could be all that is left of the process. */
        if (tl_self.tid == tl_process.pid)
            tl_lttng_leave();
        break;
    default:
        break;
    }
    return pass_on(number, words);
}

static long pass_on(long number, const long *words)
{
    return TL_REAL(syscall)(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
