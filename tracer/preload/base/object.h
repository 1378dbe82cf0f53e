/* What the wrappers keep for a lock, condition or file. tracking/objects.h finds and makes them. */
#pragma once

#include <threadlane/traits.h>

#include <stdbool.h>
#include <stdint.h>

/*
 * A word of waiters counts them in its low half, which can be negative for a moment. The high half
 * counts changes, or for a condition, how many of the waiters have been signalled.
 */
#define TL_WAITERS_HIGH_ONE ((uint64_t)1 << 32)

struct tl_watched_object {
    _Atomic uint64_t *waiters; /* `own_waiters`, unless other processes share the object */
    _Atomic uint64_t own_waiters;
    _Atomic bool is_current; /* false once another has been made at its address */
    _Atomic bool is_released_by_others;
    _Atomic bool is_unloaded;
    uint8_t kind;
    uint32_t made_at;
    _Atomic uint64_t identity; /* the id, under the life of the process that it was defined in */
    union {
        struct tl_watched_object *_Atomic mutex; /* that a condition was last used with */
        char *_Atomic label; /* of no kind, it is the program's name for the one at its address */
        _Atomic uint64_t contenders; /* threads in or before a section that cannot be tried */
        _Atomic uint64_t name_hash;  /* of the file that a descriptor's object now stands for */
    };
    uintptr_t address;
    struct tl_watched_object *next;
};
