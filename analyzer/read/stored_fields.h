/* Decoding rows, and the code that copies their fields, from the lists in threadlane/events.h. */
#pragma once

#include "analyzer/read/ctf/record.h"

// clang-format off
/* The row of a stored event. `translate` gets its fields with one of the next two macros. */
#define TL_STORED_ROW(name, type, translate) \
    {"threadlane:" #name, type, translate, {TL_FIELDS_##name(TL_ROW_FIELD)}}

/* Copies each field of `record` to the member of its name in `destination`, or in `event`. */
#define TL_COPY_FIELDS(name, destination) \
    do { \
        __attribute__((unused)) __auto_type to = (destination); \
        unsigned field = 0; \
        TL_FIELDS_##name(TL_COPY_FIELD) \
    } while (0)

/* Declares a structure called `name` that holds them. */
#define TL_DECLARE_FIELDS(name) \
    struct { TL_MEMBERS(name) } name; /* NOLINT(bugprone-macro-parentheses) */ \
    TL_COPY_FIELDS(name, &(name))

#define TL_ROW_FIELD(type, name) TL_APPLY(TL_ROW_FIELD_AS, name, TL_TYPE_##type)
#define TL_ROW_FIELD_AS(name, stored, read, ...) TL_RAW_##read(#name),
#define TL_RAW_COMMON TL_RAW_NUMBER

#define TL_COPY_FIELD(type, name) TL_APPLY(TL_COPY_FIELD_AS, name, TL_TYPE_##type) field++;
#define TL_COPY_FIELD_AS(name, stored, read, c_type, limit) TL_COPY_##read(name, c_type, limit);
#define TL_COPY_COMMON(name, c_type, limit) event->name = (c_type)record->values[field]
#define TL_COPY_NUMBER(name, c_type, limit) to->name = (c_type)tl_below(record->values[field], limit)
#define TL_COPY_TEXT(name, ...) to->name = tl_record_text(record, field)
#define TL_COPY_LIST(name, ...) to->name.items = tl_record_list(record, field, &to->name.count)
// clang-format on

static inline uint64_t tl_below(uint64_t value, uint64_t limit)
{
    return limit == 0 || value < limit ? value : 0;
}
