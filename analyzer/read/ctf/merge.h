/* A decoding process: reads its share of the streams through babeltrace, and writes records in
 * order. */
#pragma once

#include "decode.h"

#define TL_WHOLE_TRACE UINT32_MAX

/* A call into babeltrace. */
struct tl_stream_place {
    uint32_t trace;
    uint32_t stream; /* TL_WHOLE_TRACE while the trace is being opened */
    uint64_t batch;
};

/* Shared with the parent, which reads it once the decoder has ended or gone silent. */
struct tl_merge_status {
    volatile struct tl_stream_place place;
    volatile uint64_t steps; /* grows for as long as the decoder gets on */
    volatile bool finished;
    volatile bool no_plugin;
    volatile bool gave_up_stream;
    volatile bool refused[]; /* by trace; no record is written if any is */
};

/* One decoder's part of the work. A large trace is shared out by streams; a small one goes whole.
 */
struct tl_merge_share {
    uint32_t index, count;
    const bool *is_large; /* by trace */
};

/* `fatal` holds the struct tl_stream_place at which earlier decoders died. */
void tl_merge(const struct tl_decode_request *request, const GArray *fatal,
              struct tl_merge_share share, struct tl_merge_status *status, int output);
