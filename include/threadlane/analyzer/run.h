/* What is known about a run as a whole: the manifest's facts, or what a foreign trace tells. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Stands for a figure that was not measured. */
#define TL_UNMEASURED INT64_MIN

enum tl_scheduler {
    TL_SCHEDULER_NONE,
    TL_SCHEDULER_SWITCHES,
    TL_SCHEDULER_TRACEPOINTS,
    TL_SCHEDULER_CLOCKS, /* `none`, with readings of the threads' clocks to estimate states from */
};

struct tl_run_sampling {
    const char *event; /* interned; NULL where the run was not sampled */
    int64_t period;    /* the events that one sample stands for */
    bool is_clock;     /* those are nanoseconds of CPU time */
    bool kernel;       /* the kernel's work for the program was sampled too */
    int64_t lost;
    bool light;       /* nobody asked for them, so there may be few */
    const char *note; /* interned; why light samples are absent or in doubt, or NULL */
    int64_t too_deep; /* samples that a larger copy of the stack would have shown more of */
};

struct tl_run {
    GStrv command;       /* never NULL; empty for a foreign trace */
    char *host;          /* may be NULL */
    GStrv outside_pipes; /* those that the program inherited, by name; NULL where unknown */
    int64_t start_ns;    /* on the events' clock */
    int64_t end_ns;      /* on the events' clock; TL_UNMEASURED where only the events tell */
    /* On that clock too: the tracer's start-up, which is cut out. `start_ns` is that much late. */
    int64_t startup_begin_ns, startup_end_ns;
    int64_t started_at_us; /* `start_ns` counted from 1970, or 0 where that is unknown */
    int32_t utc_offset_s;  /* of the recording machine's time zone */
    int32_t pid;           /* the launched program, or 0 */
    uint32_t cpus;         /* cores that the program was allowed on */
    double cpu_quota;      /* the cgroup's limit in cores, or 0 */
    int64_t exit_status;   /* as a shell gives it, or TL_UNMEASURED */
    int64_t steal_ns;      /* or TL_UNMEASURED */
    enum tl_scheduler scheduler;
    struct tl_run_sampling sampling;
    bool timed_out;       /* --duration ended it, so its exit status is not its own doing */
    bool handled_signals; /* the launched program had handlers when that happened */
    bool attached;        /* the program was running before the recording began */
    bool is_window;       /* its older part was dropped */
    bool is_snapshot;     /* the program and its recording went on */
    bool contention;      /* the wrappers were on, or else futex calls were traced */
    bool foreign;         /* a plain LTTng trace, not a recording */
    bool unfinished;      /* the recorder was killed, or still runs */
    bool damaged;         /* reading found more to be missing than the recorder knew of */
    bool complete;        /* nothing that was asked for is missing */
    GPtrArray *missing;   /* char *: a sentence for each thing that is absent, and how to get it */
};

struct tl_run *tl_run_create(void);
void tl_run_destroy(struct tl_run *run);
struct tl_run *tl_run_copy(const struct tl_run *run);
typedef struct tl_run tl_run;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tl_run, tl_run_destroy)

/* Marks the run as incomplete, for a reason that is listed once however often it is given. */
void tl_run_add_missing(struct tl_run *run, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* "exit status 1", "ended by --duration" or "a snapshot"; NULL where unknown. */
char *tl_run_describe_ending(const struct tl_run *run);

/* How many threads could run at once: the allowed cores, capped by the quota. */
double tl_run_capacity(const struct tl_run *run);

/* As the manifest and JSON spell it. */
const char *tl_scheduler_name(enum tl_scheduler scheduler);
/* For people: it also says where states are estimates. */
const char *tl_scheduler_describe(enum tl_scheduler scheduler);

/* Whether the threads of its first instant had been running before. */
static inline bool tl_run_began_earlier(const struct tl_run *run)
{
    return run->attached || run->is_window;
}

/* Whether each switch was recorded, with its core. */
static inline bool tl_run_saw_switches(const struct tl_run *run)
{
    return run->scheduler == TL_SCHEDULER_SWITCHES || run->scheduler == TL_SCHEDULER_TRACEPOINTS;
}
