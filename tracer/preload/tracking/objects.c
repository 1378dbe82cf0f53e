#include "objects.h"

#include "announcements.h"
#include "stacks.h"
#include "tracer/preload/base/arena.h"
#include "tracer/preload/base/mappings.h"
#include "tracer/preload/output/emit.h"

#include <pthread.h>
#include <string.h>

#define BUCKET_COUNT 65536
#define MAX_OBJECTS 1000000
/* Where recording may go on for ever, further files use the object of their descriptor. */
#define MAX_LASTING_FILES 1024
/* Those objects have addresses below this, and the other files above it. */
#define DESCRIPTOR_ADDRESSES ((uintptr_t)1 << 63)
/* Their ids come round again, so they have a range in which no lasting object lies. */
#define FIRST_DESCRIPTOR_ID (UINT32_C(1) << 31)
#define DESCRIPTOR_ID_COUNT (UINT32_C(1) << 30)
#define MAX_LABEL_BYTES 127

/* glibc marks what other processes may use with this bit, the kernel's FUTEX_PRIVATE_FLAG. */
#define GLIBC_SHARED_BIT 128

static struct tl_watched_object *_Atomic buckets[BUCKET_COUNT];
static _Atomic uint32_t object_count, file_count;

static struct tl_watched_object *_Atomic *bucket_of(uintptr_t address)
{
    return &buckets[tl_hash_mix(0, address) % BUCKET_COUNT];
}

struct tl_watched_object *tl_object_peek(const volatile void *address, enum tl_object_kind kind)
{
    for (struct tl_watched_object *object = *bucket_of((uintptr_t)address); object;
         object = object->next)
        if (object->address == (uintptr_t)address && object->kind == kind && object->is_current)
            return object;
    return NULL;
}

/* Finds or adds the object, and makes it the current one at its address. */
static struct tl_watched_object *make_current(uintptr_t address, enum tl_object_kind kind,
                                              uint32_t made_at)
{
    struct tl_watched_object *_Atomic *bucket = bucket_of(address);
    struct tl_watched_object *first = *bucket, *fresh = NULL;
    do {
        for (struct tl_watched_object *object = first; object; object = object->next) {
            if (object->address == address && object->kind == kind && object->made_at == made_at &&
                !object->is_unloaded) {
                object->is_current = true;
                return object;
            }
        }
        if (!fresh && object_count < MAX_OBJECTS)
            fresh = tl_arena_allocate(sizeof *fresh);
        if (!fresh) {
            tl_process_count_shortfall(TL_SHORT_OF_OBJECTS);
            return NULL;
        }
        *fresh = (struct tl_watched_object){.waiters = &fresh->own_waiters,
                                            .is_current = true,
                                            .kind = kind,
                                            .made_at = made_at,
                                            .address = address,
                                            .next = first};
    } while (!atomic_compare_exchange_strong(bucket, &first, fresh));
    object_count++;
    return fresh;
}

/* Reads glibc's own flag, so that it also works in a process that did not initialise the object. */
static bool has_shared_flag(const struct tl_watched_object *object)
{
    const void *address = (const void *)object->address;
    switch (object->kind) {
    case TL_OBJECT_MUTEX:
        return ((const pthread_mutex_t *)address)->__data.__kind & GLIBC_SHARED_BIT;
    case TL_OBJECT_RWLOCK:
        return ((const pthread_rwlock_t *)address)->__data.__shared;
    case TL_OBJECT_CONDITION:
        return ((const pthread_cond_t *)address)->__data.__wrefs & 1;
    case TL_OBJECT_SEMAPHORE:
        return ((const int *)address)[2] == GLIBC_SHARED_BIT;
    case TL_OBJECT_BARRIER:
        return ((const int *)address)[3] == GLIBC_SHARED_BIT;
    default:
        return false;
    }
}

__attribute__((noinline)) static uint64_t find_shared_key(uintptr_t address)
{
    struct tl_own_mapping mapping;
    if (!tl_mappings_find(address, &mapping) || !mapping.is_shared)
        return 0;
    return tl_hash_mix(tl_hash_mix(tl_hash_mix(0, mapping.device), mapping.inode), mapping.offset) |
           1;
}

static bool needs_definition(const struct tl_watched_object *object)
{
    return object && !tl_object_is_defined(object);
}

static void write_label(uintptr_t address, uint32_t id)
{
    const struct tl_watched_object *holder =
        tl_object_peek((const void *)address, TL_OBJECT_UNKNOWN);
    const char *label = holder ? holder->label : NULL;
    char copy[MAX_LABEL_BYTES + 1] = "";
    /* Another thread may be renaming it, and LTTng reads a text twice. */
    if (label)
        TL_EMIT(object_label, .pid = tl_process.pid, .id = id,
                .name = memcpy(copy, label, MAX_LABEL_BYTES));
}

/*
 * An object is defined at its first use, and again in a forked child. The id is published after
 * the definition, so that no thread can use it earlier. The loser of a race leaves an unused one.
 */
