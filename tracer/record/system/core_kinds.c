#include "core_kinds.h"

#include "cores.h"
#include "procfs.h"

#define UNITS_FOLDER "/sys/bus/event_source/devices"
/* PERF_PMU_TYPE_SHIFT, which older headers lack. */
#define UNIT_SHIFT 32

struct kind {
    int64_t unit; /* the kernel's number for its performance monitoring unit */
    struct tl_core_set cores;
};

static struct kind kinds[TL_MAX_CORE_KINDS];

/* Of all the units, only those inside cores have a file named `cpus`. */
static unsigned find_kinds(void)
{
    g_autoptr(GDir) units = g_dir_open(UNITS_FOLDER, 0, NULL);
    unsigned count = 0;

    for (const char *name; units && count < TL_MAX_CORE_KINDS && (name = g_dir_read_name(units));) {
        g_autofree char *type = g_build_filename(UNITS_FOLDER, name, "type", NULL);
        g_autofree char *cpus = g_build_filename(UNITS_FOLDER, name, "cpus", NULL);

        count += tl_read_number(type, &kinds[count].unit) &&
                 tl_cores_add_listed(&kinds[count].cores, cpus);
    }
    return count;
}

unsigned tl_core_kinds_needed(const struct perf_event_attr *attributes)
{
    static unsigned count;

    if (attributes->type != PERF_TYPE_HARDWARE)
        return 1;
    if (!count)
        count = find_kinds() ?: 1;
    return count;
}

void tl_core_kinds_choose(struct perf_event_attr *attributes, unsigned kind)
{
    if (tl_core_kinds_needed(attributes) > 1)
        attributes->config = (uint32_t)attributes->config | (uint64_t)kinds[kind].unit
                                                                << UNIT_SHIFT;
}

void tl_core_kinds_choose_for(struct perf_event_attr *attributes, int cpu)
{
    for (unsigned kind = tl_core_kinds_needed(attributes); kind-- > 0;) {
        if (tl_cores_have(&kinds[kind].cores, cpu))
            tl_core_kinds_choose(attributes, kind);
    }
}
