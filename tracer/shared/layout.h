/*
 * The memory that the recorder shares with every process of the program.
 *
 * Any of those may be killed at any instruction, so there are no locks here. Any of them may also
 * scribble on it, so it holds no pointers, and each side bounds every index that it reads.
 */
#pragma once

#include "call_rules.h"
#include "control.h"
#include "records.h"
#include "requests.h"

#include <stdatomic.h>
#include <time.h>

/* "SEGMENT:COOKIE", in decimal. The cookie tells this segment from another with the same id. */
#define TL_SHARED_VARIABLE "THREADLANE_SHARED"

#define TL_MAX_LIVE_THREADS 32768 /* alive at once */
#define TL_MAX_HELD_LOCKS 16
#define TL_MAX_SUMMED_HOLDS 4
#define TL_MAX_DEFERRED 8
#define TL_TALLY_BLOCKS 65536
#define TL_TALLIES_PER_BLOCK 10
#define TL_QUEUE_CELLS (1U << 18)
#define TL_SHARED_WAITER_WORDS 16384
#define TL_CACHE_LINE 64
#define TL_SOCKET_PATH_BYTES 108

/* The longest that a stalled daemon holds up a process. Those that start later do not ask it. */
#define TL_REGISTER_TIMEOUT_MS 3000

/* Things that the wrappers had to leave out. The recorder has a sentence for each. */
enum tl_shortfall {
    TL_SHORT_OF_THREAD_SLOTS,
    TL_SHORT_OF_OBJECTS,
    TL_SHORT_OF_STACKS,
    TL_SHORT_OF_TRANSFERS,
    TL_SHORT_OF_THREAD_IDS,
    TL_SHORT_OF_SYSTEM_CALLS,
    TL_SHORT_OF_SUMS,
    TL_SHORT_OF_MALLOC,
    TL_SHORT_OF_CALLS,
    TL_SHORTFALL_COUNT
};

/* Which object, and from where. */
struct tl_origin {
    uint32_t object, stack;
};

struct tl_shared_tally {
    struct tl_origin origin;
    uint64_t count, bytes, time_ns;
    uint8_t kind;
    /* Of a lock: one hold in 2^period_log is timed, the next after `untimed` more. */
    uint8_t period_log;
    int16_t untimed;
    uint32_t timed_us; /* when the last one ended */
};

/* A collector's running total, as in the `sum` record; or else a call that is not yet stored. */
struct tl_sum {
    int32_t tid;
    uint32_t stack;
    uint8_t kind;
    uint32_t open_depth; /* of its function's innermost open call, an open call's own aside; or 0 */
    union {
        struct {
            uint64_t count, amount, time_ns;
        };
        struct {
            uint64_t begin_ns; /* 0 where no call stands */
            uint64_t callees_ns, end_ns;
        };
    };
};

/* A thread's lists of sums, which take their blocks from the tallies' pool. */
enum tl_chain {
    TL_CHAIN_CALLS,
    TL_CHAIN_OPEN_CALLS, /* outermost first */
    TL_CHAIN_ENDED_CALLS,
    TL_CHAIN_HEAP,
    TL_CHAIN_COUNT
};

struct tl_tally_block {
    uint32_t next; /* an index plus one, or 0 */
    uint32_t count;
    union {
        struct tl_shared_tally tallies[TL_TALLIES_PER_BLOCK];
        struct tl_sum sums[TL_TALLIES_PER_BLOCK];
    };
};

struct tl_held_lock {
    struct tl_origin origin;
    uint64_t begin_ns;
    uint8_t flags;
};

struct tl_deferred {
    uint8_t type; /* TL_RECORD_TYPE_COUNT once it has been written */
    union {
        struct tl_wait_record wait;
        struct tl_hold_record hold;
        struct tl_wake_record wake;
        struct tl_hold_sample_record hold_sample;
    } record;
};

