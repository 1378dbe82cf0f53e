/*
 * The locks, conditions and files of this process. An object is its address, its kind and the stack
 * that initialised it, so the same code making a lock in the same place again gets the same one.
 * Objects are never freed, so a pointer to one may be kept, and used after the program's is gone.
 */
#pragma once

#include "tracer/preload/base/modules.h"
#include "tracer/preload/base/thread.h"

/* These four need the guard. They return NULL at the limit of objects. */
struct tl_watched_object *tl_object_find(const volatile void *address, enum tl_object_kind kind);
/* For one that is not a glibc structure, so that nothing can be read from it. */
struct tl_watched_object *tl_object_find_opaque(const void *address, enum tl_object_kind kind,
                                                bool may_be_shared);
/* For the file behind a descriptor. Its id may change when the descriptor is used for another. */
struct tl_watched_object *tl_object_find_named(const char *name, enum tl_object_kind kind, int fd);
/* For one outside memory, which all processes know by `key`. That serves as its address. */
struct tl_watched_object *tl_object_find_shared(uint64_t key, const char *name,
                                                enum tl_object_kind kind);

/* Under the guard. Names the object at an address, or the next one there if there is none. */
void tl_object_label(const volatile void *address, const char *name);

/* Returns NULL if nothing has used or made one there. Needs no guard. */
struct tl_watched_object *tl_object_peek(const volatile void *address, enum tl_object_kind kind);

/* For the wrappers of initialisers and destroyers. Call them without the guard. */
void tl_object_made(struct tl_caller caller, const volatile void *address,
                    enum tl_object_kind kind);
void tl_object_destroyed(const volatile void *address, enum tl_object_kind kind);

void tl_objects_forget_within(struct tl_code_range range);

static inline uint32_t tl_object_id(const struct tl_watched_object *object)
{
    return object ? (uint32_t)object->identity : 0;
}

static inline bool tl_has_waiters(uint64_t word)
{
    return (int32_t)word > 0;
}

static inline uint64_t tl_object_read_waiters(const struct tl_watched_object *object)
{
    return atomic_load_explicit(object->waiters, memory_order_relaxed);
}

static inline void tl_object_add_waiters(struct tl_watched_object *object, int32_t count)
{
    *object->waiters += TL_WAITERS_HIGH_ONE + (uint64_t)(int64_t)count;
}

/* An object that a forked child inherited needs a definition of its own there. */
static inline bool tl_object_is_defined(const struct tl_watched_object *object)
{
    return object->identity >> 32 == tl_process.life;
}
