/* OpenMP regions and barriers, as GCC compiles them. libgomp makes its futex calls without libc. */
#include "wrapper.h"

#include "tracer/preload/base/optional.h"
#include "tracer/preload/tracking/regions.h"

#define BARRIER_WRAPPER(name)                                   \
    TL_OPTIONAL_WRAPPER(void, name, "GOMP_1.0", (void))         \
    {                                                           \
        void (*real)(void) = TL_OPTIONAL_REAL(name);            \
        struct tl_open_wait wait = tl_region_arrive(TL_CALLER); \
        TL_CALL_GOMP(real());                                   \
        tl_wait_end(TL_CALLER, &wait, TL_OUTCOME_DONE);         \
    }

BARRIER_WRAPPER(GOMP_barrier)
BARRIER_WRAPPER(GOMP_loop_end)
BARRIER_WRAPPER(GOMP_sections_end)

struct region {
    struct tl_region base;
    void *data;
};

/* Runs in each thread of the team. */
static void run_region(void *data)
{
    const struct region region = *(const struct region *)data;
    void (*function)(void *) = (void (*)(void *))region.base.function;
    /* Found first, which also tells a tail call at the end of the function whose runtime it is. */
    void (*barrier)(void) = TL_OPTIONAL_FOR(GOMP_barrier, function);
    const void *outer = tl_region_begin(TL_CALLER, &region.base, barrier);
    function(region.data);

    struct tl_open_wait wait = tl_region_arrive(TL_CALLER);
    wait.origin.stack = region.base.stack;
    TL_CALL_GOMP(barrier());
    tl_wait_end(TL_CALLER, &wait, TL_OUTCOME_DONE);
    tl_region_end(TL_CALLER, &region.base, outer);
}

#define EXPAND(...) __VA_ARGS__
#define PARALLEL_WRAPPER(name, version, parameters, arguments)                     \
    TL_OPTIONAL_WRAPPER(void, name, version,                                       \
                        (void (*function)(void *), void *data, EXPAND parameters)) \
    {                                                                              \
        __typeof__(&(name)) real = TL_OPTIONAL_FOR(name, function);                \
        struct region region = {{.function = function}, data};                     \
        if (tl_region_prepare(TL_CALLER, &region.base))                            \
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
