/* One CTF stream, decoded ahead into a queue of records. */
#pragma once

#include "flatten.h"
#include "request.h"

struct tl_stream {
    const struct tl_decode_request *request;
    struct tl_merge_status *status;
    struct tl_plans *plans;        /* of its trace */
    bt_message_iterator *iterator; /* NULL once all of it is decoded */
    struct tl_stream_place place;
    uint64_t fatal_batch; /* the one that killed an earlier decoder, or UINT64_MAX */

    char *name;
    uint64_t frequency; /* of its clock; 0 if it has none */
    int32_t cpu;
    int64_t time_ns, packet_end_ns;
    enum tl_stream_fault fault;

    GByteArray *queue;
    size_t head; /* the offset of the next record */
};

/* Replaces the queue with about `bytes` of further records. The last of all is a notice. */
void tl_stream_refill(struct tl_stream *stream, size_t bytes);