static void define(struct tl_watched_object *object, bool may_be_shared, const char *name)
{
    uint64_t identity = object->identity;
    if (identity >> 32 == tl_process.life)
        return;
    uintptr_t address = name ? 0 : object->address;
    bool is_descriptor = name && !may_be_shared && object->address < DESCRIPTOR_ADDRESSES;
    uint64_t shared_key = !may_be_shared ? 0 : name ? object->address : find_shared_key(address);
    uint32_t id = is_descriptor
                      ? FIRST_DESCRIPTOR_ID +
                            tl_process.shared->descriptor_object_count++ % DESCRIPTOR_ID_COUNT
                      : ++tl_process.shared->last_object_id;
    tl_modules_announce(address);
    TL_EMIT(object, .pid = tl_process.pid, .id = id, .kind = object->kind,
            .address = is_descriptor ? object->address : address, .made_at = object->made_at,
            .shared_key = shared_key, .name = name ? name : "");
    write_label(address, id);
    if (shared_key)
        object->waiters =
            &tl_process.shared->shared_waiters[shared_key / 2 % TL_SHARED_WAITER_WORDS];
    if (atomic_compare_exchange_strong(&object->identity, &identity,
                                       (uint64_t)tl_process.life << 32 | id) &&
        identity != 0) {
        /* Those who waited for it in the parent are not here. */
        object->own_waiters = 0;
        object->contenders = 0;
    }
}

static struct tl_watched_object *find_or_add(const volatile void *address, enum tl_object_kind kind)
{
    struct tl_watched_object *object = tl_object_peek(address, kind);
    return object ? object : make_current((uintptr_t)address, kind, 0);
}

struct tl_watched_object *tl_object_find(const volatile void *address, enum tl_object_kind kind)
{
    struct tl_watched_object *object = find_or_add(address, kind);
    if (needs_definition(object))
        define(object, has_shared_flag(object), NULL);
    return object;
}

struct tl_watched_object *tl_object_find_opaque(const void *address, enum tl_object_kind kind,
                                                bool may_be_shared)
{
    struct tl_watched_object *object = find_or_add(address, kind);
    if (needs_definition(object))
        define(object, may_be_shared, NULL);
    return object;
}

/* A server meets new peers for as long as it runs, but has only so many descriptors. */
static struct tl_watched_object *find_by_descriptor(const char *name, uint64_t hash,
                                                    enum tl_object_kind kind, int fd)
{
    struct tl_watched_object *object = make_current((uintptr_t)fd << 8 | kind, kind, 0);
    if (object && (object->name_hash != hash || needs_definition(object))) {
        object->identity = 0;
        define(object, false, name);
        object->name_hash = hash;
    }
    return object;
}

struct tl_watched_object *tl_object_find_named(const char *name, enum tl_object_kind kind, int fd)
{
    uint64_t hash = 0;
    for (const char *letter = name; *letter; letter++)
        hash = tl_hash_mix(hash, (uint8_t)*letter);
    hash |= DESCRIPTOR_ADDRESSES;
    if (tl_process.shared->keeps_window && !tl_object_peek((const void *)hash, kind)) {
        if (file_count >= MAX_LASTING_FILES)
            return find_by_descriptor(name, hash, kind, fd);
        file_count++;
    }
    struct tl_watched_object *object = make_current(hash, kind, 0);
    if (needs_definition(object))
        define(object, false, name);
    return object;
}

struct tl_watched_object *tl_object_find_shared(uint64_t key, const char *name,
                                                enum tl_object_kind kind)
{
    struct tl_watched_object *object = make_current(key, kind, 0);
    if (needs_definition(object))
        define(object, true, name);
    return object;
}

void tl_object_label(const volatile void *address, const char *name)
{
    struct tl_watched_object *holder = find_or_add(address, TL_OBJECT_UNKNOWN);
    if (holder && !holder->label)
        holder->label = tl_arena_allocate(MAX_LABEL_BYTES + 1);
    if (!holder || !holder->label)
        return;
    strncpy(holder->label, name, MAX_LABEL_BYTES);
    for (struct tl_watched_object *object = *bucket_of(holder->address); object;
         object = object->next)
        if (object->address == holder->address && object->is_current &&
            tl_object_is_defined(object))
            write_label(object->address, tl_object_id(object));
}

void tl_object_destroyed(const volatile void *address, enum tl_object_kind kind)
{
    struct tl_watched_object *object = tl_object_peek(address, kind);
    if (!object)
        return;
    object->is_current = false;
    struct tl_watched_object *holder = tl_object_peek(address, TL_OBJECT_UNKNOWN);
    if (holder)
        holder->is_current = false;
}

void tl_object_made(struct tl_caller caller, const volatile void *address, enum tl_object_kind kind)
{
    if (!tl_enter(caller))
        return;
    tl_object_destroyed(address, kind);
    make_current((uintptr_t)address, kind, tl_stack_capture());
    tl_leave();
}

void tl_objects_forget_within(struct tl_code_range range)
{
    for (size_t i = 0; i < BUCKET_COUNT; i++) {
        for (struct tl_watched_object *object = buckets[i]; object; object = object->next) {
            if (tl_range_contains(range, object->address)) {
                object->is_unloaded = true;
                object->is_current = false;
            }
        }
    }
}
