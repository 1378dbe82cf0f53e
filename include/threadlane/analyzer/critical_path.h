/*
 * The chain of work that decided when the range ended. It is walked backwards: at a wait that a
 * traced thread ended, over to that thread; at a thread's start, to its creator; at a timeout, I/O
 * or a wake-up from outside, it stays. A background thread that is stopped and joined is on the
 * path for the time that it took to stop.
 */
#pragma once

#include <threadlane/analyzer/results.h>

/* A stay of the path on one thread. */
struct tl_path_stretch {
    int64_t start_ns, end_ns;
    const struct tl_thread *thread;
};

struct tl_path_thread {
    const struct tl_thread *thread;
    int64_t ns;
};

/* Path time inside waits for one family. Where such waits nest, the innermost lock has it. */
struct tl_path_object {
    const struct tl_family *family;
    int64_t ns;
    int64_t state_ns[TL_STATE_COUNT]; /* what the threads on the path did meanwhile */
};

struct tl_critical_path {
    int64_t length_ns;      /* the sum of the stretches, of `threads` and of `state_ns` */
    uint32_t stretch_count; /* there can be millions */
    GArray *threads;        /* struct tl_path_thread, longest first */
    GArray *locks;          /* struct tl_path_object, longest first */
    GArray *files;          /* likewise, for I/O calls outside those waits */
    GArray *signals; /* likewise, for conditions and their kin outside both; joins left out */
    int64_t state_ns[TL_STATE_COUNT];
    const struct tl_model *model; /* these two are for tl_path_stretch */
    struct tl_rows *stretches;
};

/* In order of time. */
struct tl_path_stretch tl_path_stretch(const struct tl_critical_path *path, uint32_t index);

const struct tl_critical_path *tl_critical_path_of(struct tl_results *results);

/*
 * The same walk, except that it stays on a thread that waits for a lock. A holder that never waits
 * keeps the critical path to itself, which hides how often it held the others up. This shows it.
 */
const struct tl_critical_path *tl_waiters_path_of(struct tl_results *results);
