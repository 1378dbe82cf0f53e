#include "records.h"

#include <string.h>

static uint8_t *encode_text(uint8_t *out, const char *text, size_t max_length)
{
    out = mempcpy(out, text, strnlen(text, max_length));
    *out = 0;
    return out + 1;
}

static uint8_t *encode_addresses(uint8_t *out, struct tl_record_addresses addresses)
{
    *out = addresses.count;
    return mempcpy(out + 1, addresses.items, addresses.count * sizeof(uint64_t));
}

#define ENCODE_COMMON ENCODE_NUMBER
#define ENCODE_NUMBER(member) mempcpy(out, &(member), sizeof(member))
#define ENCODE_TEXT(member) encode_text(out, member, max_text_length)
#define ENCODE_LIST(member) encode_addresses(out, member)
#define ENCODE_AS(name, stored, read, ...) out = ENCODE_##read(record->name);
#define ENCODE_FIELD(type, name) TL_APPLY(ENCODE_AS, name, TL_TYPE_##type)
#define DESCRIBE_AS(name, stored, ...) {#name, TL_RECORD_FIELD_##stored},
#define DESCRIBE_FIELD(type, name) TL_APPLY(DESCRIBE_AS, name, TL_TYPE_##type)

#define DEFINE_FIELDS(name, text_limit)                                                       \
    static const struct tl_record_field name##_fields[] = {TL_FIELDS_##name(DESCRIBE_FIELD)}; \
    static uint8_t *encode_##name(const void *data, uint8_t *out)                             \
    {                                                                                         \
        enum {                                                                                \
            max_text_length = (text_limit)                                                    \
        };                                                                                    \
        const struct tl_##name##_record *record = data;                                       \
        TL_FIELDS_##name(ENCODE_FIELD) return out;                                            \
    }
#define WRAPPER_FIELDS(name, ...) DEFINE_FIELDS(name, TL_MAX_TEXT_BYTES - 1)
#define RECORDER_FIELDS(name, ...) DEFINE_FIELDS(name, TL_MAX_TEXT_BYTES)
TL_WRAPPER_EVENTS(WRAPPER_FIELDS)
TL_RECORDER_EVENTS(RECORDER_FIELDS)

#define CLASS(name, ...) \
    {__VA_ARGS__, name##_fields, sizeof name##_fields / sizeof *name##_fields, encode_##name},
#define WRAPPER_CLASS(name, is_definition) CLASS(name, "threadlane:" #name, true, is_definition)
#define RECORDER_CLASS(name, stored_name) CLASS(name, stored_name, false, false)
const struct tl_record_class tl_record_classes[] = {TL_WRAPPER_EVENTS(WRAPPER_CLASS)
                                                        TL_RECORDER_EVENTS(RECORDER_CLASS)};

bool tl_record_is_valid(unsigned type, const uint8_t *bytes, size_t size)
{
    static const uint8_t number_bytes[] = {[TL_RECORD_FIELD_U8] = 1,
                                           [TL_RECORD_FIELD_I32] = 4,
                                           [TL_RECORD_FIELD_U32] = 4,
                                           [TL_RECORD_FIELD_U64] = 8};
    if (type >= TL_RECORD_TYPE_COUNT || !tl_record_classes[type].is_from_wrappers)
        return false;
    const struct tl_record_class *class = &tl_record_classes[type];
    size_t offset = 0;
    for (size_t i = 0; i < class->field_count; i++) {
        if (offset >= size)
            return false;
        enum tl_record_field_type field = class->fields[i].type;
        if (field == TL_RECORD_FIELD_TEXT)
            offset += strnlen((const char *)bytes + offset, size - offset) + 1;
        else if (field == TL_RECORD_FIELD_ADDRESSES)
            offset += 1 + bytes[offset] * sizeof(uint64_t);
        else
            offset += number_bytes[field];
    }
    return offset == size;
}
