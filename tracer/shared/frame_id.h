/* The id of another language's frame. It follows from the frame alone, so all processes and the
 * recorder agree on it. */
#pragma once

#include "records.h"

#include <threadlane/recording.h>

/* FNV-1a, with the text's terminating zero. */
static inline uint64_t tl_hash_text(uint64_t hash, const char *text)
{
    do
        hash = (hash ^ (uint8_t)*text) * 0x100000001b3;
    while (*text++);
    return hash;
}

static inline uint64_t tl_frame_id(const struct tl_frame_record *frame)
{
    uint64_t hash = ((uint64_t)frame->line << 8 | frame->origin) * 0x9e3779b97f4a7c15;
    hash = tl_hash_text(hash, frame->language);
    hash = tl_hash_text(hash, frame->function);
    return tl_hash_text(hash, frame->file) | TL_FRAME_ID_BIT;
}
