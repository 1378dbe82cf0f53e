/* mlockall() refuses a process that maps more than it may lock, and the tracer maps far more. */
#include "wrapper.h"

#include "tracer/preload/base/mappings.h"
#include "tracer/preload/output/lttng.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

/* Empty for a mapping that is the tracer's, or has no pages to lock. */
static struct tl_code_range find_programs_part(const struct tl_own_mapping *mapping)
{
    struct tl_code_range range = mapping->range;
    const struct tl_code_range *own = tl_modules_find_own(range.start);
    if (!mapping->is_accessible || range.start == (uintptr_t)tl_process.shared ||
        tl_lttng_contains(range.start) || tl_lttng_has_stack_in(range) ||
        strstr(mapping->path, "/shm-ust-"))
        range.start = range.end;
    else if (own)
        range.start = MIN(range.end, roundup(own->end, getpagesize()));
    return range;
}

static bool add_size(const struct tl_own_mapping *mapping, void *total_bytes)
{
    struct tl_code_range part = find_programs_part(mapping);
    *(rlim_t *)total_bytes += part.end - part.start;
    return false;
}

/* Like mlockall(), this passes over what cannot be locked. */
static bool lock_part(const struct tl_own_mapping *mapping, void *flags)
{
    struct tl_code_range part = find_programs_part(mapping);
    mlock2((void *)part.start, part.end - part.start,
           *(int *)flags & MCL_ONFAULT ? MLOCK_ONFAULT : 0);
    return false;
}

static bool lock_programs_mappings(int flags)
{
    struct tl_own_mapping mapping;
    struct rlimit limit = {0};
    rlim_t total_bytes = 0;
    getrlimit(RLIMIT_MEMLOCK, &limit);
    tl_mappings_search(add_size, &total_bytes, &mapping);
    if (total_bytes == 0 || total_bytes > limit.rlim_cur)
        return false;
    tl_mappings_search(lock_part, &flags, &mapping);
    return true;
}

TL_WRAPPER(int, mlockall, (int flags))
{
    /* Loaded later, LTTng's threads and buffers would use up the limit. */
    if (!tl_lttng_is_loaded())
        tl_lttng_leave();
    int saved_errno = errno;
    int result = TL_REAL(mlockall)(flags);
    if (result == 0 || errno != ENOMEM || !tl_process.shared || tl_process.is_sandboxed)
        return result;
    if (!lock_programs_mappings(flags)) {
        errno = ENOMEM;
        return -1;
    }
    errno = saved_errno;
    return flags & MCL_FUTURE ? TL_REAL(mlockall)(flags & ~MCL_CURRENT) : 0;
}
