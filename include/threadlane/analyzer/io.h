/*
 * I/O by file, and how much of it was hidden behind computation. An operation is in flight from its
 * call or submission to its return or completion. Awaiting readiness or a peer is not an operation,
 * so an idle event loop adds nothing.
 */
#pragma once

#include <threadlane/analyzer/results.h>
#include <threadlane/analyzer/series.h>

struct tl_io_file {
    const struct tl_family *family; /* NULL for the operations whose file is unknown */
    const char *name;
    uint64_t operations, bytes;
    uint64_t read_bytes, written_bytes;
    uint64_t quick_operations, async_operations; /* of `operations` */
    int64_t time_ns;
    int64_t max_ns;               /* TL_UNMEASURED where all were quick */
    const struct tl_stack *stack; /* the one with the most time */
};

struct tl_io {
    GArray *files; /* struct tl_io_file, by `time_ns` */
    /* Quick calls are counted and have no instants: a time filter leaves them out. */
    bool has_quick;
    int64_t quick_ns;      /* their time, which is in `files` only */
    int64_t busy_ns;       /* any operation was in flight */
    int64_t overlapped_ns; /* of that, a thread ran outside an I/O call; or TL_UNMEASURED */
    uint32_t max_in_flight;
    struct tl_series *in_flight;  /* operations */
    struct tl_series *busy;       /* the share of the time, from 0 to 1 */
    struct tl_series *overlapped; /* likewise, and never above `busy` */
};

const struct tl_io *tl_io_of(struct tl_results *results);

/* Whether a wait of this kind is an operation. */
bool tl_wait_kind_is_io(enum tl_wait_kind kind);
