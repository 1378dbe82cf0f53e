#include "table.h"

#include "gauge.h"

#include "tracer/record/system/failure.h"
#include "tracer/record/system/procfs.h"

#include <errno.h>
#include <linux/perf_event.h>

enum {
    STAT_FIELD_AFTER_NAME = 3,
    STAT_MINOR_FAULTS = 10,
    STAT_MAJOR_FAULTS = 12,
};

int64_t tl_stat_field(const char *stat, unsigned number)
{
    const char *at = strrchr(stat, ')');

    for (unsigned i = STAT_FIELD_AFTER_NAME; at && i <= number; i++)
        at = strchr(at + 1, ' ');
    return at ? g_ascii_strtoll(at, NULL, 10) : -1;
}

static int64_t parse_keyed(const struct tl_counter_row *row, const char *text)
{
    int64_t value = tl_procfs_number(text, row->key, -1);

    return value < 0 ? -1 : value * row->number;
}

/* Adds the next field, the faults of reaped children, because `io` includes those too. */
static int64_t parse_faults(const struct tl_counter_row *row, const char *text)
{
    return tl_stat_field(text, row->number) + tl_stat_field(text, row->number + 1);
}

/* Subtracts the recorder, which is running whenever it reads the file. */
static int64_t parse_runnable(const struct tl_counter_row *row G_GNUC_UNUSED, const char *text)
{
    const char *slash = strchr(text, '/');
    const char *at = slash ? memrchr(text, ' ', slash - text) : NULL;

    return at ? MAX(g_ascii_strtoll(at, NULL, 10) - 1, 0) : -1;
}

#define SUM TL_COUNTER_CUMULATIVE
#define PROCESS_BYTES (TL_COUNTER_OF_PROCESS | TL_COUNTER_BYTES)
#define STALL (TL_COUNTER_OF_MACHINE | TL_COUNTER_TIME | SUM)
#define HARDWARE(event) .perf_type = PERF_TYPE_HARDWARE, .number = PERF_COUNT_HW_##event
#define SOFTWARE(event) .perf_type = PERF_TYPE_SOFTWARE, .number = PERF_COUNT_SW_##event

const struct tl_counter_row tl_counter_rows[] = {
    {"rss", "memory", PROCESS_BYTES, "resident memory", "status", parse_keyed,
     "\nVmRSS:", .number = 1024},
    {"anonymous-rss", "memory", PROCESS_BYTES, "of that, heap and stacks", "status", parse_keyed,
     "\nRssAnon:", .number = 1024},
    {"swap", "memory", PROCESS_BYTES, "memory that is swapped out", "status", parse_keyed,
     "\nVmSwap:", .number = 1024},
    {"minor-faults", "faults", TL_COUNTER_OF_PROCESS | SUM, "page faults that needed no disk",
     "stat", parse_faults, .number = STAT_MINOR_FAULTS},
    {"major-faults", "faults", TL_COUNTER_OF_PROCESS | SUM, "page faults that did", "stat",
     parse_faults, .number = STAT_MAJOR_FAULTS},
    {"disk-read", "disk", PROCESS_BYTES | SUM, "bytes read from storage, not from the page cache",
     "io", parse_keyed, "\nread_bytes:", .number = 1},
    {"disk-write", "disk", PROCESS_BYTES | SUM, "bytes written to storage, or queued for it", "io",
     parse_keyed, "\nwrite_bytes:", .number = 1},
    {"run-queue", "machine", TL_COUNTER_OF_MACHINE, "the machine's running and runnable threads",
     "loadavg", .parse = parse_runnable},
    {"available-memory", "machine", TL_COUNTER_OF_MACHINE | TL_COUNTER_BYTES,
     "what the machine could still give out", "meminfo", parse_keyed,
     "\nMemAvailable:", .number = 1024},
    {"cpu-pressure", "pressure", STALL, "time in which some task on the machine lacked a core",
     "pressure/cpu", parse_keyed, "total=", .number = 1000},
    {"memory-pressure", "pressure", STALL, "the same for memory", "pressure/memory", parse_keyed,
     "total=", .number = 1000},
    {"io-pressure", "pressure", STALL, "the same for I/O", "pressure/io", parse_keyed,
     "total=", .number = 1000},
    {"task-clock", "software", SUM | TL_COUNTER_TIME, "each thread's time on a core",
     SOFTWARE(TASK_CLOCK)},
    {"page-faults", "software", SUM, "each thread's page faults in user space",
     SOFTWARE(PAGE_FAULTS)},
    {"cycles", "hardware", SUM, "each thread's CPU cycles in user space", HARDWARE(CPU_CYCLES)},
    {"instructions", "hardware", SUM, "its instructions", HARDWARE(INSTRUCTIONS)},
    {"cache-misses", "hardware", SUM, "its misses of the last cache", HARDWARE(CACHE_MISSES)},
    {"branch-misses", "hardware", SUM, "its mispredicted branches", HARDWARE(BRANCH_MISSES)},
    {0},
};
G_STATIC_ASSERT(G_N_ELEMENTS(tl_counter_rows) <= TL_MAX_COUNTERS);

