/*
 * What the builder knows beside the model: events that are filed under their threads and objects,
 * and the tables that tell what the recording's ids mean. builder.c says who reads and writes it.
 *
 * Until the stage `settle`, instants are on the events' clock, and a 48-bit member keeps their low
 * bits. That is enough, because the run is shorter than 2^47 ns.
 */
#pragma once

#include "analyzer/model/storage.h"

enum tl_sched_type {
    TL_SCHED_IN,      /* `detail` is the core, as for the next two */
    TL_SCHED_BLOCK,   /* switched out, and no longer runnable */
    TL_SCHED_PREEMPT, /* switched out, and still runnable */
    TL_SCHED_WAKING,  /* `detail` is a context with the waker, or 0 */
    TL_SCHED_REASON,  /* `detail` is a context with a kind, a call and a stack */
};

/* Something that the kernel said about a thread. */
struct TL_PACKED(2) tl_sched_event {
    int64_t time_ns : 48;
    uint32_t type : 3;
    uint32_t detail : 29;
};

struct TL_PACKED(2) tl_stored_wake {
    int64_t at_ns : 48;
    uint32_t context;
    uint32_t left; /* how many more waiters it can wake */
    uint32_t skip; /* once it is spent: the distance to a later wake that may not be */
};

struct tl_thread_draft {
    uint32_t serial;                  /* from 1, in order of appearance */
    struct tl_stored_thread *earlier; /* the last one with the same tid */
    struct tl_process_draft *process; /* or NULL */
    struct tl_rows *sched_events;     /* struct tl_sched_event, in order */
    GArray *readings;                 /* struct tl_clock_reading; NULL while there is none */
    uint32_t next_sched_event;        /* where the search for a wait's blocks goes on */
    GSList *open_spans;               /* indices, innermost first */
    uint32_t routine, created_at;     /* stack ids */
    const char *label;                /* its name in its language, or NULL */
    bool begun;                       /* by the kernel's word */
    bool preexisting, ended, tracer;
    bool found; /* its first event is its state when the recorder attached, not a switch */
    bool named; /* it has a name of its own, not its creator's */
};

struct tl_process_draft {
    struct tl_process base;
    uint32_t index;
    GSList *threads; /* those since its last exec */
};

struct tl_object_draft {
    uint32_t id;
    uint32_t made_at; /* a stack id */
    uint64_t shared_key;
    const char *variable;
    const char *label;     /* the program's own name for it, or NULL */
    struct tl_rows *wakes; /* struct tl_stored_wake; NULL while there is none */
    uint32_t hold_hint;    /* for TL_BISECT_NEAR */
    bool is_lock;
    bool is_parking_place; /* a futex that stands for a thread, not for what it awaits */
};

struct tl_raw_tally {
    uint32_t context;
    uint64_t count, bytes;
    int64_t time_ns;
};

struct tl_raw_transfer {
    uint32_t context;
    int64_t begin_ns, end_ns;
    enum tl_transfer_interface interface;
    uint64_t bytes;
};

/* To pause or to resume. */
struct tl_pause_request {
    int64_t at_ns;
    uint32_t place; /* among all requests, as they were written */
    int32_t tid;
    enum tl_pause_scope scope;
    bool paused;
};

#define TL_RECENT_BITS 10

struct tl_builder {
    struct tl_stored_model *model;
    const char *const *skip_frames;
    bool just_my_code;
    GError *error;     /* a limit was passed, and the remaining events are ignored */
    int64_t last_ns;   /* of the latest event */
    int64_t origin_ns; /* the start of the run on the events' clock */
    int64_t cut_at_ns; /* the instant of the run where the tracer's start-up was, or INT64_MIN */
    int64_t cut_ns;    /* its length */

    GPtrArray *threads_by_serial; /* holds NULL for 0, and for a thread that was dropped */
    GHashTable *threads_by_tid;   /* the latest of each */
    GHashTable *processes_by_pid; /* the latest of each */
    GHashTable *stacks_by_id;
    GHashTable *stack_set;
    GHashTable *objects_by_id;
    uint32_t made_up_objects; /* their ids count down from the highest */
    GHashTable *context_set;
    /* Of that set, by their hashes. */
    struct tl_context *recent_contexts[1 << TL_RECENT_BITS];
    GHashTable *tallies_by_context; /* struct tl_raw_tally */
    GArray *transfers;              /* struct tl_raw_transfer */
    GArray *samples;                /* NULL while there is none */
    GArray *positions;              /* likewise */
    struct tl_rows *hold_samples;   /* likewise */
    GArray *pause_requests;         /* struct tl_pause_request */
    GArray *sums;                   /* NULL while there is none */
    GHashTable *counters_by_context;
    GHashTable *skipped_functions; /* mere wrappers, by their interned names */
};

