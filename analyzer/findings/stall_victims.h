/* Stretches in which work that is usually quick stood still. stall.c finds their causes. */
#pragma once

#include "diagnosis.h"

#include <threadlane/analyzer/cause.h>

/* The scheduler of a busy machine can keep a thread waiting for some tens of milliseconds. */
#define TL_LEAST_STALL_NS 50000000

struct tl_stall_victim {
    struct tl_stalled_thread stalled;
    const char *service; /* of a request */
    bool is_span;
    bool serves;      /* it is a request, or an event loop that answers requests */
    int64_t usual_ns; /* the median of its like; TL_UNMEASURED for a wait for a lock */
    struct tl_cause cause;
};

/* An array of struct tl_stall_victim, longest first. */
GArray *tl_find_stall_victims(const struct tl_diagnosis *diagnosis);
