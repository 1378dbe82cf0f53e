/*
 * A thread's states where nothing saw it switch.
 *
 * The kernel's clocks tell how long it ran and how long it queued between two readings: a window.
 * Its waits tell where in the window it can have slept. What neither accounts for is a block that
 * no wrapper saw. So the sums are measured, and their places within a window are estimates.
 */
#pragma once

#include "analyzer/builder/drafts/drafts.h"

struct tl_clock_reading {
    int64_t at_ns;
    int64_t since_ns;          /* the last look at which the clocks had not moved yet */
    int64_t cpu_ns, queued_ns; /* `queued_ns` can be TL_UNMEASURED in its own reading */
    uint32_t sleeps, preemptions;
    bool runnable;
    bool is_own; /* the wrappers took it, at the thread's end */
};

struct tl_stretch {
    int64_t from_ns, to_ns;
    enum tl_state state;
    uint32_t wait;
    int64_t running_ns; /* of one that is queued: so much of it was on a core after all */
};

/* Passes on stretches that are in order, and partition the thread's life. */
typedef void tl_stretch_handler(const struct tl_stretch *stretch, void *data);
void tl_estimate_states(const struct tl_stored_thread *thread, tl_stretch_handler *handler,
                        void *data);

/* turns.c: queued stretches with their `running_ns` take turns on the cores. */
struct tl_turn {
    int64_t from_ns, to_ns, running_ns;
    uint32_t thread;
};

/* Changes parts of the queued segments under these struct tl_turn to running ones. */
void tl_turns_take(struct tl_model *model, GArray *turns);

/* readings.c: the last two are for TL_SCHEDULER_CLOCKS, and the last needs the waits. */
void tl_readings_feed(struct tl_builder *builder, const struct tl_event *event);
void tl_readings_settle(const struct tl_builder *builder, struct tl_stored_thread *thread);
void tl_readings_add_blocks(const struct tl_builder *builder, struct tl_stored_thread *thread);
