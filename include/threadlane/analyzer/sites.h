/* Time charged to code: to waiters, holders and wakers. */
#pragma once

#include <threadlane/analyzer/model.h>

struct tl_site {
    const struct tl_stack *stack; /* of a caller's stacks, the costliest */
    uint64_t count;
    int64_t wait_ns;                  /* suffered or caused */
    int64_t state_ns[TL_STATE_COUNT]; /* for a holder: `wait_ns` by what it was doing */
};

/* Both lists hold struct tl_site, costliest first, and have the same totals. */
struct tl_sites {
    GArray *by_caller; /* one for each function, file and line of a caller */
    GArray *by_stack;
};
