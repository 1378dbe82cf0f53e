/*
 * A run, rebuilt: threads with their state segments and waits, the objects that they waited for,
 * who woke whom, and interned stacks. Analyses read it and never change it.
 *
 * Instants count from the start of the recording. All text is valid UTF-8, though it may hold
 * control characters. Segments, waits and holds are stored packed, and handed out by value.
 */
#pragma once

#include <threadlane/analyzer/pauses.h>
#include <threadlane/analyzer/read.h>
#include <threadlane/traits.h>

#define TL_MAX_THREADS 1000000
#define TL_MAX_CPUS 4095
#define TL_MAX_DURATION_NS ((INT64_C(1) << 47) - 1)
#define TL_NO_WAIT UINT32_MAX

/* -1, 0 or 1, for a sorting function. */
#define TL_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Of two int64_t. */
static inline int tl_compare_instants(const void *left, const void *right)
{
    return TL_COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

enum tl_state {
    TL_STATE_RUNNING,
    TL_STATE_PREEMPTED,
    TL_STATE_READY,
    TL_STATE_LOCK,
    TL_STATE_WAIT,
    TL_STATE_IO,
    TL_STATE_POLL,
    TL_STATE_SLEEP,
    TL_STATE_MEMORY,
    TL_STATE_BLOCKED,
    TL_STATE_TRACER,
    TL_STATE_PAUSED,
    TL_STATE_UNKNOWN,
    TL_STATE_ACTIVE,
    TL_STATE_COUNT
};

const char *tl_state_name(enum tl_state state);
const char *tl_wait_kind_name(enum tl_wait_kind kind);
/* The kind of object that such a wait is usually for. */
enum tl_object_kind tl_wait_kind_object(enum tl_wait_kind kind);
const char *tl_object_kind_name(enum tl_object_kind kind);
const char *tl_span_kind_name(enum tl_span_kind kind);
/* For a row of those that take time: "calls". */
const char *tl_span_kind_plural(enum tl_span_kind kind);
const char *tl_outcome_name(enum tl_outcome outcome);

/* The state of a thread that is off its core for a wait of this kind. */
enum tl_state tl_wait_kind_state(enum tl_wait_kind kind);

/* Whether it is in a standard library, even one compiled into the program, and so never a caller.
 */
bool tl_frame_is_runtime(const struct tl_frame *frame);
/* The same, by its module alone. */
bool tl_frame_in_runtime_library(const struct tl_frame *frame);

/* Whether it is native code of an interpreter, which the frames of its language stand for. */
bool tl_frame_is_engine(const struct tl_frame *frame);
/* Whether it is the interpreter's loop itself, or generated code. */
bool tl_frame_runs_language(const struct tl_frame *frame);

/* Equal stacks are one object, as are equal frames, so pointers can be compared and hashed. */
struct tl_stack {
    uint32_t index; /* in the model's `stacks` */
    uint32_t depth; /* 0 for the unknown stack */
    /* The innermost frame that is neither runtime nor a mere wrapper; NULL at depth 0. */
    const struct tl_frame *caller;
    uint32_t caller_depth;          /* its place in `frames` */
    const struct tl_frame **frames; /* innermost first */
};

bool tl_stack_is_in_openmp(const struct tl_stack *stack);
bool tl_stack_has_language(const struct tl_stack *stack);

struct tl_runtime {
    enum tl_runtime_kind kind;
    const char *version;  /* empty where unknown; NULL with no runtime */
    const char *obstacle; /* why its frames or locks are not seen; NULL if they are */
};

struct tl_process {
    int32_t pid;
    const char *name;
    bool wrapped; /* the wrappers ran in it */
    struct tl_runtime runtime;
};

struct tl_thread {
    uint32_t index; /* in the model's `threads`; reports call it `id` */
    int32_t tid;
    const struct tl_process *process;
    const char *name;
    const char *role;     /* shared by threads that run the same code */
    const char *role_key; /* the same in every run; `role` may say more about stripped code */
    int64_t start_ns, end_ns;
    int64_t own_from_ns, own_to_ns;  /* its life less being set up and taken down, if wrapped */
    int64_t cpu_ns;                  /* by its own CPU clock, or TL_UNMEASURED */
    const struct tl_thread *creator; /* or NULL */
    const struct tl_stack *created_at;
    uint32_t segment_count, wait_count, span_count;
    GArray *pauses;      /* struct tl_pause, within its life; NULL if it has none */
    bool serves_aio;     /* a helper of glibc's, whose I/O is in `transfers` already */
    bool serves_runtime; /* one of a JVM's own, such as a collector or a compiler */
};

enum tl_family_class {
    TL_FAMILY_LOCK,
    TL_FAMILY_SIGNAL, /* conditions, semaphores, barriers, joins and other futexes */
    TL_FAMILY_FILE,   /* files, pipes and sockets of one name */
};

/* Objects made by the same code. */
struct tl_family {
    uint32_t index;   /* in the model's `families`; reports call it `id` */
    const char *name; /* unique within its class, and stable between runs */
    const char *key;  /* what made these one family: a variable or functions, never a line */
    enum tl_object_kind kind;
    enum tl_family_class class;
    bool named_by_code; /* after a function, for want of a variable */
    GPtrArray *objects; /* struct tl_object */
};

struct tl_object {
    uint32_t index; /* in the model's `objects` */
    enum tl_object_kind kind;
    const char *name; /* its variable or file, else the family's name and a number */
    const struct tl_family *family;
    const struct tl_stack *made_at;
    uint32_t hold_count;
    bool shared;                         /* other processes can reach it */
    const struct tl_hidden_lock *hidden; /* NULL for an object that the recording defines */
};

/* A thread's segments partition its life. A `running` one is one whole stay on a core. */
struct tl_segment {
    int64_t start_ns, end_ns;
    enum tl_state state;
    int32_t cpu;       /* where it runs, else where it last ran; -1 where unknown */
    uint32_t wait;     /* the wait that keeps or kept it off the core, or TL_NO_WAIT */
    bool switched_out; /* it begins with a switch-out */
    bool migrated;     /* it begins with a switch-in on another core than the last */
};

/*
 * From a request to its answer, on a core or off it. A thread's waits are in order and do not
 * overlap. A block that only the kernel saw is a wait too, mostly with no object. Pauses are cut
 * out, so one wait may come in several parts.
 */
struct tl_wait {
    int64_t begin_ns, end_ns;
    enum tl_wait_kind kind;
    enum tl_outcome outcome;
    const struct tl_object *object; /* or NULL */
    const struct tl_stack *stack;   /* never NULL */
    const char *call;               /* the kernel's name for the block, or NULL */
    bool continued;                 /* after a pause; its first part is the one that counts */
    bool endless;     /* known to have had no timeout, so that only a thread could end it */
    bool follows_try; /* a sleep, after a try for a lock, a semaphore or a child had failed */
    uint32_t bytes;
    int32_t joined_tid;                 /* of a join, finished or not; else 0 */
    const struct tl_thread *waker;      /* the traced thread that ended it, or NULL */
    const struct tl_stack *waker_stack; /* never NULL; for a lock, that of the last holder */
    int64_t wake_ns;                    /* within the wait; `end_ns` where nothing tells */
};

/* A lock being held while somebody waited for it. A lock's holds are in order of `begin_ns`. */
struct tl_hold {
    int64_t begin_ns, end_ns;
    uint32_t count; /* above 1 for a run of acquisitions that the tracer summed */
    double duty;    /* the share of the stretch during which the lock was held */
    const struct tl_thread *thread;
    const struct tl_stack *stack; /* its caller is where the lock was taken, when that is known */
    bool shared;
    bool unfinished;  /* still held when the thread or the recording ended */
    bool taken_early; /* before `begin_ns`, when nobody waited yet and no clock was read */
};

/* A hold that was timed whether or not anybody waited. It stands for `count` from its site. */
struct tl_hold_sample {
    int64_t since_ns; /* the end of the site's previous sample, where those begin */
    int64_t begin_ns, end_ns;
    const struct tl_thread *thread;
    const struct tl_object *object;
    const struct tl_stack *stack;
    uint32_t release_ns; /* what the release itself took, after `end_ns` */
    float count;         /* scaled, so that a family's add up to its acquisitions */
    bool shared;
};

/* Calls that were counted, not recorded one by one: all acquisitions, and I/O that was quick. */
struct tl_tally {
    const struct tl_thread *thread;
    const struct tl_object *object; /* or NULL */
    const struct tl_stack *stack;   /* of the first call from that call site */
    enum tl_wait_kind kind;
    uint64_t count, bytes;
    int64_t time_ns;
};

/* Part of a collector's totals, with the meaning that its kind gives. `time_ns` can be any size. */
struct tl_total {
    const struct tl_thread *thread;
    const struct tl_stack *stack;
    enum tl_sum_kind kind;
    int64_t count, amount, time_ns;
};

/* Asynchronous I/O, from submission to completion. */
struct tl_transfer {
    int64_t begin_ns, end_ns;
    const struct tl_thread *thread;
    const struct tl_object *object; /* or NULL */
    const struct tl_stack *stack;
    enum tl_wait_kind kind;
    enum tl_transfer_interface interface;
    bool continued; /* as for a wait */
    uint64_t bytes;
};

/* A thread's spans are in order of beginning, outer before inner. Those of one kind nest. */
struct tl_named_span {
    int64_t begin_ns, end_ns;
    enum tl_span_kind kind;
    uint32_t depth;               /* its row: below all spans that enclose it, and not taken */
    const char *name;             /* interned; for a call, its function */
    const struct tl_stack *stack; /* never NULL */
    enum tl_query_part part;      /* of a query */
    uint32_t gaps_ns;             /* of a query: between its calls, and so not the database's */
    const char *fields;           /* of an event, as text; else NULL */
};

/* What running code has to do with a hidden lock. Each is more surely a loss than the last. */
enum tl_lock_part {
    TL_LOCK_PART_NONE,
    TL_LOCK_PART_CALL,      /* in a function that takes it */
    TL_LOCK_PART_AVOIDABLE, /* in one that the cure does away with */
    TL_LOCK_PART_COLLISION, /* going to sleep for it, or waking a waiter */
};

struct tl_sample {
    int64_t time_ns;
    const struct tl_thread *thread;
    const struct tl_stack *stack;
    const struct tl_object *lock; /* a hidden one that it competed for; or NULL */
    enum tl_lock_part part;
};

struct tl_reading {
    int64_t time_ns;
    int64_t value;
};

struct tl_counter {
    const char *name;
    const struct tl_thread *thread; /* or NULL */
    GArray *readings;               /* struct tl_reading, in order */
    unsigned flags;                 /* enum tl_counter_flag */
};

struct tl_loss {
    int64_t begin_ns, end_ns;
    uint64_t count; /* 0 where the number is unknown */
    enum tl_loss_source source;
    int32_t pid; /* or 0 for any process */
};

struct tl_model {
    struct tl_run *run;
    int64_t duration_ns;
    uint64_t lost_events;
    GPtrArray *processes; /* struct tl_process, in order of appearance */
    GPtrArray *threads;   /* struct tl_thread, by process and then by start */
    GPtrArray *stacks;    /* struct tl_stack; the first is the unknown stack */
    GPtrArray *objects;   /* struct tl_object */
    GPtrArray *families;  /* struct tl_family */
    GPtrArray *counters;  /* struct tl_counter */
    GArray *tallies;      /* struct tl_tally */
    GArray *sums;         /* struct tl_total, by thread */
    GArray *transfers;    /* struct tl_transfer, in order of `begin_ns` */
    GArray *marks;        /* struct tl_named_span: those that belong to no thread, in order */
    GArray *samples;      /* struct tl_sample, by thread and then in order of time */
    struct tl_rows
        *hold_samples;  /* struct tl_hold_sample, by thread and then in order of `end_ns` */
    GArray *pauses;     /* struct tl_pause: when no thread was collected; NULL if never */
    GArray *step_downs; /* likewise: when `tracepoints` gave only what `switches` does */
    GArray *losses;     /* struct tl_loss, in order of `begin_ns` */
    const struct tl_result_store *store; /* NULL unless it has an index */
};
typedef struct tl_model tl_model;

/* Where a model is kept as an index, so that the next command need not decode the recording. */
struct tl_cache_options {
    const char *folder;             /* or NULL */
    uint64_t most_bytes;            /* of all indexes; those unused for longest go first */
    uint64_t least_recording_bytes; /* a smaller recording is read as quickly */
};

struct tl_model_options {
    struct tl_read_options read;
    struct tl_cache_options cache;
    const char *const *skip_frames; /* globs of functions that are never a caller; or NULL */
    bool just_my_code;              /* system libraries are folded out of all stacks */
};

struct tl_model *tl_model_load(const char *path, const struct tl_model_options *options,
                               GError **error);
void tl_model_destroy(struct tl_model *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tl_model, tl_model_destroy)

/* tl_model_load in steps, for events from elsewhere. Finishing takes the builder and the run. */
struct tl_builder;
struct tl_builder *tl_builder_create(const struct tl_model_options *options);
void tl_builder_feed(const struct tl_event *event, void *builder);
struct tl_model *tl_builder_finish(struct tl_builder *builder, struct tl_run *run, GError **error);
void tl_builder_abandon(struct tl_builder *builder);

/* The scheduler data that there are for the whole of a range, ends included. */
enum tl_scheduler tl_model_scheduler_in(const struct tl_model *model, int64_t from_ns,
                                        int64_t to_ns);

struct tl_segment tl_thread_segment(const struct tl_thread *thread, uint32_t index);
struct tl_wait tl_thread_wait(const struct tl_thread *thread, uint32_t index);
/* The same in place, for loops in which copying the result would stall the processor. */
void tl_thread_read_wait(const struct tl_thread *thread, uint32_t index, struct tl_wait *wait);
struct tl_named_span tl_thread_span(const struct tl_thread *thread, uint32_t index);
struct tl_hold tl_object_hold(const struct tl_object *object, uint32_t index);

/* The index of the first segment, or wait, that ends after `time_ns`; the count if none does. */
uint32_t tl_thread_find_segment(const struct tl_thread *thread, int64_t time_ns);
uint32_t tl_thread_find_wait(const struct tl_thread *thread, int64_t time_ns);
/* That wait itself; false if there is none. */
bool tl_thread_wait_after(const struct tl_thread *thread, int64_t time_ns, struct tl_wait *wait);

/* A set of kinds of wait has the bit `1 << kind` for each. */
#define TL_LOCK_WAITS (1U << TL_WAIT_LOCK | 1U << TL_WAIT_SHARED_LOCK)
uint32_t tl_waits_in_state(enum tl_state state);
_Static_assert(TL_WAIT_KIND_COUNT <= 32, "a set of kinds is one word");

/* The first wait from `index` on that is of those kinds and begins by `to_ns`; or TL_NO_WAIT. */
uint32_t tl_thread_skip_waits(const struct tl_thread *thread, uint32_t index, uint32_t kinds,
                              int64_t to_ns);

/* Walks the segments that overlap a range, clipped to it. One cut at its start loses its flags. */
struct tl_segment_cursor {
    const struct tl_thread *thread;
    int64_t from_ns, to_ns;
    uint32_t next;
};

struct tl_segment_cursor tl_segments_in(const struct tl_thread *thread, int64_t from_ns,
                                        int64_t to_ns);
bool tl_segment_next(struct tl_segment_cursor *cursor, struct tl_segment *segment);

void tl_thread_add_state_times(const struct tl_thread *thread, int64_t from_ns, int64_t to_ns,
                               int64_t state_ns[TL_STATE_COUNT]);

/*
 * The core time in a range that the program was allowed, and neither used nor lost to preemption.
 * It is kept in slots of 1/262,144 of the run, and is an estimate below that.
 */
double tl_model_spare_core_ns(const struct tl_model *model, int64_t from_ns, int64_t to_ns);
