#include "regions.h"

#include "stacks.h"
#include "tracer/preload/base/optional.h"

__thread bool tl_is_in_gomp_call;

static __thread const void *current_region;
static __thread struct tl_open_wait idle_wait;

static const char unknown_region, thread_pool;

TL_OPTIONAL_FUNCTION(omp_get_cancellation);

bool tl_region_prepare(struct tl_caller caller, struct tl_region *region)
{
    int (*may_cancel)(void) = TL_OPTIONAL_FOR(omp_get_cancellation, (void *)region->function);
    /* In a region that may be cancelled, no barrier may be added. */
    if (may_cancel() || !tl_enter(caller))
        return false;
    region->master = &tl_self;
    region->stack = tl_stack_capture();
    tl_object_find_opaque(&thread_pool, TL_OBJECT_CONDITION, false);
    tl_leave();
    struct tl_wake wake = tl_wake_begin(caller, &thread_pool, TL_OBJECT_CONDITION, UINT32_MAX);
    tl_wake_end(caller, &wake);
    return true;
}

const void *tl_region_begin(struct tl_caller caller, const struct tl_region *region,
                            const void *barrier)
{
    const void *outer = current_region;
    if (region->master != &tl_self)
        tl_wait_end(caller, &idle_wait, TL_OUTCOME_DONE);
    if (!tl_range_contains(tl_waiting_runtime, (uintptr_t)barrier))
        tl_waiting_runtime = tl_modules_find_range(barrier);
    current_region = region->function;
    return outer;
}

struct tl_open_wait tl_region_arrive(struct tl_caller caller)
{
    if (!tl_enter(caller))
        return (struct tl_open_wait){0};
    const void *region = current_region ? current_region : &unknown_region;
    struct tl_open_wait wait =
        tl_wait_open(TL_WAIT_BARRIER, tl_object_find_opaque(region, TL_OBJECT_BARRIER, false), 0);
    tl_leave();
    return wait;
}

void tl_region_end(struct tl_caller caller, const struct tl_region *region, const void *outer)
{
    current_region = outer;
    if (region->master != &tl_self && tl_enter(caller)) {
        idle_wait = tl_wait_open(
            TL_WAIT_CONDITION, tl_object_find_opaque(&thread_pool, TL_OBJECT_CONDITION, false), 0);
        tl_leave();
    }
}
