/*
 * A CTF event, flattened: the fields that its table row names, in the row's order. Records are
 * all that the rest of the reader sees of babeltrace.
 */
#pragma once

#include <stddef.h>

#include <threadlane/analyzer/event.h>

#define TL_MAX_FIELDS 12
#define TL_MAX_DECODED_TEXT 8192
#define TL_MAX_LIST_LENGTH 1024

/* As the name of a text field, this stands for the name of the event. */
#define TL_EVENT_NAME_FIELD "$name"
/* And this for all of its payload, as text. */
#define TL_ALL_FIELDS "$fields"

enum tl_field_type {
    TL_FIELD_NUMBER,
    TL_FIELD_TEXT, /* a string, or an array of bytes in hexadecimal */
    TL_FIELD_LIST, /* of numbers */
};

struct tl_decoded_field {
    const char *name; /* in the payload, or else in a context */
    enum tl_field_type type;
    uint16_t offset, size; /* its place in struct tl_event; the size is 0 if it has none */
};

#define TL_PLACE_OF(member) offsetof(struct tl_event, member), sizeof((struct tl_event){0}.member)

/* clang-format off */
#define TL_NUMBER(name, member) {name, TL_FIELD_NUMBER, TL_PLACE_OF(member)}
#define TL_TEXT(name, member) {name, TL_FIELD_TEXT, TL_PLACE_OF(member)}
/* These three are left for the row's own function, which asks for them by position. */
#define TL_RAW_NUMBER(name) {name, TL_FIELD_NUMBER, 0, 0}
#define TL_RAW_TEXT(name) {name, TL_FIELD_TEXT, 0, 0}
#define TL_RAW_LIST(name) {name, TL_FIELD_LIST, 0, 0}
/* clang-format on */

struct tl_reader;
struct tl_record;

/* How one event name is understood. A table of rows ends with one that has no name. */
struct tl_decoding_row {
    const char *name; /* a glob; the first row that matches counts */
    enum tl_event_type type;
    /* Gets the event with the row's fields filled in. Where NULL, that is delivered as it is. */
    void (*translate)(struct tl_reader *reader, const struct tl_record *record,
                      struct tl_event *event);
    struct tl_decoded_field fields[TL_MAX_FIELDS];
};

/* Records about the traces themselves. Their numbers follow those of any table's rows. */
enum tl_notice {
    TL_NOTICE_STREAM = 0xff00, /* before any event: host, domain, kernel release, clock id */
    TL_NOTICE_DISCARDED,       /* begin_ns, end_ns, count (0 where unknown) */
    TL_NOTICE_STREAM_END,      /* file name, end of the last packet, enum tl_stream_fault */
};

enum tl_stream_fault {
    TL_STREAM_SOUND,
    TL_STREAM_DISORDERED, /* time went backwards, and was held still instead */
    TL_STREAM_UNDECODABLE,
};

struct tl_record {
    uint32_t size;    /* in bytes, a multiple of 8, with the texts and lists behind the values */
    uint16_t row;     /* an index in the table, or an enum tl_notice */
    uint16_t present; /* a bit for each field that the event has; the others read as 0 or "" */
    int64_t time_ns;
    uint32_t trace : 20;  /* an index among the traces being read */
    uint32_t stream : 12; /* of that trace, or its last value; it only settles ties */
    int32_t cpu;
    uint64_t values[]; /* a number, or an offset in the record with a list's length above it */
};

static inline bool tl_record_has(const struct tl_record *record, unsigned field)
{
    return record->present >> field & 1;
}

static inline const char *tl_record_text(const struct tl_record *record, unsigned field)
{
    return tl_record_has(record, field) ? (const char *)record + record->values[field] : "";
}

static inline const uint64_t *tl_record_list(const struct tl_record *record, unsigned field,
                                             uint32_t *length)
{
    *length = record->values[field] >> 32;
    return (const uint64_t *)record + (uint32_t)record->values[field] / sizeof(uint64_t);
}
