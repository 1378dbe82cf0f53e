/* What is kept for each Java thread. Others read it at any time, so it is reused and never freed.
 */
#pragma once

#include "jvm.h"

#include "tracer/preload/tracking/waits.h"
#include "tracer/runtimes/hotspot/walk.h"

struct tl_java_thread {
    struct tl_java_thread *next;
    _Atomic int32_t tid; /* 0 while this is free */
    uintptr_t address;   /* of the JVM's own JavaThread */
    struct tl_code_range stack_range;

    struct tl_open_wait wait;
    bool has_slept;       /* in this wait */
    bool is_unnamed;      /* it began as "Thread-7" */
    bool awaits_the_rest; /* it is the main thread, after main() has returned */
    int32_t joined_tid;   /* if its last Object.wait() was on a Thread */

    /* For whoever wakes it. */
    _Atomic uintptr_t awaited_lock;    /* a key of contention.h, or 0 */
    _Atomic uintptr_t awaited_monitor; /* which it gets back after Object.wait() */
    struct tl_watched_object *_Atomic awaited_signal;
    _Atomic bool was_signalled;

    /* contention.c's. */
    struct tl_java_thread *next_waiter, *previous_waiter;
    struct tl_thread_slot *slot;
    _Atomic uintptr_t held_lock;   /* the last that it was seen to hold while others waited */
    _Atomic uint64_t last_release; /* the ids of the lock, in the high half, and of the stack */

    /* stack.c's. */
    struct tl_java_stack stack;
    bool is_stack_current;
    const struct tl_java_frame *frames[TL_MAX_STACK_DEPTH];
};

/* NULL in the JVM's own threads. */
extern __thread struct tl_java_thread *tl_java_self __attribute__((visibility("hidden")));

/* The Java thread that ended last. */
extern _Atomic int32_t tl_java_ended_tid __attribute__((visibility("hidden")));

/* These need the guard. The first returns NULL without memory. */
struct tl_java_thread *tl_java_thread_begin(uintptr_t address);
void tl_java_thread_end(void);

/* Files the calling thread under an address of its own, such as the condition that it sleeps on. */
void tl_java_thread_file(uintptr_t key);
void tl_java_thread_unfile(uintptr_t key);

/* By such a key, or by its `address`. NULL if there is none. */
struct tl_java_thread *tl_java_thread_find(uintptr_t key);

/* A monitor names its owner by that address, or by one in its stack. */
struct tl_java_thread *tl_java_thread_find_owner(uintptr_t monitor);

/* A field of the JVM's structure for the calling thread. */
static inline uintptr_t tl_java_thread_field(const struct tl_java_thread *self, uintptr_t offset)
{
    return *(const volatile uintptr_t *)(self->address + offset);
}
