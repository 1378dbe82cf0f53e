/*
 * A thread's table of call sites: from an object and a return address to the tally that counts
 * such calls. One probe of it is all that an uncontended acquisition costs.
 */
#pragma once

#include "objects.h"

struct tl_call_site {
    uintptr_t key; /* the lock's address, or for a file the object's; plus the kind of wait */
    uintptr_t return_address;
    struct tl_watched_object *object; /* NULL in an empty place */
    struct tl_shared_tally *tally;
};

static inline uintptr_t tl_site_key(const volatile void *address, enum tl_wait_kind kind)
{
    return (uintptr_t)address + ((uintptr_t)kind << 56);
}

static inline uint32_t tl_site_hash(uintptr_t key, uintptr_t return_address)
{
    return (key + return_address) * 0x9e3779b97f4a7c15 >> 40;
}

/* Returns NULL for a site that this thread has not been at. */
static inline struct tl_call_site *tl_site_peek(uintptr_t key, uintptr_t return_address)
{
    for (uint32_t index = tl_site_hash(key, return_address);; index++) {
        struct tl_call_site *site = &tl_self.sites[index & tl_self.site_mask];
        if (TL_LIKELY(site->key == key && site->return_address == return_address &&
                      atomic_load_explicit(&site->object->is_current, memory_order_relaxed)))
            return site;
        if (!site->object)
            return NULL;
    }
}

/*
 * These need the guard, and what they return is valid while it is held. NULL means that the call
 * cannot be recorded.
 */
struct tl_call_site *tl_site_of_file(struct tl_watched_object *file, enum tl_wait_kind kind);
/* For another language, the id of its frame serves as the return address. */
struct tl_call_site *tl_site_of_lock_at(const volatile void *lock, enum tl_object_kind object_kind,
                                        enum tl_wait_kind kind, uintptr_t return_address);

static inline struct tl_call_site *
tl_site_of_lock(const volatile void *lock, enum tl_object_kind object_kind, enum tl_wait_kind kind)
{
    return tl_site_of_lock_at(lock, object_kind, kind, tl_caller_address(tl_self.caller));
}

/* Writes out the thread's tallies and starts afresh. */
void tl_sites_reset(void);

/* At the edge of a pause: writes out the tallies, unless they were counted in it, and zeroes them.
 */
void tl_sites_settle_tallies(void);

/* Frees the table, and leaves the tallies to the recorder. */
void tl_sites_release(void);
