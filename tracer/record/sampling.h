/* What is sampled, and how often. The period is fixed, so that all samples weigh the same. */
#pragma once

#include "recorder.h"

#include <linux/perf_event.h>

/* A prime, so that it does not keep step with the program's own timers. */
#define TL_DEFAULT_SAMPLE_HZ 499
#define TL_MAX_SAMPLE_HZ 20000

struct tl_sample_event {
    const char *name;
    uint32_t type;
    uint64_t config;
    uint64_t default_period;
};

/* The first is the CPU clock, and the last has no name. */
extern const struct tl_sample_event tl_sample_events[];

struct tl_sampling {
    const struct tl_sample_event *event; /* NULL where nothing is sampled */
    uint64_t period;                     /* in events, or nanoseconds of the clock */
    uint32_t stack_bytes;
    bool kernel; /* the kernel's work for the program is sampled too */
    uint64_t lost;
};

/* Fails on options that contradict each other, and on an event that this machine lacks. */
bool tl_sampling_plan(const struct tl_record_options *options, struct tl_sampling *sampling,
                      GError **error);

/* The names of the events that this machine counts, joined by commas. */
char *tl_sample_events_available(void);
