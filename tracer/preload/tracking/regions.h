/*
 * OpenMP's parallel regions, whichever runtime runs them. The barrier that ends a region is inside
 * the runtime, where it cannot be told from idling until the next region, so the team first meets
 * at one that can be seen.
 */
#pragma once

#include "waits.h"

struct tl_region {
    const void *function; /* it stands for the region's barriers */
    const struct tl_own_thread *master;
    uint32_t stack;
};

/* In the master, before the team starts. Returns false if the region is to run as it is. */
bool tl_region_prepare(struct tl_caller caller, struct tl_region *region);

/* In each thread of the team. `barrier` is any function of the runtime. Returns the outer region.
 */
const void *tl_region_begin(struct tl_caller caller, const struct tl_region *region,
                            const void *barrier);

/* Before a barrier of the region that the thread is in. */
struct tl_open_wait tl_region_arrive(struct tl_caller caller);

/* After the last barrier. A worker then waits for the next region. */
void tl_region_end(struct tl_caller caller, const struct tl_region *region, const void *outer);

/* Set inside one of GCC's calls, which LLVM's runtime answers by making one of its own. */
extern __thread bool tl_is_in_gomp_call __attribute__((visibility("hidden")));

#define TL_CALL_GOMP(call)                    \
    do {                                      \
        bool was_inside = tl_is_in_gomp_call; \
        tl_is_in_gomp_call = true;            \
        call;                                 \
        tl_is_in_gomp_call = was_inside;      \
    } while (0)

/*
 * The function behind a wrapper of LLVM's. Where the runtime itself seems to call, the thread keeps
 * to the one that it used last, since looking up another could wait for the loader's lock.
 */
#define TL_KMPC_REAL(name)                                                                    \
    ((__typeof__(&(name)))TL_OPTIONAL_FOR(                                                    \
        name, tl_is_in_gomp_call || tl_range_contains(tl_waiting_runtime,                     \
                                                      (uintptr_t)__builtin_return_address(0)) \
                  ? NULL                                                                      \
                  : __builtin_return_address(0)))
