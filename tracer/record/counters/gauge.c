#include "gauge.h"

#include <errno.h>
#include <glib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The events for several kinds of core are opened and read one by one, so their times differ. */
#define WHOLE_SHARE 0.99

/* User space only, so that a count does not depend on who recorded. */
bool tl_gauge_open(struct tl_gauge *gauge, uint32_t type, uint64_t config, pid_t tid,
                   unsigned counting_flags)
{
    bool from_exec = counting_flags & TL_COUNT_FROM_EXEC;
    struct perf_event_attr attributes = {
        .type = type,
        .size = sizeof attributes,
        .config = config,
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .disabled = from_exec,
        .enable_on_exec = from_exec,
        .inherit = (counting_flags & TL_COUNT_DESCENDANTS) != 0,
        .exclude_kernel = true,
        .exclude_hv = true,
    };

    for (gauge->count = 0; gauge->count < tl_core_kinds_needed(&attributes); gauge->count++) {
        tl_core_kinds_choose(&attributes, gauge->count);
        gauge->fds[gauge->count] =
            (int)syscall(SYS_perf_event_open, &attributes, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
        if (gauge->fds[gauge->count] < 0) {
            int cause = errno;

            tl_gauge_close(gauge);
            errno = cause;
            return false;
        }
    }
    return true;
}

void tl_gauge_close(struct tl_gauge *gauge)
{
    while (gauge->count)
        close(gauge->fds[--gauge->count]);
}

/*
 * Each event is enabled all the time, and runs while the thread is on its kind of core. They fall
 * short of that together only where they take turns, with more counters than a core has.
 */
int64_t tl_gauge_read(const struct tl_gauge *gauge, bool *estimated)
{
    struct {
        uint64_t count, enabled_ns, running_ns;
    } part, all = {.enabled_ns = UINT64_MAX};

    for (unsigned i = 0; i < gauge->count; i++) {
        if (read(gauge->fds[i], &part, sizeof part) != sizeof part)
            return -1;
        all.count += part.count;
        all.running_ns += part.running_ns;
        all.enabled_ns = MIN(all.enabled_ns, part.enabled_ns);
    }
    if (!gauge->count)
        return -1;
    if ((double)all.running_ns >= WHOLE_SHARE * (double)all.enabled_ns)
        return (int64_t)all.count;
    *estimated = true;
    return (int64_t)((double)all.count * (double)all.enabled_ns / (double)MAX(all.running_ns, 1));
}
