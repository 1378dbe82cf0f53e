/* OpenMP regions and barriers. libgomp makes its futex calls with no help from libc. */
#include "wrapper.h"

#include "../optional.h"
#include "../stacks.h"

/* The function of the parallel region that this thread is in. It stands for the region's barrier.
 */
static __thread const void *current_region;
/* A worker's wait for the next region. */
static __thread struct tl_wait idle_wait;

static const char unknown_region, thread_pool;

static struct tl_wait begin_barrier(struct tl_caller caller)
{
    if (!tl_enter(caller))
        return (struct tl_wait){0};
    const void *region = current_region ? current_region : &unknown_region;
    struct tl_wait wait =
        tl_wait_open(TL_WAIT_BARRIER, tl_object_find_opaque(region, TL_OBJECT_BARRIER, false), 0);
    tl_leave();
    return wait;
}

#define BARRIER_WRAPPER(name)                           \
    TL_OPTIONAL_WRAPPER(void, name, "GOMP_1.0", (void)) \
    {                                                   \
        void (*real)(void) = TL_OPTIONAL_REAL(name);    \
        struct tl_wait wait = begin_barrier(TL_CALLER); \
        real();                                         \
        tl_wait_end(TL_CALLER, &wait, TL_OUTCOME_DONE); \
    }

BARRIER_WRAPPER(GOMP_barrier)
BARRIER_WRAPPER(GOMP_loop_end)
BARRIER_WRAPPER(GOMP_sections_end)

struct region {
    void (*function)(void *);
    void *data;
    const struct tl_thread *master;
    uint32_t stack;
};

/*
 * Runs in each thread of the team. The barrier that ends a region is inside libgomp, where it
 * cannot be told from idling until the next region, so the team first meets at one that can be
 * seen.
 */
static void run_region(void *data)
{
    const struct region region = *(const struct region *)data;
    const void *outer_region = current_region;
    bool is_worker = region.master != &tl_self;
    if (is_worker)
        tl_wait_end(TL_CALLER, &idle_wait, TL_OUTCOME_DONE);
    current_region = region.function;
    /* Found first, which also tells a tail call at the end of the function whose runtime it is. */
    void (*barrier)(void) = TL_OPTIONAL_FOR(GOMP_barrier, region.function);
    region.function(region.data);

    struct tl_wait wait = begin_barrier(TL_CALLER);
    wait.origin.stack = region.stack;
    barrier();
    tl_wait_end(TL_CALLER, &wait, TL_OUTCOME_DONE);
    current_region = outer_region;
    if (is_worker && tl_enter(TL_CALLER)) {
        idle_wait = tl_wait_open(
            TL_WAIT_CONDITION, tl_object_find_opaque(&thread_pool, TL_OBJECT_CONDITION, false), 0);
        tl_leave();
    }
}

TL_OPTIONAL_FUNCTION(omp_get_cancellation);

/* Returns false if the region is to run as it is. In one that may be cancelled, no barrier may be
 * added. */
static bool prepare_region(struct tl_caller caller, struct region *region)
{
    int (*may_cancel)(void) = TL_OPTIONAL_FOR(omp_get_cancellation, region->function);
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

#define EXPAND(...) __VA_ARGS__
#define PARALLEL_WRAPPER(name, version, parameters, arguments)                     \
    TL_OPTIONAL_WRAPPER(void, name, version,                                       \
                        (void (*function)(void *), void *data, EXPAND parameters)) \
    {                                                                              \
        __typeof__(&(name)) real = TL_OPTIONAL_FOR(name, function);                \
        struct region region = {.function = function, .data = data};               \
        if (prepare_region(TL_CALLER, &region))                                    \
            real(run_region, &region, EXPAND arguments);                           \
        else                                                                       \
            real(function, data, EXPAND arguments);                                \
    }

#define CHUNKED_LOOP_WRAPPER(schedule, version)                                          \
    PARALLEL_WRAPPER(                                                                    \
        GOMP_parallel_loop_##schedule, version,                                          \
        (unsigned threads, long start, long end, long step, long chunk, unsigned flags), \
        (threads, start, end, step, chunk, flags))
#define RUNTIME_LOOP_WRAPPER(schedule, version)                                           \
    PARALLEL_WRAPPER(GOMP_parallel_loop_##schedule, version,                              \
                     (unsigned threads, long start, long end, long step, unsigned flags), \
                     (threads, start, end, step, flags))

PARALLEL_WRAPPER(GOMP_parallel, "GOMP_4.0", (unsigned threads, unsigned flags), (threads, flags))
PARALLEL_WRAPPER(GOMP_parallel_sections, "GOMP_4.0",
                 (unsigned threads, unsigned count, unsigned flags), (threads, count, flags))
CHUNKED_LOOP_WRAPPER(dynamic, "GOMP_4.0")
CHUNKED_LOOP_WRAPPER(guided, "GOMP_4.0")
CHUNKED_LOOP_WRAPPER(nonmonotonic_dynamic, "GOMP_4.5")
CHUNKED_LOOP_WRAPPER(nonmonotonic_guided, "GOMP_4.5")
RUNTIME_LOOP_WRAPPER(runtime, "GOMP_4.0")
RUNTIME_LOOP_WRAPPER(nonmonotonic_runtime, "GOMP_5.0")
RUNTIME_LOOP_WRAPPER(maybe_nonmonotonic_runtime, "GOMP_5.0")
