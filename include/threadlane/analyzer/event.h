/*
 * The one typed event stream that every source becomes: wrappers, perf, and foreign LTTng traces.
 *
 * Events come in the order of `time_ns`, when they were written. Those that describe a stretch of
 * time carry its ends and may be written long after it. An id may be used before its definition,
 * or have none because that was lost; 0 stands for no id. Pointers are valid during the call that
 * delivers the event. Text is the program's own bytes and need not be UTF-8.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include <threadlane/events.h>
#include <threadlane/recording.h>

/* What the instructions around a frame say of waiting. Recordings store these numbers. */
enum tl_idling {
    TL_IDLING_NONE,
    TL_IDLING_SPINS,    /* it is in a loop that only looks at memory, until another thread writes */
    TL_IDLING_LOOKS,    /* it is a call, in a loop that can do nothing else but look at memory */
    TL_IDLING_FORWARDS, /* it is a call, in a function that can do nothing else */
    TL_IDLING_CHECKS,   /* it is a call, and what follows depends first on a flag in memory */
};

/* One level of a symbolized stack. */
struct tl_frame {
    /* Demangled, without parameters. For stripped code, "module+0xSTART" of the function. */
    const char *function;
    const char *file;     /* NULL where unknown */
    uint32_t line;        /* 0 where unknown */
    const char *module;   /* the file name, without its folder */
    const char *build_id; /* in hexadecimal, or NULL */
    uint64_t offset;      /* of the instruction in the module */
    bool named;           /* `function` comes from a symbol */
    bool inlined;         /* into the next frame */
    bool system;          /* the module is one of the system's libraries */
    bool runtime;         /* it is known to be in a language's standard library */
    bool language;        /* it is another language's, which `module` names, and has no offset */
    enum tl_idling idling : 8;
};

/* Whether it is "[kernel]", "[unknown]" or the like, and so no function. */
static inline bool tl_frame_is_stand_in(const struct tl_frame *frame)
{
    return frame->module[0] == '[';
}

/* Whether it stands for the outer frames of a sample that could not be unwound to the end. */
static inline bool tl_frame_marks_incomplete(const struct tl_frame *frame)
{
    return strcmp(frame->module, TL_INCOMPLETE_FRAME) == 0;
}

enum tl_event_type {
    TL_EVENT_TASK_BEGIN,   /* `task`: a thread of the program exists from now on */
    TL_EVENT_TASK_NAME,    /* `name` */
    TL_EVENT_TASK_END,     /* a thread may still be switched out after this */
    TL_EVENT_SWITCH_IN,    /* ignored for a tid that never began, as are the next two */
    TL_EVENT_SWITCH_OUT,   /* `switch_out` */
    TL_EVENT_WAKING,       /* `waking`: `tid` is the thread being woken */
    TL_EVENT_BLOCK_REASON, /* `block_reason`: why `tid` is off its core at this instant */
    TL_EVENT_THREAD,       /* `thread`: the wrappers met it; begins it if nothing else did */
    TL_EVENT_STACK,        /* `stack` */
    TL_EVENT_OBJECT,       /* `object` */
    TL_EVENT_WAIT,         /* `wait` */
    TL_EVENT_HOLD,         /* `hold` */
    TL_EVENT_WAKE,         /* `wake` */
    TL_EVENT_TALLY,        /* `tally` */
    TL_EVENT_TRANSFER,     /* `transfer` */
    TL_EVENT_CPU_CLOCK,    /* `cpu_clock` */
    TL_EVENT_COUNTER,      /* `counter` */
    TL_EVENT_LOSS,         /* `loss` */
    TL_EVENT_SPAN,         /* `span` */
    TL_EVENT_SPAN_END,     /* `span`: its `end_ns` closes the innermost open one of its `kind` */
    TL_EVENT_SAMPLE,       /* `sample` */
    TL_EVENT_TASK_FOUND,   /* `found`: its state when the recorder attached */
    TL_EVENT_PAUSE,        /* `pause`: `tid` is the thread, or one of the process */
    TL_EVENT_OBJECT_LABEL, /* `object`, with only its `id` and the `name` that the program gave */
    TL_EVENT_SUM,          /* `sum` */
    TL_EVENT_HOLD_SAMPLE,  /* `hold_sample` */
    TL_EVENT_STEP,         /* `step`: the scheduler's tracepoints went off, or on again */
    TL_EVENT_ROUND_TRIPS,  /* `round_trips` */
    TL_EVENT_POSITION,     /* `position` */
    TL_EVENT_THREAD_LABEL, /* `label` */
    TL_EVENT_RUNTIME,      /* `runtime` */
    TL_EVENT_TYPE_COUNT
};

