/*
 * What each kind of object is like. The tracer and the analyzer ask here, and never compare kinds
 * by their order, so a new kind is a number in recording.h, a row below and its wrappers.
 */
#pragma once

#include <stdbool.h>
#include <threadlane/recording.h>

/* The name of a safepoint at which garbage was collected. */
#define TL_COLLECTION_NAME "garbage collection"
/* The name of the conditions and mutexes that a JVM has for its own work. */
#define TL_JVM_INTERNAL_NAME "inside the JVM"

enum tl_object_trait {
    /* Threads take turns at it. Some other objects turn out to be locks by how they are used. */
    TL_TRAIT_LOCK = 1 << 0,
    /* It moves or stores data. */
    TL_TRAIT_FILE = 1 << 1,
    /* Whoever releases or signals it asks if anybody waits. Counting shares a cache line. */
    TL_TRAIT_COUNTS_WAITERS = 1 << 2,
    /* It is a variable of the program, so a function that serves many of them is a wrapper. */
    TL_TRAIT_VARIABLE = 1 << 3,
    /* Only its slow paths are seen: acquisitions are not counted, and a hold is its release. */
    TL_TRAIT_SLOW_PATHS_ONLY = 1 << 4,
    /* It may stay held for good, and the tracer cannot come to need it, so it delays no events. */
    TL_TRAIT_LASTING = 1 << 5,
};

struct tl_object_traits {
    const char *name; /* as reports spell it */
    unsigned traits;
};

static inline const struct tl_object_traits *tl_object_traits_of(enum tl_object_kind kind)
{
    enum {
        SIGNAL = TL_TRAIT_COUNTS_WAITERS | TL_TRAIT_VARIABLE,
        LOCK = TL_TRAIT_LOCK | SIGNAL,
    };
    static const struct tl_object_traits rows[TL_OBJECT_KIND_COUNT] = {
        [TL_OBJECT_UNKNOWN] = {"unknown", SIGNAL},
        [TL_OBJECT_MUTEX] = {"mutex", LOCK},
        [TL_OBJECT_RWLOCK] = {"rwlock", LOCK},
        [TL_OBJECT_SPINLOCK] = {"spinlock", LOCK},
        [TL_OBJECT_ONCE] = {"once", LOCK},
        [TL_OBJECT_OMP_CRITICAL] = {"omp_critical", LOCK},
        [TL_OBJECT_OMP_LOCK] = {"omp_lock", LOCK},
        [TL_OBJECT_FUTEX] = {"futex", SIGNAL | TL_TRAIT_SLOW_PATHS_ONLY},
        [TL_OBJECT_CONDITION] = {"condition", SIGNAL},
        [TL_OBJECT_SEMAPHORE] = {"semaphore", SIGNAL | TL_TRAIT_LASTING},
        [TL_OBJECT_BARRIER] = {"barrier", TL_TRAIT_VARIABLE},
        [TL_OBJECT_THREAD] = {"join", 0},
        [TL_OBJECT_FILE] = {"file", TL_TRAIT_FILE},
        [TL_OBJECT_PIPE] = {"pipe", TL_TRAIT_FILE},
        [TL_OBJECT_SOCKET] = {"socket", TL_TRAIT_FILE},
        [TL_OBJECT_FILE_LOCK] = {"file_lock",
                                 TL_TRAIT_LOCK | TL_TRAIT_COUNTS_WAITERS | TL_TRAIT_LASTING},
        [TL_OBJECT_LIBC_LOCK] = {"libc_lock", TL_TRAIT_LOCK | TL_TRAIT_SLOW_PATHS_ONLY},
        [TL_OBJECT_KERNEL_LOCK] = {"kernel_lock", TL_TRAIT_LOCK | TL_TRAIT_SLOW_PATHS_ONLY},
        [TL_OBJECT_INTERPRETER_LOCK] = {"interpreter_lock",
                                        TL_TRAIT_LOCK | TL_TRAIT_COUNTS_WAITERS | TL_TRAIT_LASTING},
        [TL_OBJECT_MONITOR] = {"monitor", TL_TRAIT_LOCK | TL_TRAIT_SLOW_PATHS_ONLY},
        [TL_OBJECT_SYNCHRONIZER] = {"synchronizer", TL_TRAIT_LOCK | TL_TRAIT_SLOW_PATHS_ONLY},
        [TL_OBJECT_SAFEPOINT] = {"safepoint", 0},
    };

    return &rows[kind];
}

static inline bool tl_object_kind_has(enum tl_object_kind kind, enum tl_object_trait trait)
{
    return tl_object_traits_of(kind)->traits & trait;
}
