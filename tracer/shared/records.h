/* The events of threadlane/events.h as the tracer fills them in and encodes them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <threadlane/events.h>

/* Encoded, a record is its fields in order, in the machine's byte order and with no padding. */
enum tl_record_field_type {
    TL_RECORD_FIELD_U8,
    TL_RECORD_FIELD_I32,
    TL_RECORD_FIELD_U32,
    TL_RECORD_FIELD_U64,
    TL_RECORD_FIELD_TEXT,      /* bytes, then a zero */
    TL_RECORD_FIELD_ADDRESSES, /* a count of one byte, then that many of 64 bits */
};

struct tl_record_addresses {
    const uint64_t *items;
    uint8_t count;
};

#define TL_C_TYPE_U8 uint8_t
#define TL_C_TYPE_I32 int32_t
#define TL_C_TYPE_U32 uint32_t
#define TL_C_TYPE_U64 uint64_t
#define TL_C_TYPE_TEXT const char *
#define TL_C_TYPE_ADDRESSES struct tl_record_addresses

#define TL_RECORD_MEMBER(type, name) TL_APPLY(TL_STORED_MEMBER, name, TL_TYPE_##type)
#define TL_STORED_MEMBER(name, stored, ...) TL_C_TYPE_##stored name;
#define TL_RECORD_STRUCT(name, ...)        \
    struct tl_##name##_record {            \
        TL_FIELDS_##name(TL_RECORD_MEMBER) \
    };
TL_WRAPPER_EVENTS(TL_RECORD_STRUCT)
TL_RECORDER_EVENTS(TL_RECORD_STRUCT)

#define TL_RECORD_ENUMERATOR(name, ...) TL_RECORD_##name,
enum tl_record_type {
    TL_WRAPPER_EVENTS(TL_RECORD_ENUMERATOR)
    TL_RECORDER_EVENTS(TL_RECORD_ENUMERATOR) TL_RECORD_TYPE_COUNT
};

struct tl_record_field {
    const char *name;
    enum tl_record_field_type type;
};

struct tl_record_class {
    const char *name; /* in the trace */
    bool is_from_wrappers, is_definition;
    const struct tl_record_field *fields;
    size_t field_count;
    uint8_t *(*encode)(const void *record, uint8_t *out); /* returns the end */
};

extern const struct tl_record_class tl_record_classes[TL_RECORD_TYPE_COUNT];

/* Longer text is cut, so that a record can be encoded on a small thread stack. */
#define TL_MAX_TEXT_BYTES 768
#define TL_MAX_RECORD_BYTES 1664

/* Encodes a `struct tl_NAME_record` and returns its size. */
static inline size_t tl_record_encode(enum tl_record_type type, const void *record,
                                      uint8_t bytes[static TL_MAX_RECORD_BYTES])
{
    return tl_record_classes[type].encode(record, bytes) - bytes;
}

/* Whether these bytes are exactly one record of that type, and the wrappers may write it. */
bool tl_record_is_valid(unsigned type, const uint8_t *bytes, size_t size);