/* A list of numbers inside a stored event. */
struct tl_numbers {
    const uint64_t *items;
    uint32_t count;
};

/* Declares a member for each field of a stored event, but for `tid` and `cpu`. */
#define TL_MEMBERS(event) TL_FIELDS_##event(TL_FIELD_MEMBER)
#define TL_FIELD_MEMBER(type, name) TL_APPLY(TL_TYPED_MEMBER, name, TL_TYPE_##type)
#define TL_TYPED_MEMBER(name, stored, read, c_type, limit) TL_MEMBER_##read(c_type name;)
#define TL_MEMBER_COMMON(declaration)
#define TL_MEMBER_NUMBER(declaration) declaration
#define TL_MEMBER_TEXT(declaration) declaration
#define TL_MEMBER_LIST(declaration) declaration

/* threadlane/events.h lists the stored fields, and docs/recording-format.md gives their meaning. */
// clang-format off
struct tl_event {
    enum tl_event_type type;
    int64_t time_ns;
    int32_t tid;
    int32_t cpu;
    union {
        struct { TL_MEMBERS(task_begin) } task; /* `pid` is 0 where a foreign trace does not tell */
        struct { TL_MEMBERS(task_found) } found;
        struct { TL_MEMBERS(switch_out) } switch_out;
        struct { TL_MEMBERS(scheduler_step) } step;
        struct { TL_MEMBERS(thread) } thread;
        struct { TL_MEMBERS(wait) } wait;
        struct { TL_MEMBERS(hold) } hold;
        struct { TL_MEMBERS(hold_sample) } hold_sample;
        struct { TL_MEMBERS(wake) } wake; /* a `count` of UINT32_MAX stands for all waiters */
        struct { TL_MEMBERS(tally) } tally;
        struct { TL_MEMBERS(sum) } sum;
        struct { TL_MEMBERS(transfer) } transfer;
        struct { TL_MEMBERS(counter) } counter;
        struct { TL_MEMBERS(loss) } loss; /* `count` is 0 where unknown, and `pid` 0 for any */
        struct { TL_MEMBERS(sample) } sample;
        struct { TL_MEMBERS(pause) } pause;
        struct { TL_MEMBERS(round_trips) } round_trips;
        struct { TL_MEMBERS(position) } position;
        struct { TL_MEMBERS(thread_label) } label;
        struct { TL_MEMBERS(runtime) } runtime;
        struct {
            const char *text;
            bool exec;
        } name;
        struct {
            int32_t waker_tid; /* 0 for an interrupt */
        } waking;
        struct {
            TL_MEMBERS(block_reason)
            enum tl_wait_kind kind;
        } block_reason;
        struct {
            uint32_t id;
            uint32_t depth;
            const struct tl_frame *frames; /* innermost first */
        } stack;
        struct {
            TL_MEMBERS(object) /* `name` is a file, a peer, a variable such as "shards[3].lock" or NULL */
            const char *variable; /* what its siblings share, such as "shards[].lock"; or NULL */
        } object;
        struct {
            TL_MEMBERS(thread_clocks)
            bool polled; /* a `thread_clocks` event; in any other, a `queued_ns` of 0 is unknown */
        } cpu_clock;
        struct {
            TL_MEMBERS(span) /* `end_ns` is 0 while it is open; `name` is NULL or empty for a call */
            enum tl_query_part part;
            uint32_t gaps_ns;
            const char *fields; /* of an event, as text; or NULL */
        } span;
    };
};
// clang-format on

typedef void tl_event_handler(const struct tl_event *event, void *context);
