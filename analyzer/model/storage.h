/*
 * How the model is stored. A long run has tens of millions of segments, waits and holds, so each
 * keeps only its times, in 48 bits, and the number of a context: all that it has in common with
 * others of its sort. Every structure here starts with its public part.
 */
#pragma once

#include <threadlane/analyzer/model.h>

#include "bisect.h"
#include "rows.h"

#define TL_STORED_NO_CPU TL_MAX_CPUS
#define TL_STORED_NO_WAIT ((1U << 30) - 1)

/* Marks a hold whose beginning was not recorded. The lower bits are enum tl_hold_flag. */
#define TL_HOLD_TAKEN_EARLY (1U << 15)
/* Marks a later part of a wait that a pause cut. The lower bits are enum tl_outcome. */
#define TL_WAIT_CONTINUED (1U << 14)

#define TL_STORED_MAX_GAPS_NS ((1U << 24) - 1)

/* In the recording's own ids, which may not be defined yet. Members that do not apply are 0. */
struct tl_context_key {
    uint32_t thread;      /* its `serial` */
    uint32_t object;      /* an id */
    uint32_t stack;       /* an id */
    uint32_t released_at; /* an id */
    GQuark call;
    uint8_t kind;   /* enum tl_wait_kind */
    bool endless;   /* of a wait */
    uint16_t flags; /* a wait's outcome, or a hold's flags */
};

struct tl_context {
    struct tl_context_key key;
    uint32_t index; /* 0 is the context with no members */
    struct tl_stored_thread *thread;
    struct tl_stored_object *object;
    const struct tl_stack *stack, *released_at;
    const char *call;
};

/* It ends where the next one starts. */
struct TL_PACKED(4) tl_stored_segment {
    int64_t start_ns : 48;
    uint32_t cpu : 12;
    uint32_t state : 4;
    uint32_t wait : 30;
    bool switched_out : 1;
    bool migrated : 1;
};

struct TL_PACKED(4) tl_stored_wait {
    int64_t begin_ns : 48;
    int64_t end_ns : 48;
    uint32_t context;
    uint32_t value;
    uint32_t waker;      /* a context with a thread and a stack, or 0 */
    uint32_t latency_ns; /* from the wake-up to `end_ns`; it saturates */
};

struct TL_PACKED(4) tl_stored_hold {
    int64_t begin_ns : 48;
    int64_t end_ns : 48;
    uint32_t context;
    uint32_t count;
    float duty;
};

struct TL_PACKED(4) tl_stored_span {
    int64_t begin_ns : 48;
    int64_t end_ns : 48;
    uint32_t context; /* its `flags` are the span's kind */
    uint32_t depth;
    uint32_t gaps_ns : 24;
    uint32_t part : 8;
    uint32_t fields; /* a context whose `call` is their text, or 0 */
};

struct TL_PACKED(4) tl_stored_trip {
    int64_t begin_ns : 48;
    int64_t end_ns : 48;
    uint32_t context; /* with the listening socket, and the round trip's flags */
};

_Static_assert(TL_STATE_COUNT <= 16, "a stored state has four bits");
_Static_assert(sizeof(struct tl_stored_segment) == 12, "packed");
_Static_assert(sizeof(struct tl_stored_wait) == 28, "packed");
_Static_assert(sizeof(struct tl_stored_hold) == 24, "packed");

struct tl_stored_thread {
    struct tl_thread base;
    const GPtrArray *contexts;
    struct tl_rows *segments; /* struct tl_stored_segment */
    struct tl_rows *waits;    /* struct tl_stored_wait */
    struct tl_rows *spans;    /* struct tl_stored_span; NULL while there is none */
    struct tl_rows *trips;    /* struct tl_stored_trip; likewise */
    int64_t longest_trip_ns;
    uint32_t absent_waits; /* the set of kinds that it has none of; empty while it is built */
    struct tl_thread_draft *draft; /* only while the model is built */
};

struct tl_stored_object {
    struct tl_object base;
    const GPtrArray *contexts;
    struct tl_rows *holds;         /* struct tl_stored_hold; NULL while there is none */
    struct tl_object_draft *draft; /* only while the model is built */
};

struct tl_stored_model {
    struct tl_model base;
    GStringChunk *text;
    GHashTable *frames;  /* struct tl_frame, as a set */
    GPtrArray *contexts; /* struct tl_context */
    /* These are NULL unless it has an index. */
    char *index_path, *index_stamp; /* the stamp is what a result that links into it must have */
    uint64_t cache_bytes;           /* the limit of its folder */
    GPtrArray *numbered;            /* what can be linked to, by its number there */
    GHashTable *numbers;            /* the reverse, if this process wrote the index */
    int64_t slot_ns;
    GArray *spare_before_ns; /* double: the spare core time before each slot; NULL if unmeasured */
};

struct tl_stored_model *tl_stored_model_create(void);

static inline struct tl_context *tl_context_at(const GPtrArray *contexts, uint32_t index)
{
    return contexts->pdata[index];
}

static inline struct tl_stored_wait *tl_stored_wait_at(const struct tl_stored_thread *thread,
                                                       uint32_t index)
{
    return &TL_ROW(thread->waits, struct tl_stored_wait, index);
}

static inline struct tl_stored_hold *tl_stored_hold_at(const struct tl_stored_object *object,
                                                       uint32_t index)
{
    return &TL_ROW(object->holds, struct tl_stored_hold, index);
}

/* Of rows or an array that may be NULL. */
#define TL_LENGTH(array) ((array) ? (array)->len : 0)
