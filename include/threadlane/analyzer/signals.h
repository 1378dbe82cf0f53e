/* Waiting for a signal from another thread: conditions, semaphores, barriers, joins, futexes. */
#pragma once

#include <threadlane/analyzer/results.h>
#include <threadlane/analyzer/sites.h>

struct tl_signal {
    const struct tl_family *family;
    uint64_t count, timeouts;
    int64_t wait_ns, max_wait_ns;
    struct tl_sites waiters, wakers;
};

struct tl_signals {
    GArray *rows; /* struct tl_signal, by `wait_ns` */
};

const struct tl_signals *tl_signals_of(struct tl_results *results);
