/* Where each thread's time went. */
#pragma once

#include <threadlane/analyzer/results.h>

struct tl_thread_times {
    const struct tl_thread *thread;
    int64_t start_ns, end_ns; /* its life, clipped to the range */
    int64_t state_ns[TL_STATE_COUNT];
    int64_t context_switches, migrations; /* TL_UNMEASURED without scheduler data */
};

struct tl_threads {
    GArray *rows; /* struct tl_thread_times, in the selection's order */
    int64_t state_ns[TL_STATE_COUNT];
    int64_t total_ns; /* of all states but `paused` */
};

const struct tl_threads *tl_threads_of(struct tl_results *results);

/* Whether a run's sources can tell this state from others. If not, its time is no measured 0. */
bool tl_state_is_measured(const struct tl_run *run, enum tl_state state);
