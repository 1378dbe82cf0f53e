/*
 * Which cores ran the threads, how often threads moved, and how long they waited for a core after a
 * wake-up. A core's timeline is the threads' `running` segments that name it.
 */
#pragma once

#include <threadlane/analyzer/results.h>

struct tl_core {
    int32_t cpu;
    int64_t running_ns;       /* of the selected threads */
    int64_t context_switches; /* switch-outs from it */
    int64_t migrations;       /* arrivals from another core */
    uint32_t threads;         /* that ran on it */
};

struct tl_thread_placement {
    const struct tl_thread *thread;
    int64_t running_ns;
    int64_t context_switches, preemptions; /* switch-outs; those that left it runnable */
    int64_t migrations;
    uint32_t cores; /* that it ran on */
    /* From a wake-up to the switch-in, for the wake-ups whose time is known. */
    int64_t wakeups, latency_ns;
    int64_t median_latency_ns, p99_latency_ns, max_latency_ns; /* TL_UNMEASURED with no wake-up */
};

/* Both lists are empty without scheduler data. */
struct tl_cores {
    GArray *cores;   /* struct tl_core: those that were used, by number */
    GArray *threads; /* struct tl_thread_placement, in the selection's order */
    int64_t running_ns, context_switches, migrations;
};

const struct tl_cores *tl_cores_of(struct tl_results *results);
