/* Calls that change the process as a whole, where the tracer has to keep up or get out of the way.
 */
#include "wrapper.h"

#include "tracer/preload/base/optional.h"
#include "tracer/preload/life/process_life.h"
#include "tracer/preload/life/thread_life.h"
#include "tracer/preload/output/lttng.h"
#include "tracer/preload/tracking/announcements.h"
#include "tracer/preload/tracking/stacks.h"

#include <dlfcn.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#define EXIT_WRAPPER(name)               \
    TL_WRAPPER(void, name, (int status)) \
    {                                    \
        tl_process_end();                \
        TL_REAL(name)(status);           \
        __builtin_unreachable();         \
    }

EXIT_WRAPPER(_exit)
EXIT_WRAPPER(_Exit)

TL_WRAPPER(pid_t, fork, (void))
{
    /* LTTng forks to make a file for a daemon that is not there. The program would get SIGCHLD. */
    if (tl_self.is_tracer) {
        errno = EAGAIN;
        return -1;
    }
    if (tl_enter(TL_CALLER)) {
        tl_self.forked_at = tl_stack_capture();
        tl_leave();
    }
    pid_t child = TL_REAL(fork)();
    tl_self.forked_at = 0;
    return child;
}

/* LTTng sets aside a bit for each descriptor that the limit allows, and that can be a billion. */
TL_WRAPPER(int, getrlimit, (__rlimit_resource_t resource, struct rlimit *limit))
{
    int result = TL_REAL(getrlimit)(resource, limit);
    if (tl_self.is_tracer && result == 0 && resource == RLIMIT_NOFILE)
        limit->rlim_max = MIN(limit->rlim_max, (rlim_t)1 << 20);
    return result;
}

/* Most namespaces can only be entered by a process with a single thread. */
TL_WRAPPER(int, unshare, (int flags))
{
    tl_lttng_leave();
    return TL_REAL(unshare)(flags);
}

TL_WRAPPER(int, setns, (int fd, int type))
{
    tl_lttng_leave();
    return TL_REAL(setns)(fd, type);
}

/*
 * Capabilities belong to a thread. Once LTTng's have others than the program's, glibc aborts at the
 * next change of user or group, because it succeeds in only some of the threads.
 */
TL_WRAPPER(int, capset, (void *header, const void *data))
{
    tl_lttng_leave();
    return TL_REAL(capset)(header, data);
}

TL_WRAPPER(int, prctl, (int option, ...))
{
    unsigned long words[4];
    va_list arguments;
    va_start(arguments, option);
    for (int i = 0; i < 4; i++)
        words[i] = va_arg(arguments, unsigned long);
    va_end(arguments);
    if (option == PR_SET_KEEPCAPS || option == PR_SET_SECUREBITS)
        tl_lttng_leave();
    /* A call with no filter is how libraries ask what the kernel supports. */
    if (option == PR_SET_SECCOMP && (words[0] == SECCOMP_MODE_STRICT || words[1]))
        tl_process_leave_for_sandbox();
    int result = TL_REAL(prctl)(option, words[0], words[1], words[2], words[3]);
    if (option == PR_SET_NAME && result == 0 && tl_enter(TL_CALLER)) {
        tl_thread_record_name(false);
        tl_leave();
    }
    return result;
}

#define USER_WRAPPER(name, parameters, arguments) \
    TL_WRAPPER(int, name, parameters)             \
    {                                             \
        tl_process_share_with(effective);         \
        return TL_REAL(name) arguments;           \
    }

USER_WRAPPER(setuid, (uid_t effective), (effective))
USER_WRAPPER(seteuid, (uid_t effective), (effective))
USER_WRAPPER(setreuid, (uid_t real, uid_t effective), (real, effective))
USER_WRAPPER(setresuid, (uid_t real, uid_t effective, uid_t saved), (real, effective, saved))

TL_WRAPPER(int, dlclose, (void *handle))
{
    int result = TL_REAL(dlclose)(handle);
    tl_optional_forget_unloaded();
    if (tl_enter(TL_CALLER)) {
        tl_modules_forget_unloaded(tl_objects_forget_within);
        tl_leave();
    }
    return result;
}

/* AddressSanitizer would refuse to start behind a preloaded library. It asks this for its options.
 */
TL_EXPORT const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
