/* An encoded record that is kept in order to be written again. */
#pragma once

#include "tracer/record/ctf/ctf.h"

#include <string.h>

struct tl_stored_record {
    uint16_t type, size;
    uint8_t payload[];
};

/* Free it with g_free(). */
static inline struct tl_stored_record *tl_stored_record_create(enum tl_record_type type,
                                                               const uint8_t *payload, size_t size)
{
    struct tl_stored_record *record = g_malloc(sizeof *record + size);

    record->type = type;
    record->size = size;
    memcpy(record->payload, payload, size);
    return record;
}