static inline bool tl_is_deferrable(uint8_t type)
{
    return type == TL_RECORD_wait || type == TL_RECORD_hold || type == TL_RECORD_wake ||
           type == TL_RECORD_hold_sample;
}

enum tl_slot_state {
    TL_SLOT_FREE,
    TL_SLOT_LIVE,
    TL_SLOT_ENDED, /* the recorder collects it and puts it back, zeroed */
};

/* Written by one thread, and read by the recorder. */
struct tl_thread_slot {
    _Alignas(TL_CACHE_LINE) _Atomic uint8_t state;
    int32_t pid, tid;
    int32_t own_tid; /* in its own PID namespace */
    uint64_t begin_ns;
    _Atomic uint64_t end_ns; /* set when its `task_end` has been written */

    /* The wait in progress. `wait_begin_ns` is stored last, and is 0 between waits. */
    _Atomic uint64_t wait_begin_ns;
    struct tl_origin wait_origin;
    uint64_t wait_value;
    uint8_t wait_kind;
    uint8_t wait_is_endless;

    /* Since when the thread has known itself paused, or 0; and the generation that it last saw. */
    uint64_t paused_since_ns, pause_generation;

    uint32_t chains[TL_CHAIN_COUNT]; /* the index of the first block plus one, or 0 */
    uint64_t heap_bytes;             /* what it allocated less what it freed, modulo 2^64 */

    _Atomic bool is_in_tracepoint;
    uint8_t held_count, deferred_count;
    struct tl_held_lock held[TL_MAX_HELD_LOCKS];
    struct tl_hold_record summed_holds[TL_MAX_SUMMED_HOLDS]; /* free where `count` is 0 */
    struct tl_deferred deferred[TL_MAX_DEFERRED];
    _Atomic uint32_t tally_version; /* odd while the thread writes out tallies, and clears them */
    struct tl_tally_block tallies;

    /* The latest database calls, unwritten if `begin_ns` is set. `end_ns` is 0 during a call. */
    struct tl_query_record query;

    struct tl_slot_requests requests;
};

/*
 * The queue is a ring of cells. A writer claims whole cells by advancing `queue_head`, fills them
 * with an entry and its payload, and stores the entry's `seal` last.
 */
struct tl_queue_entry {
    _Atomic uint64_t seal; /* tl_queue_seal() of its position */
    uint64_t written_ns;
    uint16_t type, size;
};

#define TL_QUEUE_CELL_BYTES 64
#define TL_QUEUE_CELLS_FOR(payload_bytes)                                          \
    ((sizeof(struct tl_queue_entry) + (payload_bytes) + TL_QUEUE_CELL_BYTES - 1) / \
     TL_QUEUE_CELL_BYTES)

/* An entry for the recorder alone: a process is starting a program, or failed to (no name). */
#define TL_QUEUE_EXEC_NOTE 0x100
struct tl_exec_note {
    uint64_t begin_ns;
    int32_t pid;
    char name[27];
    bool is_left_out; /* by --only; the recorder fills this in */
};

/* Another one, which holds a `struct tl_pause_note`. */
#define TL_QUEUE_PAUSE_NOTE 0x101

/* Another one: the path, with its zero, of a loaded library that is about to be deleted. */
#define TL_QUEUE_LIBRARY_NOTE 0x102

/* Likewise, of any module that is in a stack: another process may delete or rebuild it. */
#define TL_QUEUE_MODULE_NOTE 0x103

/* Hands out the indexes of an array. */
struct tl_pool {
    _Atomic uint64_t free_list; /* the first index plus one, under a count of changes */
    _Atomic uint32_t used;      /* no index from here on was ever taken */
};

struct tl_layout {
    /* Set by the recorder. */
    uint64_t cookie;
    uint64_t pid_namespace_inode, proc_device;
    int32_t recorder_pid;
    bool keeps_window;
    bool load_everywhere, wants_last_clocks;
    int32_t lttng_descriptor_count;
    char lttng_home[TL_SOCKET_PATH_BYTES];
    _Atomic bool is_stopped;
    struct tl_programs programs;
    struct tl_call_rules call_rules;

