/*
 * The names and numbers of the recording format, which is all that the tracer and the analyzer
 * share. docs/recording-format.md describes the files and the events. The numbers below are stored
 * in recordings: add to the end of a list, and never renumber.
 */
#pragma once

#define TL_FORMAT_VERSION 1

#define TL_MANIFEST_FILE "manifest.json"
#define TL_SYMBOLS_FILE "symbols.json"
#define TL_CONTROL_SOCKET "control.sock" /* only while the recorder runs */
#define TL_PROGRAM_TRACES_DIR "program"
#define TL_RECORDER_TRACE_DIR "recorder"

/* Stream files are named CHANNEL_NUMBER. A flood of events cannot push a definition out. */
#define TL_DEFINITIONS_CHANNEL "definitions"
#define TL_EVENTS_CHANNEL "events"
/* The program's own tracepoints, each with the context `vtid`. */
#define TL_OTHERS_CHANNEL "others"

/* The tracer keeps this many of a stack's innermost frames. */
#define TL_MAX_STACK_DEPTH 64

/* Modules that stand for no file: work in the kernel, and the part of a stack that is missing. */
#define TL_KERNEL_FRAME "[kernel]"
#define TL_INCOMPLETE_FRAME "[incomplete]"
#define TL_TRACER_FRAME "[threadlane]"

/* The module of code that a perf map names. */
#define TL_GENERATED_MODULE "jit"

/* In a stack, a number with this bit is no address, but the id of another language's frame. */
#define TL_FRAME_ID_BIT (1ULL << 63)

/* Whose code such a frame is. */
enum tl_frame_origin {
    TL_ORIGIN_PROGRAM,
    TL_ORIGIN_PACKAGE, /* a library that was installed beside it */
    TL_ORIGIN_RUNTIME, /* the language's standard library */
    TL_ORIGIN_COUNT
};

enum tl_runtime_kind {
    TL_RUNTIME_NONE,
    TL_RUNTIME_CPYTHON,
    TL_RUNTIME_GO,
    TL_RUNTIME_JAVA,
    TL_RUNTIME_KIND_COUNT
};

/* The reason of a block for the kernel's lock on the address space; in a fault, the end of it. */
#define TL_MMAP_LOCK_REASON "mmap_lock"

/* Something that threads wait for. */
enum tl_object_kind {
    TL_OBJECT_UNKNOWN,
    TL_OBJECT_MUTEX,
    TL_OBJECT_RWLOCK,
    TL_OBJECT_SPINLOCK,
    TL_OBJECT_ONCE,
    TL_OBJECT_OMP_CRITICAL,
    TL_OBJECT_OMP_LOCK,
    TL_OBJECT_FUTEX,
    TL_OBJECT_CONDITION,
    TL_OBJECT_SEMAPHORE,
    TL_OBJECT_BARRIER,
    TL_OBJECT_THREAD,
    TL_OBJECT_FILE,
    TL_OBJECT_PIPE,
    TL_OBJECT_SOCKET,
    TL_OBJECT_FILE_LOCK,
    TL_OBJECT_LIBC_LOCK, /* no recording defines this or the next; the analyzer infers them */
    TL_OBJECT_KERNEL_LOCK,
    TL_OBJECT_INTERPRETER_LOCK, /* held to run any code of the language, as CPython's GIL is */
    TL_OBJECT_MONITOR,          /* Java's `synchronized` */
    TL_OBJECT_SYNCHRONIZER,     /* a lock of java.util.concurrent */
    TL_OBJECT_SAFEPOINT,        /* where a runtime stops all threads, as to collect garbage */
    TL_OBJECT_KIND_COUNT
};

/* What a thread asked for when it waited. The comments give the meaning of the wait's `value`. */
enum tl_wait_kind {
    TL_WAIT_OTHER,
    TL_WAIT_LOCK, /* for this and the next, while it is unfinished: TL_HOLDER_VALUE(), or 0 */
    TL_WAIT_SHARED_LOCK,
    TL_WAIT_CONDITION, /* the id of the mutex */
    TL_WAIT_SEMAPHORE,
    TL_WAIT_BARRIER,
    TL_WAIT_JOIN,  /* the joined thread's tid, or 0 */
    TL_WAIT_FUTEX, /* what the futex word was expected to hold */
    TL_WAIT_CHILD, /* the pid that was reaped, or 0 */
    TL_WAIT_SIGNAL,
    TL_WAIT_SLEEP, /* 1 if a try for a lock, a semaphore or a child has failed since the last wait
                    */
    TL_WAIT_READ,  /* bytes */
    TL_WAIT_WRITE, /* bytes */
    TL_WAIT_SYNC,
    TL_WAIT_FILE, /* opening, closing and other calls that move no data */
    TL_WAIT_POLL, /* poll, select, epoll, and awaiting asynchronous I/O */
    TL_WAIT_PEER, /* accept and connect */
    TL_WAIT_MEMORY,
    TL_WAIT_TRACER,
    TL_WAIT_YIELD,   /* a run of calls to sched_yield() */
    TL_WAIT_RETRY,   /* a run of tries that failed at once, such as polls with a timeout of 0 */
    TL_WAIT_RUNTIME, /* held up by its language's runtime, in the middle of its work */
    TL_WAIT_KIND_COUNT
};

