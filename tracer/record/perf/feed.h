/* What a source asks of perf, and the records that it gets back. */
#pragma once

#include "tracer/record/capture/source.h"

#include <linux/perf_event.h>

struct tl_perf_record {
    uint32_t type;
    uint16_t misc;
    pid_t pid, tid;        /* what was running, in the recorder's PID namespace; else 0 or -1 */
    struct tl_place place; /* the core and the time */
    const uint8_t *body;   /* after the header; in a sample, after the time */
    size_t size;
};

/* The body of PERF_RECORD_FORK and PERF_RECORD_EXIT. */
struct tl_perf_fork {
    uint32_t pid, parent_pid, tid, parent_tid;
};

typedef void tl_perf_handler(void *state, struct tl_capture *capture,
                             const struct tl_perf_record *record);

/* One as the thread leaves its core, and one as it comes back. */
#define TL_RECORDS_PER_SWITCH 2

struct tl_perf_request {
    /* The event. The ids, the time, the clock and inheritance are added. */
    struct perf_event_attr attributes;
    const char *filter;      /* of a tracepoint, or NULL */
    bool machine_wide;       /* otherwise it follows the program, from its exec on */
    unsigned ring_divisor;   /* for a quiet feed: its rings are this many times smaller */
    unsigned ring_factor;    /* for one of large records: so many times larger; a power of two */
    size_t least_ring_bytes; /* given up last of all, where locked memory is short */
    bool counts_switches;    /* it has a record for each, which the roster's counts go by */
    bool staggered;          /* a machine-wide clock, which must fire on one core at a time */
    bool sheddable;          /* tl_perf_shed() turns it off */
    bool spare;              /* its rings get only the locked memory that the other feeds leave */
    tl_perf_handler *handler;
    /* Takes the feed's losses, which otherwise count as the scheduler's. */
    void (*on_loss)(void *state, struct tl_capture *capture, const struct tl_loss_record *loss);
    void *state;
};

/* An event that counts nothing, needs no privilege, and brings the records that its flags name. */
#define TL_PERF_RECORDS(...)                                                               \
    {                                                                                      \
        .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY, .exclude_kernel = true, \
        __VA_ARGS__                                                                        \
    }
