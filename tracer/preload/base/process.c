#include "process.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct tl_process_gate gate_before_start;
struct tl_own_process tl_process = {.gate = &gate_before_start};
TL_EXPORT_CORE_DATA(tl_process);
static _Atomic uint32_t last_epoch;

void tl_process_count_shortfall(enum tl_shortfall shortfall)
{
    tl_process.shared->shortfalls[shortfall]++;
}

void tl_process_advance_epoch(void)
{
    tl_process.gate->epoch = ++last_epoch;
}

bool tl_process_is_own(void)
{
    return !tl_process.is_sandboxed && getpid() == tl_process.own_pid;
}

/* The recorder's /proc names tasks as the recorder does, whoever looks at it. */
static int32_t read_id_from_proc(const char *link)
{
    struct stat status;
    char target[64] = "";
    if (stat("/proc", &status) != 0 || status.st_dev != tl_process.shared->proc_device ||
        readlink(link, target, sizeof target - 1) <= 0)
        return 0;
    const char *slash = strrchr(target, '/');
    return (int32_t)strtol(slash ? slash + 1 : target, NULL, 10);
}

int32_t tl_process_find_tid(void)
{
    return tl_process.is_in_nested_namespace ? read_id_from_proc("/proc/thread-self") : gettid();
}

int32_t tl_process_find_pid(void)
{
    return tl_process.is_in_nested_namespace ? read_id_from_proc("/proc/self") : tl_process.own_pid;
}
