/* A thread's requests in its slot: the one in progress, and the answered ones not yet written. */
#pragma once

#include "records.h"

#include <stdatomic.h>
#include <threadlane/recording.h>

#define TL_BATCHED_TRIPS 16

/* The fields of a `round_trips` event. The newest round trip stands apart, since it may yet grow.
 */
struct tl_trip_batch {
    uint64_t begin_ns, end_ns; /* 0 before the first one */
    uint64_t base_ns;
    uint32_t listener;
    uint8_t flags, earlier_count;
    uint64_t earlier[TL_BATCHED_TRIPS];
};

struct tl_slot_requests {
    /* Since when the thread has had work from a connection, without answering or asking for more.
     */
    _Atomic uint64_t open_since_ns;
    uint32_t open_listener;
    _Atomic uint32_t version;    /* odd while `batch` changes */
    _Atomic uint64_t longest_ns; /* of the requests and spans that ended; the recorder resets it */
    uint64_t stated_end_ns;      /* the recorder's: of the last batch that it wrote */
    struct tl_trip_batch batch;
};

static inline struct tl_round_trips_record tl_trip_batch_record(const struct tl_trip_batch *batch,
                                                                int32_t tid)
{
    uint8_t count = batch->earlier_count <= TL_BATCHED_TRIPS ? batch->earlier_count : 0;

    return (struct tl_round_trips_record){.tid = tid,
                                          .listener = batch->listener,
                                          .begin_ns = batch->begin_ns,
                                          .end_ns = batch->end_ns,
                                          .flags = batch->flags,
                                          .base_ns = batch->base_ns,
                                          .earlier = {batch->earlier, count}};
}

static inline void tl_slot_requests_note_length(struct tl_slot_requests *requests, uint64_t ns)
{
    if (ns > atomic_load_explicit(&requests->longest_ns, memory_order_relaxed))
        atomic_store_explicit(&requests->longest_ns, ns, memory_order_relaxed);
}
