/* Records the holds that somebody waited for. A quick series of them makes one event. */
#pragma once

#include "tracer/preload/base/thread.h"

/* What is noted before the real release, to be recorded after it. */
struct tl_release {
    struct tl_held_lock held;
    uint64_t end_ns; /* 0 if nobody waited */
    uint64_t waiters;
    uint32_t stack; /* of the release, if the caller has captured it already; else 0 */
    struct tl_hold_sample_record sample; /* its `count` is 0 unless the hold was timed */
};

/* Under the guard. */
void tl_hold_sums_add(const struct tl_release *release, uint32_t released_at);

/* Under the guard. Ends the sums of repeated holds, which must not span a wait. */
void tl_hold_sums_close(void);
