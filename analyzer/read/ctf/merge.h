/* A decoding process: reads its share of the streams through babeltrace, and writes records in
 * order. */
#pragma once

#include "request.h"

/* One decoder's part of the work. A large trace is shared out by streams; a small one goes whole.
 */
struct tl_merge_share {
    uint32_t index, count;
    const bool *is_large; /* by trace */
};

/* `fatal` holds the struct tl_stream_place at which earlier decoders died. */
void tl_merge(const struct tl_decode_request *request, const GArray *fatal,
              struct tl_merge_share share, struct tl_merge_status *status, int output);
