#include "thread.h"

/* No epoch has this number, so a new thread has to catch up. */
__thread struct tl_own_thread tl_self = {.epoch = UINT32_MAX};

/* A bit for each slot, so that a process need not touch the pages of all the others. */
static _Atomic uint64_t own_slots[TL_MAX_LIVE_THREADS / 64];

void tl_thread_flip_ownership(const struct tl_thread_slot *slot)
{
    size_t index = slot - tl_process.shared->threads;
    own_slots[index / 64] ^= (uint64_t)1 << index % 64;
}

void tl_thread_forget_slots(void)
{
    for (size_t i = 0; i < TL_MAX_LIVE_THREADS / 64; i++)
        if (own_slots[i] != 0)
            own_slots[i] = 0;
}

struct tl_thread_slot *tl_thread_next_slot(const struct tl_thread_slot *after)
{
    struct tl_thread_slot *slots = tl_process.shared->threads;
    for (size_t index = after ? after - slots + 1 : 0; index < TL_MAX_LIVE_THREADS; index++) {
        uint64_t rest = own_slots[index / 64] >> index % 64;
        if (rest & 1)
            return &slots[index];
        if (rest == 0)
            index |= 63;
    }
    return NULL;
}
