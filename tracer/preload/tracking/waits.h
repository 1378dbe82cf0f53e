/*
 * The bracket around every call that may block.
 *
 * While the call runs, the wait stands in the thread's slot, where the recorder finds it if it
 * never ends. A thread has one wait at a time, and no clean-up handler is needed: when the call is
 * left by cancellation or longjmp(), or a signal handler waits inside it, the thread's next wait or
 * its end closes it as failed.
 */
#pragma once

#include "objects.h"

/* Lives in the wrapper's frame. */
struct tl_open_wait {
    uint64_t begin_ns; /* 0 if this call is not recorded */
    struct tl_origin origin;
    enum tl_wait_kind kind;
    uint64_t value; /* may be changed before the wait is closed */
    uint32_t life;
};

/* Under the guard. `object` may be NULL. It counts the thread among its waiters until the close. */
struct tl_open_wait tl_wait_open(enum tl_wait_kind kind, struct tl_watched_object *object,
                                 uint64_t value);

/* Between the opening and the real call, for a wait that turns out to have begun earlier. */
void tl_wait_backdate(struct tl_open_wait *wait, uint64_t begin_ns);

/* Between the opening and the real call, for one that can time out. NULL is no deadline. */
void tl_wait_note_deadline(const void *deadline);

/* Under the guard. Returns the end's time, or 0 if there was no wait. The record is deferred. */
uint64_t tl_wait_close_at(const struct tl_open_wait *wait, enum tl_outcome outcome,
                          uint64_t end_ns);

static inline uint64_t tl_wait_close(const struct tl_open_wait *wait, enum tl_outcome outcome)
{
    return wait->begin_ns ? tl_wait_close_at(wait, outcome, tl_now_ns()) : 0;
}

/* Under the guard. Closes the wait without a record, for one that turned out to be none. */
void tl_wait_drop(const struct tl_open_wait *wait);

/* The same, taking the guard themselves. `address` may be NULL. */
struct tl_open_wait tl_wait_begin(struct tl_caller caller, enum tl_wait_kind kind,
                                  const void *address, enum tl_object_kind object_kind);
void tl_wait_end(struct tl_caller caller, const struct tl_open_wait *wait, enum tl_outcome outcome);
void tl_wait_cancel(struct tl_caller caller, const struct tl_open_wait *wait);

/* Under the guard. Closes the wait in progress, if there is one, as failed. */
void tl_wait_interrupt(void);

/* The thread's waits for readiness, summed until somebody zeroes this. */
extern __thread struct tl_polling {
    uint64_t time_ns, end_ns;
} tl_polling TL_CORE_API(tl_polling);

/* Since its last wait, the thread has tried for something without waiting, and not got it. */
extern __thread bool tl_has_tried_in_vain __attribute__((visibility("hidden")));

/* How often the thread has waited for input, a timer or a signal, as it does between two tasks. */
extern __thread uint32_t tl_rest_count __attribute__((visibility("hidden")));

extern __thread uint64_t tl_last_wait_end_ns __attribute__((visibility("hidden")));

/* A library whose sleeps are part of the wait in progress, not an interruption of it; or empty. */
extern __thread struct tl_code_range tl_waiting_runtime __attribute__((visibility("hidden")));

/* In a forked child: the wait in progress is the parent's. */
void tl_wait_forget(void);

/* What a wake-up call notes before the real call, to be written after it. */
struct tl_wake {
    uint64_t at_ns; /* 0 if nobody waited */
    struct tl_watched_object *object;
    uint32_t count;
};

/* Most signals wake nobody. Needs no guard. */
static inline bool tl_is_unawaited(const void *address, enum tl_object_kind kind)
{
    const struct tl_watched_object *object = tl_object_peek(address, kind);
    return object && tl_object_is_defined(object) && !tl_has_waiters(*object->waiters);
}

struct tl_wake tl_wake_begin(struct tl_caller caller, const void *address, enum tl_object_kind kind,
                             uint32_t count);
void tl_wake_end(struct tl_caller caller, const struct tl_wake *wake);

static inline enum tl_outcome tl_outcome_of_error(int error)
{
    return error == 0           ? TL_OUTCOME_DONE
           : error == ETIMEDOUT ? TL_OUTCOME_TIMEOUT
                                : TL_OUTCOME_FAILED;
}

/* For a call that returns a negative number and sets errno. */
static inline enum tl_outcome tl_outcome_of_result(long result)
{
    return result >= 0          ? TL_OUTCOME_DONE
           : errno == ETIMEDOUT ? TL_OUTCOME_TIMEOUT
                                : TL_OUTCOME_FAILED;
}

/* Defines the wrapper of a call that waits for no object. `outcome` and `value` may use `result`.
 */
#define TL_WAITING_WRAPPER(type, name, parameters, arguments, kind, outcome, value_afterwards) \
    TL_WRAPPER(type, name, parameters)                                                         \
    {                                                                                          \
        struct tl_open_wait wait = tl_wait_begin(TL_CALLER, kind, NULL, TL_OBJECT_UNKNOWN);    \
        type result = TL_REAL(name) arguments;                                                 \
        wait.value = value_afterwards;                                                         \
        tl_wait_end(TL_CALLER, &wait, outcome);                                                \
        return result;                                                                         \
    }
