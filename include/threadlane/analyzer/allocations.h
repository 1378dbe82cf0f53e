/* The heap's blocks by the call that asked for them. A block belongs to the thread that did. */
#pragma once

#include <threadlane/analyzer/results.h>

struct tl_allocation_site {
    const struct tl_stack *stack; /* of those with this caller, the one that took the most bytes */
    int64_t count, bytes;
    int64_t live_count, live_bytes; /* when its process or the recording ended */
    int64_t freed_elsewhere;        /* blocks that another thread freed */
    int64_t median_lifetime_ns;     /* of the freed ones, within a quarter; or TL_UNMEASURED */
};

struct tl_allocations {
    bool is_known; /* they were collected, and the selection is not a range of time */
    GArray *rows;  /* struct tl_allocation_site, most bytes first */
    int64_t count, bytes, live_bytes; /* of all rows */
};

const struct tl_allocations *tl_allocations_of(struct tl_results *results);