/* Frees all but the model, which it returns. */
struct tl_model *tl_builder_dismantle(struct tl_builder *builder);

/* The model's one copy of a text, made valid UTF-8. NULL stays NULL. */
const char *tl_builder_text(struct tl_builder *builder, const char *text);
/* The same for a context's `call`. No text gives 0. */
GQuark tl_builder_quark(const char *text);
struct tl_context *tl_builder_context(struct tl_builder *builder, struct tl_context_key key);
/* Looks up the ids of every context again, once threads and objects are final. */
void tl_builder_resolve_contexts(struct tl_builder *builder);
/* The context keeps its number, so all that have it change at once. No key finds it any more. */
void tl_builder_change_context(struct tl_builder *builder, struct tl_context *context,
                               enum tl_wait_kind kind);

/*
 * An instant of the events' clock as one of the run, which it may lie outside. What came before the
 * tracer's start-up is moved up to its end.
 */
static inline int64_t tl_builder_instant(const struct tl_builder *builder, int64_t time_ns)
{
    int64_t instant_ns = (int64_t)(((uint64_t)time_ns - (uint64_t)builder->origin_ns) << 16) >> 16;

    return instant_ns < builder->cut_at_ns ? MIN(instant_ns + builder->cut_ns, builder->cut_at_ns)
                                           : instant_ns;
}

static inline int64_t tl_builder_clamped(const struct tl_builder *builder, int64_t time_ns)
{
    return CLAMP(tl_builder_instant(builder, time_ns), 0, builder->model->base.duration_ns);
}

static inline struct tl_context *tl_builder_context_at(const struct tl_builder *builder,
                                                       uint32_t index)
{
    return tl_context_at(builder->model->contexts, index);
}

bool tl_is_in_wrapped_wait(const struct tl_builder *builder, const struct tl_stored_thread *thread,
                           int64_t time_ns);

/* tasks.c: which thread an id means. */
void tl_tasks_feed(struct tl_builder *builder, const struct tl_event *event);
/* The thread that had this id at that instant, else the first to have it; or NULL. */
struct tl_stored_thread *tl_tasks_find(const struct tl_builder *builder, int32_t tid,
                                       int64_t time_ns);
/* The same, but an id that nothing announced gets a thread. NULL only past the limit. */
struct tl_stored_thread *tl_tasks_require(struct tl_builder *builder, int32_t tid, int64_t time_ns);
/* The latest process with this id; a new one if there is none, or if `anew`. */
struct tl_process_draft *tl_tasks_process(struct tl_builder *builder, int32_t pid, bool anew);
void tl_thread_draft_destroy(struct tl_thread_draft *draft);

/* stacks.c */
void tl_stacks_start(struct tl_builder *builder);
void tl_stacks_feed(struct tl_builder *builder, const struct tl_event *event);
const struct tl_stack *tl_stacks_find(const struct tl_builder *builder, uint32_t id);
struct tl_stack *tl_stacks_intern(struct tl_builder *builder, const struct tl_frame *const *frames,
                                  uint32_t depth);
/* The depth just beyond the frames that share a return address with the one at `depth`. */
uint32_t tl_stack_address_end(const struct tl_stack *stack, uint32_t depth);

/* objects.c */
void tl_objects_feed(struct tl_builder *builder, const struct tl_event *event);
/* NULL for the id 0. An id that is never defined keeps the kind that its first use suggests. */
struct tl_stored_object *tl_objects_require(struct tl_builder *builder, uint32_t id,
                                            enum tl_wait_kind use);
void tl_objects_merge_shared(struct tl_builder *builder);
/* A new object that the recording has no id for. */
struct tl_stored_object *tl_objects_make_up(struct tl_builder *builder, enum tl_wait_kind use);
void tl_object_draft_destroy(struct tl_object_draft *draft);
