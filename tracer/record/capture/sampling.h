/*
 * What is sampled, and how often. The period is fixed, so that all samples weigh the same.
 *
 * Sampling that nobody asked for is light: it is slow, takes only what the other sources leave, and
 * never fails a recording or makes it incomplete.
 */
#pragma once

#include "options.h"

#include <linux/perf_event.h>

/* Not round, so that they do not keep step with the program's own timers. */
#define TL_LIGHT_SAMPLE_HZ 99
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
    bool light;
    uint64_t lost;
    uint64_t too_deep; /* samples whose stacks a larger `stack_bytes` would have shown more of */
    char *note;        /* a sentence on why light samples are absent or in doubt, or NULL */
};

/* Fails on options that contradict each other, and on an event that this machine lacks. */
bool tl_sampling_plan(const struct tl_record_options *options, struct tl_sampling *sampling,
                      GError **error);

/* The names of the events that this machine counts, joined by commas. */
char *tl_sample_events_available(void);
