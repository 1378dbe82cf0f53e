#include "machine.h"

#include "clock.h"
#include "procfs.h"

#include <sys/sysinfo.h>
#include <unistd.h>

/* Version 2 has "QUOTA PERIOD" in one file, version 1 a file for each. No limit is "max" or -1. */
static double read_quota(const char *folder)
{
    g_autofree char *both_path = g_build_filename(folder, "cpu.max", NULL);
    g_autofree char *quota_path = g_build_filename(folder, "cpu.cfs_quota_us", NULL);
    g_autofree char *period_path = g_build_filename(folder, "cpu.cfs_period_us", NULL);
    g_autofree char *both = NULL;
    int64_t quota_us = 0, period_us = 0;
    char *rest;

    if (g_file_get_contents(both_path, &both, NULL, NULL)) {
        quota_us = g_ascii_strtoll(both, &rest, 10);
        period_us = g_ascii_strtoll(rest, NULL, 10);
    } else if (tl_read_number(quota_path, &quota_us)) {
        tl_read_number(period_path, &period_us);
    }
    return quota_us > 0 && period_us > 0 ? (double)quota_us / (double)period_us : 0;
}

static double tighter(double quota, double other)
{
    return other > 0 && (quota == 0 || other < quota) ? other : quota;
}

/* A container may see its own cgroup at the top, under none of the path that it is told. */
static double quota_along_path(const char *top, char *path)
{
    double quota = read_quota(top);

    for (char *slash; (slash = strrchr(path, '/')); *slash = '\0') {
        g_autofree char *folder = g_build_filename(top, path, NULL);

        quota = tighter(quota, read_quota(folder));
    }
    return quota;
}

double tl_cgroup_cpu_quota(const char *membership, const char *root)
{
    g_auto(GStrv) lines = g_strsplit(membership, "\n", -1);
    double quota = 0;

    for (char **line = lines; *line; line++) {
        g_auto(GStrv) parts = g_strsplit(*line, ":", 3);

        if (g_strv_length(parts) < 3)
            continue;

        g_auto(GStrv) controllers = g_strsplit(parts[1], ",", -1);
        g_autofree char *top = g_build_filename(root, parts[1], NULL);

        if (!controllers[0] || g_strv_contains((const char *const *)controllers, "cpu"))
            quota = tighter(quota, quota_along_path(top, parts[2]));
    }
    return quota;
}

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
    g_autofree char *cgroup = pid ? g_strdup_printf("/proc/%d/cgroup", pid) : NULL;
    g_autofree char *membership = NULL;

    sched_getaffinity(pid, sizeof machine->allowed, machine->allowed);
    machine->allowed_count = CPU_COUNT_S(sizeof machine->allowed, machine->allowed);
    machine->clock_offset_ns = read_clock_offset_ns();
    machine->cpu_count = get_nprocs_conf();
    for (int cpu = machine->cpu_count; cpu < TL_MAX_CPUS; cpu++) {
        if (CPU_ISSET_S(cpu, sizeof machine->allowed, machine->allowed))
            machine->cpu_count = cpu + 1;
    }
    if (g_file_get_contents(cgroup ?: "/proc/self/cgroup", &membership, NULL, NULL))
        machine->cpu_quota = tl_cgroup_cpu_quota(membership, "/sys/fs/cgroup");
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
        if (CPU_ISSET_S(columns[CPU], sizeof machine->allowed, machine->allowed)) {
            times->idle_ns += (columns[IDLE] + columns[IOWAIT]) * tick_ns;
            times->steal_ns += columns[STEAL] * tick_ns;
            found++;
        }
    }
    return found == machine->allowed_count;
}
