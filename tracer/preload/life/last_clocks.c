#include "last_clocks.h"

#include "tracer/preload/output/emit.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Reading /proc takes some microseconds, which would show in a briefer life. */
#define LEAST_LIFE_NS 10000000

/* Or 0. Plain system calls, because open() and read() are cancellation points. */
static uint64_t read_queued_ns(void)
{
    char text[64] = "";
    long fd = syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    syscall(SYS_read, fd, text, sizeof text - 1);
    syscall(SYS_close, fd);
    return strtoull(text + strcspn(text, " "), NULL, 10);
}

void tl_last_clocks_record(const struct tl_thread_slot *slot, uint64_t cpu_ns)
{
    struct rusage usage = {0};
    bool is_wanted = tl_process.shared->wants_last_clocks && !tl_process.shared->is_stopped &&
                     slot == tl_self.slot && slot->end_ns - slot->begin_ns >= LEAST_LIFE_NS;
    uint64_t queued_ns = is_wanted && getrusage(RUSAGE_THREAD, &usage) == 0 ? read_queued_ns() : 0;
    TL_EMIT(cpu_clock, .tid = slot->tid, .cpu_ns = cpu_ns, .queued_ns = queued_ns,
            .sleeps = usage.ru_nvcsw, .preemptions = usage.ru_nivcsw);
}
