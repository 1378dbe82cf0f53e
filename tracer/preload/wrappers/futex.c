/* Futex calls, which Rust's std, C++20 and Abseil make through syscall(). */
#include "syscall.h"

#include "tracer/preload/output/lttng.h"
#include "tracer/preload/tracking/waits.h"

#include <linux/futex.h>

/* Under the guard. */
static struct tl_watched_object *find_futex(const struct tl_syscall *call)
{
    return tl_object_find_opaque((const void *)call->words[0], TL_OBJECT_FUTEX,
                                 !(call->words[1] & FUTEX_PRIVATE_FLAG));
}

static long wait_on_futex(const struct tl_syscall *call)
{
    tl_lttng_end_idle_listener();
    if (!tl_enter(call->caller))
        return tl_syscall_make(call);
    struct tl_open_wait wait =
        tl_wait_open(TL_WAIT_FUTEX, find_futex(call), (uint32_t)call->words[2]);
    tl_wait_note_deadline((const void *)call->words[3]);
    tl_leave();
    long result = tl_syscall_make(call);
    /* The word had changed already, so the thread did not wait. */
    if (result < 0 && errno == EAGAIN)
        tl_wait_cancel(call->caller, &wait);
    else
        tl_wait_end(call->caller, &wait, tl_outcome_of_result(result));
    return result;
}

static long wake_futex(const struct tl_syscall *call)
{
    struct tl_wake wake = {.at_ns = tl_now_ns()};
    long woken = tl_syscall_make(call);
    if (woken > 0 && tl_enter(call->caller)) {
        wake.object = find_futex(call);
        wake.count = woken;
        tl_leave();
        tl_wake_end(call->caller, &wake);
    }
    return woken;
}

long tl_syscall_futex(const struct tl_syscall *call)
{
    switch ((int)call->words[1] & FUTEX_CMD_MASK) {
    case FUTEX_WAIT:
    case FUTEX_WAIT_BITSET:
        return wait_on_futex(call);
    case FUTEX_WAKE:
    case FUTEX_WAKE_BITSET:
        return wake_futex(call);
    default:
        return tl_syscall_make(call);
    }
}
