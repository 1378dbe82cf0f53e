/* The recorder's clock, which is that of the recording. */
#pragma once

#include <stdint.h>
#include <time.h>

#define TL_MILLISECOND_NS INT64_C(1000000)
#define TL_SECOND_NS INT64_C(1000000000)

static inline int64_t tl_read_clock_ns(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * TL_SECOND_NS + now.tv_nsec;
}

static inline int64_t tl_now_ns(void)
{
    return tl_read_clock_ns(CLOCK_MONOTONIC);
}
