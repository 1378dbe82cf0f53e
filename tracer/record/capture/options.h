/* What a recording is asked to hold. */
#pragma once

#include "tracer/shared/call_rules.h"
#include "tracer/shared/control.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* After `auto`, in the order in which it tries them. */
enum tl_scheduler_source {
    TL_SOURCE_AUTO,
    TL_SOURCE_TRACEPOINTS,
    TL_SOURCE_SWITCHES,
    TL_SOURCE_NONE,
};

/* By enum tl_scheduler_source, and NULL-terminated. */
extern const char *const tl_scheduler_source_names[];

/* Those of tracer/shared/collectors.h, NULL-terminated. */
extern const char *const tl_collector_names[];

/* The names given to `--event`. Each list may be NULL. */
struct tl_event_names {
    GStrv program; /* globs, as they were given */
    GStrv kernel;  /* "SYSTEM:EVENT", each once */
};

#define TL_DEFAULT_MAX_SNAPSHOTS 10
#define TL_DEFAULT_SNAPSHOT_INTERVAL_S 10
/* With the part that is added to it, this stays within what the analyzer reads. */
#define TL_LONGEST_KEEP_HOURS 32

/* Zero is the default of every member. */
struct tl_record_options {
    char *output;          /* NULL numbers the recording after its program, in the current folder */
    const char *directory; /* where the program starts, if not in the current folder */
    char **environment;    /* the whole of the program's, if not the recorder's own */
    enum tl_scheduler_source scheduler;
    bool no_contention;
    bool load_everywhere;
    bool wait_descendants;
    bool paused;
    struct tl_programs only;
    unsigned collectors; /* a bit for each of tl_collector_names */
    struct tl_call_rules call_rules;
    int64_t duration_ns;
    uint32_t counters; /* a set of the rows in counters/table.h */
    int64_t counter_interval_ns;
    struct tl_event_names events;
    uint64_t buffer_bytes;           /* of the wrappers, for each process and core */
    uint64_t scheduler_buffer_bytes; /* for each core */
    int pid;                         /* of a running process to attach to, in place of a command */
    bool no_sample;                  /* cancels `sample_hz`, and light sampling */
    /* Any of these asks for samples. With none, sampling is light, and only where it can start. */
    unsigned sample_hz;
    const struct tl_sample_event *sample_event;
    uint64_t sample_period, sample_stack_bytes;
    /* With either of these, only the newest part is kept. The rest are for its snapshots. */
    int64_t keep_ns;
    uint64_t keep_bytes;
    int64_t stall_ns; /* a lock wait or a request of this length takes one */
    int64_t snapshot_interval_ns;
    unsigned max_snapshots;
    /* Runs in a helper process. `binary_fds` are as in the result of a recording. */
    void (*store_symbols)(const char *snapshot, const GArray *binary_fds, const void *context);
    const void *symbols_context;
};

static inline bool tl_options_keep_window(const struct tl_record_options *options)
{
    return options->keep_ns || options->keep_bytes;
}