static enum tl_counter_origin origin_of(const struct tl_counter_row *row)
{
    if (!row->file)
        return TL_ORIGIN_THREAD;
    return row->flags & TL_COUNTER_OF_MACHINE ? TL_ORIGIN_MACHINE : TL_ORIGIN_PROCESS;
}

uint32_t tl_counters_from(uint32_t set, enum tl_counter_origin origin)
{
    TL_EACH_COUNTER (i, set) {
        if (origin_of(&tl_counter_rows[i]) != origin)
            set &= ~(1U << i);
    }
    return set;
}

static const char *perf_obstacle(const struct tl_counter_row *row)
{
    struct tl_gauge gauge;

    if (tl_gauge_open(&gauge, row->perf_type, row->number, 0, 0)) {
        tl_gauge_close(&gauge);
        return NULL;
    }
    if (errno == EACCES || errno == EPERM || errno == ENOSYS)
        return "perf_event_open is refused; 'threadlane doctor' gives the remedy under switches";
    return "the CPU, or the virtual machine, does not offer it";
}

const char *tl_counter_obstacle(const struct tl_counter_row *row)
{
    enum tl_counter_origin origin = origin_of(row);

    if (origin == TL_ORIGIN_THREAD)
        return perf_obstacle(row);
    if (origin == TL_ORIGIN_PROCESS && !tl_procfs_is_ours())
        return "/proc is not that of this PID namespace";

    g_autofree char *path =
        g_build_filename(origin == TL_ORIGIN_PROCESS ? "/proc/self" : "/proc", row->file, NULL);
    g_autofree char *text = NULL;

    if (g_file_get_contents(path, &text, NULL, NULL) && row->parse(row, text) >= 0)
        return NULL;
    return row->flags == STALL ? "the kernel does not measure pressure; boot it with psi=1"
                               : "the kernel does not show it in /proc";
}

static bool choose(const char *name, uint32_t *set, GError **error)
{
    bool all = g_str_equal(name, "all"), known = all;

    for (const struct tl_counter_row *row = tl_counter_rows; row->name; row++) {
        if (!all && !g_str_equal(name, row->name) && !g_str_equal(name, row->group))
            continue;

        const char *obstacle = tl_counter_obstacle(row);

        if (obstacle && !all)
            return tl_fail(error, "%s cannot be counted here: %s", row->name, obstacle);
        *set |= obstacle ? 0 : 1U << (row - tl_counter_rows);
        known = true;
    }
    return known || tl_fail(error, "unknown counter '%s'; 'threadlane doctor' lists them", name);
}

bool tl_counters_choose(const char *names, uint32_t *set, GError **error)
{
    g_auto(GStrv) list = g_strsplit_set(names, ",;", -1);

    for (char **name = list; *name; name++) {
        if (!choose(g_strstrip(*name), set, error))
            return false;
    }
    return *list || choose("", set, error);
}
