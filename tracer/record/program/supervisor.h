/* Sees the running program to its end: its signals, job control, the duration, its orphans. */
#pragma once

#include "signals.h"
#include "tracer/record/capture/options.h"

struct tl_supervisor {
    const struct tl_record_options *options;
    struct tl_signal_catcher *signals;
    pid_t pid;
    GArray *charges;       /* the children that the run waits for */
    GArray *strangers;     /* the recorder's other children */
    const GArray *helpers; /* more of those, which come and go; or NULL */
    bool adopting;         /* orphaned descendants become charges */
    bool asked_to_stop;
    int64_t deadline_ns; /* 0 for none */
    int64_t startup_ns;  /* the tracer's, which does not count towards --duration */
    bool interrupted;
    bool timed_out;
    bool handled_signals; /* the program, when the duration ran out */
    int exit_status;      /* as a shell gives it; negative until the program has ended */
};

/* Call it once all of the recorder's helpers exist, and before the program is released. */
void tl_supervisor_init(struct tl_supervisor *supervisor, const struct tl_record_options *options,
                        struct tl_signal_catcher *signals, pid_t pid);
/* Reaps the program, whose entry in /proc may stay readable until then. */
void tl_supervisor_clear(struct tl_supervisor *supervisor);

/* Does what is due, without blocking. Returns false once the run is over. */
bool tl_supervisor_step(struct tl_supervisor *supervisor);
