/* This process's state in the recording. life/process_life.h starts and ends it. */
#pragma once

#include "libraries.h"
#include "tracer/shared/layout.h"

#define TL_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define TL_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* The kernel zeroes this in a child, however it was forked. */
struct tl_process_gate {
    /* A thread whose own copy differs has to catch up before it records anything. */
    _Atomic uint32_t epoch;
    _Atomic bool is_claimed;
};

struct tl_own_process {
    struct tl_process_gate *gate;
    struct tl_layout *shared; /* NULL if this process is not recorded */
    int32_t pid;              /* in the recorder's PID namespace */
    int32_t own_pid;
    uint64_t begin_ns;
    uint32_t life; /* 1, and one more in each generation of forked children */
    bool is_in_nested_namespace;
    bool is_sandboxed; /* by a seccomp filter, so the tracer makes no more system calls */
};

extern struct tl_own_process tl_process TL_CORE_DATA(tl_process);

/* Makes every thread drop what it has cached about objects and call sites. */
void tl_process_advance_epoch(void);

/* False in a child of vfork(), which must leave its parent's memory alone, and in a sandbox. */
bool tl_process_is_own(void);

/* The caller's ids in the recorder's PID namespace, or 0 if they cannot be known. */
int32_t tl_process_find_pid(void);
int32_t tl_process_find_tid(void);

void tl_process_count_shortfall(enum tl_shortfall shortfall)
    TL_CORE_API(tl_process_count_shortfall);

static inline uint64_t tl_now_ns(void)
{
    return tl_read_clock_ns(CLOCK_MONOTONIC);
}
