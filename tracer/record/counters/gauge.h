/* One of perf's counters, open on a thread. */
#pragma once

#include "tracer/record/system/core_kinds.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Zero is a gauge that is not open. */
struct tl_gauge {
    int fds[TL_MAX_CORE_KINDS];
    unsigned count;
};

enum tl_counting_flag {
    TL_COUNT_DESCENDANTS = 1 << 0, /* also the threads and processes that it starts from now on */
    TL_COUNT_FROM_EXEC = 1 << 1,
};

/* Sets errno on failure. */
bool tl_gauge_open(struct tl_gauge *gauge, uint32_t type, uint64_t config, pid_t tid,
                   unsigned counting_flags);
void tl_gauge_close(struct tl_gauge *gauge);

/* The count, or -1. Sets `estimated` where it had to be scaled up, and never clears it. */
int64_t tl_gauge_read(const struct tl_gauge *gauge, bool *estimated);
