/* How the recorder sets up the shared memory, and where the records that it finds there go. */
#pragma once

#include "call_rules.h"
#include "control.h"
#include "records.h"

#include <glib.h>

/* A lock wait or a request. */
struct tl_stall {
    int64_t begin_ns, end_ns;
    bool goes_on;
};

struct tl_shared_options {
    /* Load LTTng in every process at its start, not at a descendant's first thread. */
    bool load_everywhere;
    /* Nothing sees the threads switch, so each tells at its end how long it has queued. */
    bool wants_last_clocks;
    /* Recording may go on for ever, and each stretch of it must stand alone. */
    bool keeps_window;
    /* How many processes may load LTTng. The events of all others come through the sink. */
    int lttng_processes_left;
    const char *lttng_home;
    int lttng_descriptor_count; /* that it needs in each process */
    struct tl_programs programs;
    GArray *pause_notes; /* gets each `struct tl_pause_note` of the queue, unchecked */
    int64_t stall_ns;
    GArray *stalls; /* gets a `struct tl_stall` for each request of that length, unless it is 0 */
    struct tl_call_rules call_rules;
    GArray *binary_fds; /* see kept_files.h */
};

/*
 * Takes one encoded record of tl_record_classes[type]. `written_ns` never decreases from one call
 * to the next, and is the timestamp that the event must get for definitions to precede their uses.
 */
typedef void tl_shared_sink(void *context, enum tl_record_type type, uint64_t written_ns,
                            const uint8_t *payload, size_t size);
