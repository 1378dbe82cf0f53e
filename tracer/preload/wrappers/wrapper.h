/* What every file of wrappers needs. docs/wrappers.md has the rules that they follow. */
#pragma once

#include "tracer/preload/base/real.h"
#include "tracer/preload/io/files.h"
#include "tracer/preload/tracking/holds.h"
#include "tracer/preload/tracking/retries.h"

#define TL_LOCK_REQUEST(lock, object_kind) \
    (&(const struct tl_request){TL_CALLER, lock, object_kind, .kind = TL_WAIT_LOCK})

/* Defines the wrapper of a function that initialises the object at `address`, or destroys it. */
#define TL_MAKING_WRAPPER(name, parameters, arguments, address, kind) \
    TL_WRAPPER(int, name, parameters)                                 \
    {                                                                 \
        int result = TL_REAL(name) arguments;                         \
        if (result == 0)                                              \
            tl_object_made(TL_CALLER, address, kind);                 \
        return result;                                                \
    }

#define TL_DESTROYING_WRAPPER(name, type, kind)       \
    TL_WRAPPER(int, name, (__typeof__(type) *object)) \
    {                                                 \
        int result = TL_REAL(name)(object);           \
        if (result == 0)                              \
            tl_object_destroyed(object, kind);        \
        return result;                                \
    }

/* Defines the wrapper of a function that releases a lock. */
#define TL_RELEASING_WRAPPER(name, type, kind)             \
    TL_WRAPPER(int, name, (__typeof__(type) *lock))        \
    {                                                      \
        if (tl_may_release_quickly(lock)) {                \
            tl_release_quickly();                          \
            return TL_REAL(name)(lock);                    \
        }                                                  \
        struct tl_release release;                         \
        tl_release_begin(TL_CALLER, lock, kind, &release); \
        int result = TL_REAL(name)(lock);                  \
        tl_release_end(TL_CALLER, &release);               \
        return result;                                     \
    }

/* Defines the wrapper of a function that wakes up to `count` of an object's waiters. */
#define TL_WAKING_WRAPPER(name, type, kind, count)                           \
    TL_WRAPPER(int, name, (__typeof__(type) *object))                        \
    {                                                                        \
        if (tl_is_unawaited(object, kind))                                   \
            return TL_REAL(name)(object);                                    \
        struct tl_wake wake = tl_wake_begin(TL_CALLER, object, kind, count); \
        int result = TL_REAL(name)(object);                                  \
        tl_wake_end(TL_CALLER, &wake);                                       \
        return result;                                                       \
    }
