/* Reads back records that are known to be well formed. */
#pragma once

#include "records.h"

/* The number of bytes that the field at `bytes` takes. */
size_t tl_field_size(enum tl_record_field_type type, const uint8_t *bytes);

/* Fills in a `struct tl_NAME_record`. Its texts and lists point into `payload`, unaligned. */
void *tl_record_decode(enum tl_record_type type, const uint8_t *payload, void *record);

#define TL_DECODE(name, payload)                                               \
    (*(struct tl_##name##_record *)tl_record_decode(TL_RECORD_##name, payload, \
                                                    &(struct tl_##name##_record){0}))