    /* Every acquisition reads this, so it shares its cache line with nothing that changes often. */
    _Alignas(TL_CACHE_LINE) struct tl_control control;

    _Alignas(TL_CACHE_LINE) _Atomic uint32_t image_count, last_stack_id, last_object_id;
    _Atomic uint32_t descriptor_object_count;
    struct tl_pool thread_pool, tally_pool;
    _Atomic int32_t
        lttng_processes_left; /* how many more processes the daemon can serve, if positive */
    _Atomic uint64_t lttng_rate_limit_ns;
    _Atomic uint64_t shortfalls[TL_SHORTFALL_COUNT];
    /* While the launched program, with its one thread, waited for LTTng. The end comes last. */
    _Atomic uint64_t startup_begin_ns, startup_end_ns;
    _Atomic uint64_t lost_count; /* for want of room in the queue */

    _Alignas(TL_CACHE_LINE) _Atomic uint64_t queue_head;
    _Alignas(TL_CACHE_LINE) _Atomic uint64_t queue_tail;
    /* The spare cells at the end let an entry that starts in the last one stay in one piece. */
    _Alignas(TL_CACHE_LINE) uint8_t
        queue[TL_QUEUE_CELLS + TL_QUEUE_CELLS_FOR(TL_MAX_RECORD_BYTES)][TL_QUEUE_CELL_BYTES];

    _Atomic uint64_t shared_waiters[TL_SHARED_WAITER_WORDS]; /* by `shared_key` */
    _Atomic uint32_t thread_links[TL_MAX_LIVE_THREADS], tally_links[TL_TALLY_BLOCKS];
    struct tl_thread_slot threads[TL_MAX_LIVE_THREADS];
    struct tl_tally_block tally_blocks[TL_TALLY_BLOCKS];
};

/* Under a tighter limit, the shared memory would take too much of what the program may map. */
#define TL_MIN_ADDRESS_SPACE_BYTES (8 * sizeof(struct tl_layout))

static inline uint64_t tl_read_clock_ns(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static inline struct tl_queue_entry *tl_queue_entry_at(struct tl_layout *layout, uint64_t position)
{
    return (struct tl_queue_entry *)layout->queue[position % TL_QUEUE_CELLS];
}

/* Differs for each position, so a cell needs no clearing and old bytes never pass for an entry. */
static inline uint64_t tl_queue_seal(const struct tl_layout *layout, uint64_t position)
{
    return layout->cookie + position;
}

/* These return NULL when none is left. What they return is zeroed. */
struct tl_thread_slot *tl_layout_take_slot(struct tl_layout *layout);
struct tl_tally_block *tl_layout_link_block(struct tl_layout *layout, uint32_t *link);

void tl_layout_put_slot(struct tl_layout *layout, struct tl_thread_slot *slot);
uint32_t tl_layout_count_slots(const struct tl_layout *layout);

/* Sets each of a slot's tallies back to nothing, and leaves it in its place. */
void tl_layout_zero_tallies(struct tl_layout *layout, struct tl_thread_slot *slot);

/* Passes on each of a slot's tallies. With `reset`, it also forgets them and frees their blocks. */
typedef void tl_tally_visitor(void *context, const struct tl_tally_record *tally);
void tl_layout_visit_tallies(struct tl_layout *layout, struct tl_thread_slot *slot, bool reset,
                             tl_tally_visitor *visit, void *context);

/* Passes on each sum of the chain that begins at `link`. With `frees`, it also frees the blocks. */
typedef void tl_sum_visitor(void *context, struct tl_sum sum);
void tl_layout_visit_sums(struct tl_layout *layout, uint32_t link, bool frees,
                          tl_sum_visitor *visit, void *context);
