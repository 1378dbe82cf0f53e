#include "tight_limits.h"

#include <stddef.h>
#include <sys/resource.h>

static const struct limit {
    int resource;
    rlim_t ample;
    const char *clause;
} limits[] = {
    {RLIMIT_NPROC, TL_AMPLE_TASKS, "its threads would count against `ulimit -u`"},
    /* A hundred times the address space that LTTng's stacks and arenas take. */
    {RLIMIT_AS, (rlim_t)32 << 30, "its memory would count against `ulimit -v`"},
    {RLIMIT_DATA, (rlim_t)4 << 30, "its memory would count against `ulimit -d`"},
};

const char *tl_limits_find_tight(void)
{
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++) {
        struct rlimit limit;
        if (getrlimit(limits[i].resource, &limit) == 0 && limit.rlim_cur < limits[i].ample)
            return limits[i].clause;
    }
    return NULL;
}
