/*
 * Why each thread ended when it did. Most end because their work is done. A follower repeats
 * something until others finish, so its recorded length must not hold up the replay. In a timed
 * run a clock ends the work, so the replay asks how long the same work would take without it.
 */
#pragma once

#include "population.h"

/* The instant at which followers were told to stop, and the threads whose progress decided it. */
struct tl_stop {
    int64_t at_ns;
    const struct tl_thread *leader; /* or NULL for all threads of `role` */
    uint32_t role;
};

struct tl_follower {
    const struct tl_thread *thread;
    int64_t from_ns; /* it repeats from here until the stop */
    struct tl_stop stop;
    int64_t lag_ns; /* from the stop to the end of its last round, which is a matter of chance */
};

struct tl_endings {
    GArray *followers; /* struct tl_follower */
    /*
     * By role. Busy roles that end together, with no recorded tie, may each have had a share of its
     * own, or one may have stopped the other. The recording cannot tell.
     */
    bool *is_in_doubt;
    uint32_t timed_role; /* whose work a clock or a signal cut off; or TL_NONE */
};

struct tl_endings tl_endings_find(const struct tl_population *population);
