/* Sleeps, yields, and waits for a signal or a child. */
#include "wrapper.h"

#include "tracer/preload/output/lttng.h"

#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

#define SLEEP_WRAPPER(name, parameters, arguments)                      \
    TL_WAITING_WRAPPER(int, name, parameters, arguments, TL_WAIT_SLEEP, \
                       result == 0 ? TL_OUTCOME_DONE : TL_OUTCOME_FAILED, 0)

SLEEP_WRAPPER(usleep, (useconds_t microseconds), (microseconds))
SLEEP_WRAPPER(nanosleep, (const struct timespec *duration, struct timespec *left), (duration, left))
SLEEP_WRAPPER(thrd_sleep, (const struct timespec *duration, struct timespec *left),
              (duration, left))
SLEEP_WRAPPER(clock_nanosleep,
              (clockid_t clock, int flags, const struct timespec *until, struct timespec *left),
              (clock, flags, until, left))

TL_WRAPPER(unsigned, sleep, (unsigned seconds))
{
    tl_lttng_end_idle_listener();
    struct tl_open_wait wait = tl_wait_begin(TL_CALLER, TL_WAIT_SLEEP, NULL, TL_OBJECT_UNKNOWN);
    unsigned left = TL_REAL(sleep)(seconds);
    tl_wait_end(TL_CALLER, &wait, left == 0 ? TL_OUTCOME_DONE : TL_OUTCOME_FAILED);
    return left;
}

TL_WRAPPER(int, sched_yield, (void))
{
    if (!tl_enter(TL_CALLER))
        return TL_REAL(sched_yield)();
    uint64_t begin_ns = tl_now_ns();
    tl_leave();
    int result = TL_REAL(sched_yield)();
    if (tl_enter(TL_CALLER)) {
        tl_retry_note(TL_WAIT_YIELD, begin_ns, tl_now_ns());
        tl_leave();
    }
    return result;
}

#define SIGNAL_WRAPPER(name, parameters, arguments, outcome) \
    TL_WAITING_WRAPPER(int, name, parameters, arguments, TL_WAIT_SIGNAL, outcome, 0)

SIGNAL_WRAPPER(pause, (void), (), TL_OUTCOME_DONE)
SIGNAL_WRAPPER(sigsuspend, (const sigset_t *mask), (mask), TL_OUTCOME_DONE)
SIGNAL_WRAPPER(sigwait, (const sigset_t *set, int *number), (set, number),
               tl_outcome_of_error(result))
SIGNAL_WRAPPER(sigwaitinfo, (const sigset_t *set, siginfo_t *info), (set, info),
               tl_outcome_of_result(result))
SIGNAL_WRAPPER(sigtimedwait, (const sigset_t *set, siginfo_t *info, const struct timespec *timeout),
               (set, info, timeout),
               result < 0 && errno == EAGAIN ? TL_OUTCOME_TIMEOUT : tl_outcome_of_result(result))

/* In a nested PID namespace, the child's number means another process to the recorder. */
static uint64_t reaped(pid_t pid)
{
    return pid > 0 && !tl_process.is_in_nested_namespace ? pid : 0;
}

static bool found_no_child(int result, pid_t pid)
{
    return result >= 0 && pid == 0;
}

#define CHILD_WRAPPER(name, parameters, arguments, options, pid)              \
    TL_WRAPPER(int, name, parameters)                                         \
    {                                                                         \
        if ((options)&WNOHANG) {                                              \
            int result = TL_REAL(name) arguments;                             \
            tl_try_end(TL_CALLER, found_no_child(result, pid));               \
            return result;                                                    \
        }                                                                     \
        struct tl_open_wait call =                                            \
            tl_wait_begin(TL_CALLER, TL_WAIT_CHILD, NULL, TL_OBJECT_UNKNOWN); \
        int result = TL_REAL(name) arguments;                                 \
        call.value = reaped(pid);                                             \
        tl_wait_end(TL_CALLER, &call, tl_outcome_of_result(result));          \
        return result;                                                        \
    }

CHILD_WRAPPER(wait, (int *status), (status), 0, result)
CHILD_WRAPPER(waitpid, (pid_t pid, int *status, int options), (pid, status, options), options,
              result)
CHILD_WRAPPER(wait3, (int *status, int options, struct rusage *usage), (status, options, usage),
              options, result)
CHILD_WRAPPER(wait4, (pid_t pid, int *status, int options, struct rusage *usage),
              (pid, status, options, usage), options, result)
CHILD_WRAPPER(waitid, (idtype_t type, id_t id, siginfo_t *info, int options),
              (type, id, info, options), options, result == 0 && info ? info->si_pid : 0)
CHILD_WRAPPER(system, (const char *command), (command), 0, 0)
