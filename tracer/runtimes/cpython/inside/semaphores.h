/* The semaphores on which the interpreter sleeps, inside the methods of locks and threads. */
#pragma once

#include "python.h"

#include "tracer/preload/tracking/holds.h"

/* The method that the thread is in. */
struct tl_lock_call {
    bool is_followed; /* so its semaphores are only its means, and the wrappers do not see them */
    bool is_scoped;   /* it is that of a `with` statement */
    bool is_taken;    /* and listed as held already */
    bool parks;       /* on a semaphore that is made for one sleep, as from 3.13.1 on */
    void *lock;       /* that it takes; or NULL */
    uintptr_t place;
    int32_t joined_tid; /* or 0 */
};

extern __thread struct tl_lock_call tl_lock_call __attribute__((visibility("hidden")));
extern const struct tl_import tl_python_semaphore_imports[];

static inline struct tl_request tl_lock_call_request(struct tl_caller caller,
                                                     const struct tl_lock_call *call)
{
    return (struct tl_request){caller, call->lock, TL_OBJECT_MUTEX, TL_WAIT_LOCK, call->place};
}
