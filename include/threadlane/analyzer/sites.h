/* Time charged to code: to waiters, holders and wakers. */
#pragma once

#include <threadlane/analyzer/model.h>

struct tl_site {
    const struct tl_stack *stack; /* of a caller's stacks, the costliest */
    uint64_t count;
    int64_t wait_ns;                  /* suffered or caused */
    int64_t state_ns[TL_STATE_COUNT]; /* for a holder: `wait_ns` by what it was doing */
    /* For a holder: its holds' lengths summed, and the same with each times the wait that it
     * caused. */
    double hold_ns, weighted_hold_ns;
};

/* Both lists hold struct tl_site, costliest first, and have the same totals. */
struct tl_sites {
    GArray *by_caller; /* one for each function, file and line of a caller */
    GArray *by_stack;
    GHashTable *places; /* in `by_stack`, until the lists are finished */
};

extern const struct tl_data_layout tl_sites_layout;

/* The site of a stack, to add to, in lists that start zeroed. It is valid until the next call. */
struct tl_site *tl_sites_charge(struct tl_sites *sites, const struct tl_stack *stack);
/* Groups by caller and sorts. After that the lists exist, and take no more charges. */
void tl_sites_finish(struct tl_sites *sites);
void tl_sites_clear(struct tl_sites *sites);