/* Where a lock's holder records nothing itself, a waiter names it and the stack that took the lock.
 */
#define TL_HOLDER_VALUE(tid, taken_at) ((unsigned long long)(taken_at) << 32 | (unsigned)(tid))

enum tl_outcome {
    TL_OUTCOME_DONE,
    TL_OUTCOME_TIMEOUT,
    TL_OUTCOME_FAILED,     /* an error, an interruption or a cancellation */
    TL_OUTCOME_UNFINISHED, /* still going on at `end_ns`, when the recorder last looked */
    TL_OUTCOME_PAUSED,     /* still going on at `end_ns`, when collection was paused */
    TL_OUTCOME_COUNT
};

/*
 * After a hold this long, the next from its site is timed too. That adds under 1% to it, and it is
 * long beside the waking of a thread, so a replay can treat it as an event of its own.
 */
#define TL_LONG_HOLD_NS 100000

enum tl_hold_flag {
    TL_HOLD_SHARED = 1 << 0,
    /* All of `taken_at` is this acquisition's stack. Otherwise only its innermost address is. */
    TL_HOLD_WHOLE_STACK = 1 << 1,
    TL_HOLD_UNFINISHED = 1 << 2,
    /* A pause or a resume came while it was held. */
    TL_HOLD_CROSSES_PAUSE = 1 << 3,
};

/* Of a round trip: from a read on an accepted connection to the write that answered it. */
enum tl_trip_flag {
    TL_TRIP_PARTIAL = 1 << 0,     /* it began before the recording, or was not yet answered */
    TL_TRIP_SET_ASIDE = 1 << 1,   /* meanwhile its thread polled, and read other requests */
    TL_TRIP_HANDED_OVER = 1 << 2, /* another thread had read it */
    TL_TRIP_PIPELINED = 1 << 3,   /* it held several requests */
    TL_TRIP_UNPAIRED = 1 << 4,    /* on its connection, a write need not answer the last read */
    TL_TRIP_ENCRYPTED = 1 << 5,
};

/* A packed round trip is its flags, over its length, over its end less `base_ns`. */
#define TL_TRIP_TIME_BITS 28

enum tl_transfer_interface {
    TL_TRANSFER_POSIX_AIO,
    TL_TRANSFER_LIBAIO,
    TL_TRANSFER_IO_URING,
    TL_TRANSFER_INTERFACE_COUNT
};

/* A named stretch of a thread's time. Marks and events have no length. */
enum tl_span_kind {
    TL_SPAN_MARK,  /* from the marker API, or from `threadlane control` */
    TL_SPAN_EVENT, /* another provider's tracepoint, with its fields */
    TL_SPAN_CALL,  /* an instrumented function, which is the innermost frame of its stack */
    TL_SPAN_QUERY,
    TL_SPAN_SAFEPOINT, /* on the runtime's thread that has stopped the program's */
    TL_SPAN_KIND_COUNT
};

/* Whose collection is turned off or on. */
enum tl_pause_scope {
    TL_PAUSE_RUN,
    TL_PAUSE_PROCESS,
    TL_PAUSE_THREAD,
    TL_PAUSE_SCOPE_COUNT
};

/* A counter with none of the first three is a level, in plain numbers. */
enum tl_counter_flag {
    TL_COUNTER_CUMULATIVE = 1 << 0,
    TL_COUNTER_BYTES = 1 << 1,
    TL_COUNTER_TIME = 1 << 2,       /* in nanoseconds */
    TL_COUNTER_OF_PROCESS = 1 << 3, /* its `tid` is a pid */
    TL_COUNTER_OF_MACHINE = 1 << 4,
};

#define TL_MACHINE_BUSY_COUNTER "machine.busy_ns"
/* Under a CPU quota: the periods in which the cgroup ran, and those in which it was stopped. */
#define TL_QUOTA_PERIODS_COUNTER "cgroup.periods"
#define TL_THROTTLED_PERIODS_COUNTER "cgroup.throttled_periods"

/* Which part of a statement's execution a query's span is. */
enum tl_query_part {
    TL_QUERY_FIRST, /* the one that counts */
    TL_QUERY_LATER,
    TL_QUERY_PREPARE,
    TL_QUERY_PART_COUNT
};

/* A collector's totals for one stack. The comments give `count`, `amount` and `time_ns`. */
enum tl_sum_kind {
    TL_SUM_CALLS,           /* a function's calls, inclusive time and exclusive time */
    TL_SUM_BRIEF_CALLS,     /* the calls that have no span, and the longest one's time */
    TL_SUM_ALLOCATED,       /* blocks and bytes */
    TL_SUM_FREED,           /* blocks of nearly equal lifetime, bytes, and the lifetimes' sum */
    TL_SUM_FREED_ELSEWHERE, /* the same, for blocks that another thread freed */
    TL_SUM_KIND_COUNT
};

/* Which side of the tracer lost events. */
enum tl_loss_source {
    TL_LOSS_WRAPPERS,
    TL_LOSS_SCHEDULER,
};
