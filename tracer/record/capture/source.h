/*
 * A source of data: one file in sources/, and one row of the table in sources/sources.c.
 *
 * Sources know nothing of each other. What they have in common is the capture.
 */
#pragma once

#include "options.h"
#include "sampling.h"
#include "tracer/record/ctf/ctf.h"
#include "tracer/record/system/executable.h"
#include "tracer/record/system/machine.h"
#include "tracer/shared/shared.h"

#include <sys/types.h>

/* While the whole program waited for the tracer to start, which is no part of its run. */
struct tl_startup {
    int64_t begin_ns, end_ns; /* both 0 until it is over, or if it never did */
};

/* Where a recording begins whose older part was dropped, and the run's totals until then. */
struct tl_window {
    int64_t start_ns; /* 0 while nothing has been dropped */
    int64_t steal_ns;
    uint64_t lost_samples, too_deep_samples;
};

/* One recording in progress. */
struct tl_capture {
    const struct tl_record_options *options;
    char *const *command;
    char *path;
    struct tl_executable executable;
    struct tl_machine machine;
    pid_t pid;
    GStrv environment; /* the program's; a source may change it until it has begun */
    enum tl_scheduler_source scheduler; /* the one in use, or being tried */
    struct tl_ctf *ctf;
    struct tl_perf *perf;
    struct tl_losses *losses;
    struct tl_roster *roster;
    struct tl_stacks *stacks; /* NULL unless a source unwinds stacks */
    GArray *binary_fds;       /* as the result has them */
    struct tl_sampling sampling;
    struct tl_pauses *pauses;
    GPtrArray *missing;
    GError *tracepoints_refusal; /* why `auto` did not take them, or NULL */
    GPtrArray *warnings;         /* sentences about fallbacks that leave the recording complete */
    bool has_wrappers;           /* some process loaded them, or still may */
    bool names_blocks;           /* a source already tells why threads block */
    bool reads_clocks;           /* there are `thread_clocks` events */
    bool timed_out;              /* --duration ended the program */
    bool handled_signals;        /* it had signal handlers then */
    int former_niceness;         /* the recorder's, before it raised its priority */
    struct tl_startup startup;
    int64_t start_ns; /* of the launch; once collection has stopped, later by the start-up */
    int64_t end_ns;   /* 0 while collecting */
    int64_t steal_ns; /* negative where unknown */
    uint64_t buffer_bytes, scheduler_buffer_bytes; /* as obtained, or 0 */
    struct tl_window window;
    GArray *stalls;   /* struct tl_stall: those of no event, which the trigger has yet to see */
    bool is_snapshot; /* this is a copy that describes one */
    struct tl_stall stall; /* that triggered it; `end_ns` is 0 for none */
};

/* Adds a sentence about something that the recording lacks. */
void tl_capture_lacks(struct tl_capture *capture, const char *format, ...) G_GNUC_PRINTF(2, 3);
void tl_capture_warn(struct tl_capture *capture, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* For the run's total of lost events. A window may have none of them, and tells of its own. */
void tl_capture_lost(struct tl_capture *capture, const char *format, ...) G_GNUC_PRINTF(2, 3);

static inline int64_t tl_capture_startup_ns(const struct tl_capture *capture)
{
    return capture->startup.end_ns - capture->startup.begin_ns;
}

static inline bool tl_capture_traces_futexes(const struct tl_capture *capture)
{
    return capture->options->pid && capture->scheduler == TL_SOURCE_TRACEPOINTS &&
           !capture->options->no_contention;
}

/*
 * An event that follows the program is copied to each new thread, once for every core, and slows
 * its creation and its switches. With the rights that tracepoints take, the cores are watched
 * instead, and the roster tells which records are the program's.
 */
static inline bool tl_capture_watches_machine(const struct tl_capture *capture)
{
    return capture->scheduler == TL_SOURCE_TRACEPOINTS && !capture->options->pid;
}

/* Only the clock: on any other event, a busy neighbour could cause any number of samples. */
static inline bool tl_capture_samples_machine(const struct tl_capture *capture)
{
    return tl_capture_watches_machine(capture) && capture->sampling.event == tl_sample_events;
}

/* Every function may be NULL. `state` is `state_size` bytes, zero at first. */
struct tl_source {
    size_t state_size;
    bool (*wanted)(const struct tl_capture *capture);
    /* Acquires what it needs, and writes nothing. Failing rules out `capture->scheduler`. */
    bool (*start)(void *state, struct tl_capture *capture, GError **error);
    /* All sources have started, and the program is about to. */
    void (*begin)(void *state, struct tl_capture *capture);
    /* Every few milliseconds, after the perf records so far have been handled. */
    void (*poll)(void *state, struct tl_capture *capture, int64_t now_ns);
    /* Writes what is left as of `capture->end_ns`. The program may still be running. */
    void (*stop)(void *state, struct tl_capture *capture);
    /* Follows every start, even one that failed. */
    void (*clear)(void *state);
    /* After attaching: writes what was so at `capture->start_ns`. Perf has told all since then. */
    void (*join)(void *state, struct tl_capture *capture);
    /* With --keep, before each cut and every few seconds: brings its counts and readings up to
     * date. */
    void (*checkpoint)(void *state, struct tl_capture *capture, int64_t now_ns);
    /* Tells a snapshot what is unfinished at its end, on TL_STREAM_CLOSING, and what it lacks. */
    void (*close)(void *state, struct tl_capture *snapshot);
};
