#include "machine.h"

#include "cgroup.h"
#include "clock.h"
#include "procfs.h"

#include <sys/sysinfo.h>
#include <unistd.h>

static int64_t read_clock_offset_ns(void)
{
    g_autofree char *text = NULL;

    if (!g_file_get_contents("/proc/self/timens_offsets", &text, NULL, NULL) ||
        !g_str_has_prefix(text, "monotonic"))
        return 0;

    char *rest = text + strlen("monotonic");
    int64_t seconds = g_ascii_strtoll(rest, &rest, 10);

    return seconds * TL_SECOND_NS + g_ascii_strtoll(rest, NULL, 10);
}

void tl_machine_inspect(struct tl_machine *machine, pid_t pid)
{
    g_autofree char *membership = tl_cgroup_membership(pid);

    machine->allowed = machine->online = machine->reachable = tl_cores_allowed(pid);
    machine->allowed_count = tl_cores_count(&machine->allowed);
    tl_cores_add_listed(&machine->online, "/sys/devices/system/cpu/online");
    if (!membership || !tl_cgroup_add_cpuset(membership, TL_CGROUP_ROOT, &machine->reachable))
        machine->reachable = machine->online;
    machine->clock_offset_ns = read_clock_offset_ns();
    machine->cpu_count = get_nprocs_conf();
    for (int cpu = machine->cpu_count; cpu < TL_MAX_WATCHED_CPUS; cpu++) {
        if (tl_cores_have(&machine->online, cpu))
            machine->cpu_count = cpu + 1;
    }
    if (membership)
        machine->cpu_quota = tl_cgroup_quota(membership, TL_CGROUP_ROOT).cores;
}

bool tl_machine_read_times(const struct tl_machine *machine, struct tl_core_times *times)
{
    // clang-format off
    enum { CPU, USER, NICE, SYSTEM, IDLE, IOWAIT, IRQ, SOFTIRQ, STEAL, COLUMN_COUNT };
    // clang-format on
    int64_t tick_ns = TL_SECOND_NS / sysconf(_SC_CLK_TCK);
    g_autofree char *text = NULL;
    int found = 0;

    if (!g_file_get_contents("/proc/stat", &text, NULL, NULL))
        return false;
    *times = (struct tl_core_times){0};
    for (char *at = text; (at = strstr(at, "\ncpu"));) {
        int64_t columns[COLUMN_COUNT];

        at += strlen("\ncpu");
        for (int i = 0; i < COLUMN_COUNT; i++)
            columns[i] = g_ascii_strtoll(at, &at, 10);
        if (tl_cores_have(&machine->allowed, (int)columns[CPU])) {
            times->idle_ns += (columns[IDLE] + columns[IOWAIT]) * tick_ns;
            times->steal_ns += columns[STEAL] * tick_ns;
            found++;
        }
    }
    return found == machine->allowed_count;
}
