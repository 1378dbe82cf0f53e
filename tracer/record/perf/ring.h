/* One ring that the kernel writes perf records into, and the events that feed it. */
#pragma once

#include "feed.h"

struct tl_ring {
    struct tl_perf_request request; /* of its first event */
    int cpu;
    int64_t clock_offset_ns;
    GArray *fds; /* the first owns the memory */
    struct perf_event_mmap_page *page;
    size_t data_bytes;
    uint64_t head, tail;
    uint64_t freed;             /* the tail as the kernel knows it */
    struct tl_perf_record next; /* the record at `tail`, after a successful peek */
    size_t next_bytes;
    bool has_event_ids; /* its events are on running threads, and each record names its own */
    uint64_t next_event_id;
    uint8_t *unwrapped; /* a copy of a record that runs over the end */
    int64_t last_ns;    /* the time of the last record handled */
    uint64_t lost;      /* as many as the kernel has announced */
    /* Of a machine-wide ring's last records: how many were the program's, and of how many. */
    double recent_own, recent_all;
    bool has_own;        /* any ever was */
    int64_t untaken_own; /* how many were, since tl_perf_take_most_switches() */
};

struct tl_ring *tl_ring_create(const struct tl_perf_request *request, int cpu,
                               int64_t clock_offset_ns);
void tl_ring_destroy(struct tl_ring *ring);

/* The size of its data, where an ordinary feed's is `usual_bytes`. Both are powers of two. */
size_t tl_ring_size(const struct tl_ring *ring, size_t usual_bytes);

/* Opens an event into the ring, for `pid` or -1. Sets errno on failure, as does the next. */
bool tl_ring_add_event(struct tl_ring *ring, const struct tl_perf_request *request, pid_t pid);
bool tl_ring_map(struct tl_ring *ring, size_t data_bytes);
void tl_ring_unmap(struct tl_ring *ring);
/* PERF_EVENT_IOC_ENABLE or PERF_EVENT_IOC_DISABLE, for all its events. */
void tl_ring_control(struct tl_ring *ring, unsigned long command);

/* Fills `next` if a record no later than `until_ns` is waiting. */
bool tl_ring_peek(struct tl_ring *ring, int64_t until_ns);
/* Moves past that record, whose room the kernel may then reuse. */
void tl_ring_advance(struct tl_ring *ring);

/* Losses that no record has announced, since that takes a later record. 0 before Linux 6.0. */
uint64_t tl_ring_count_unannounced_losses(const struct tl_ring *ring);
