/* Whether a process can load LTTng at no cost to the program. One that cannot uses the queue. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Call these under the guard. */
bool tl_lttng_is_harmless(void);

/*
 * Loading and joining allocate, and the caller might be the allocator or hold what they need.
 * Returns 0 then, or else the stack's outermost address, which differs in a signal handler or a
 * fiber.
 */
uintptr_t tl_lttng_find_safe_root(void);

/* Descendants of the launched program share a limit on how often they may register. */
bool tl_lttng_pass_rate_limit(void);

/* Takes a share of the daemon's descriptors, for good. A daemon that ran out would lose events. */
bool tl_lttng_reserve_descriptors(void);
