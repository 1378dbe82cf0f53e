/* The timed functions: how often each was called, and for how long. */
#pragma once

#include <threadlane/analyzer/results.h>

struct tl_call_time {
    int64_t inclusive_ns; /* with its callees; a recursive call is not counted twice */
    int64_t exclusive_ns; /* without those of its callees that are timed */
};

struct tl_function_calls {
    const struct tl_frame *function;
    int64_t count; /* TL_UNMEASURED in a time range, unless every call was stored */
    struct tl_call_time elapsed;
    struct tl_call_time on_core; /* TL_UNMEASURED where the recording cannot tell within 1% */
};

struct tl_calls {
    bool is_recorded;
    GArray *rows; /* struct tl_function_calls, most exclusive time first */
};

const struct tl_calls *tl_calls_of(struct tl_results *results);
