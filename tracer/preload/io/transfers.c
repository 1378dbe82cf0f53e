#include "transfers.h"

#include "files.h"
#include "tracer/preload/base/pause.h"
#include "tracer/preload/output/emit.h"
#include "tracer/preload/tracking/stacks.h"

#define CAPACITY 8192
/* A transfer lies within this many places of its hash, so removal needs no tombstone. */
#define WINDOW 64
#define KEY_IN_TRANSIT 1

static _Atomic uint64_t keys[CAPACITY];
static struct tl_transfer_record transfers[CAPACITY];

/* Returns the place, which now belongs to the caller, or -1. */
static int claim(uint64_t key, uint64_t expected)
{
    for (unsigned i = 0; i < WINDOW; i++) {
        unsigned place = (tl_hash_mix(0, key) + i) % CAPACITY;
        uint64_t found = expected;
        if (keys[place] == expected &&
            atomic_compare_exchange_strong(&keys[place], &found, KEY_IN_TRANSIT))
            return (int)place;
    }
    return -1;
}

void tl_transfer_begin(struct tl_caller caller, uint64_t key, enum tl_transfer_interface interface,
                       enum tl_wait_kind kind, int fd)
{
    if (!tl_enter(caller))
        return;
    int place = claim(key, 0);
    if (place < 0) {
        tl_process_count_shortfall(TL_SHORT_OF_TRANSFERS);
    } else {
        transfers[place] = (struct tl_transfer_record){.tid = tl_self.tid,
                                                       .kind = kind,
                                                       .interface = interface,
                                                       .object = tl_object_id(tl_file_find(fd)),
                                                       .stack = tl_stack_capture()};
        transfers[place].begin_ns = tl_now_ns();
        keys[place] = key;
    }
    tl_leave();
}

void tl_transfer_end(struct tl_caller caller, uint64_t key, int64_t bytes)
{
    if (!tl_enter(caller))
        return;
    int place = claim(key, key);
    if (place >= 0) {
        struct tl_transfer_record transfer = transfers[place];
        keys[place] = 0;
        transfer.end_ns = tl_now_ns();
        transfer.bytes = bytes > 0 ? bytes : 0;
        /* A transfer from before the fork belongs to the parent. */
        if (transfer.begin_ns >= tl_process.begin_ns && !tl_is_paused_since(transfer.begin_ns))
            tl_emit(TL_RECORD_transfer, &transfer);
    }
    tl_leave();
}

void tl_transfer_cancel(uint64_t key)
{
    int place = claim(key, key);
    if (place >= 0)
        keys[place] = 0;
}
