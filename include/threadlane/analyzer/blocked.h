/* The call tree of blocked time: by state, then by object, then from the outermost function in. */
#pragma once

#include <threadlane/analyzer/results.h>

enum tl_blocked_level {
    TL_BLOCKED_STATE,
    TL_BLOCKED_OBJECT,
    TL_BLOCKED_FUNCTION,
};

struct tl_blocked_node {
    enum tl_blocked_level level;
    uint32_t depth; /* 0 for a state, 1 for an object */
    enum tl_state state;
    const char *name;   /* of the state, the family (else the call or kind of wait) or function */
    const char *module; /* of a function, else NULL */
    int64_t inclusive_ns, exclusive_ns;
    uint64_t inclusive_count, exclusive_count; /* waits */
};

struct tl_blocked {
    GArray *nodes; /* struct tl_blocked_node: each before its children, siblings costliest first */
    int64_t total_ns;
};

const struct tl_blocked *tl_blocked_of(struct tl_results *results);
