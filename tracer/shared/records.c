#include "records.h"

#include <string.h>

#define DESCRIBE_FIELD(type, name) {#name, TL_RECORD_FIELD_##type},
#define DESCRIBE_FIELDS(name, is_definition) \
    static const struct tl_record_field name##_fields[] = {TL_FIELDS_##name(DESCRIBE_FIELD)};
TL_RECORDS(DESCRIBE_FIELDS)

#define DESCRIBE_CLASS(name, is_definition) \
    {#name, is_definition, name##_fields, sizeof name##_fields / sizeof *name##_fields},
const struct tl_record_class tl_record_classes[] = {TL_RECORDS(DESCRIBE_CLASS)};

/* How a field lies in its structure. A number has the same size once encoded. */
#define MEMBER_SHAPE(type) \
    [TL_RECORD_FIELD_##type] = {sizeof(TL_C_TYPE_##type), _Alignof(TL_C_TYPE_##type)}
static const struct {
    size_t size, alignment;
} member_shapes[] = {
    MEMBER_SHAPE(U8),  MEMBER_SHAPE(I32),  MEMBER_SHAPE(U32),
    MEMBER_SHAPE(U64), MEMBER_SHAPE(TEXT), MEMBER_SHAPE(ADDRESSES),
};

static uint8_t *encode_field(enum tl_record_field_type type, const void *member, uint8_t *out)
{
    if (type == TL_RECORD_FIELD_TEXT) {
        const char *text = *(const char *const *)member;
        out = mempcpy(out, text, strnlen(text, TL_MAX_TEXT_BYTES - 1));
        *out = 0;
        return out + 1;
    }
    if (type == TL_RECORD_FIELD_ADDRESSES) {
        const struct tl_record_addresses *addresses = member;
        *out = addresses->count;
        return mempcpy(out + 1, addresses->items, addresses->count * sizeof(uint64_t));
    }
    return mempcpy(out, member, member_shapes[type].size);
}

size_t tl_record_encode(enum tl_record_type type, const void *record,
                        uint8_t bytes[static TL_MAX_RECORD_BYTES])
{
    const struct tl_record_class *class = &tl_record_classes[type];
    uint8_t *out = bytes;
    size_t offset = 0;
    for (size_t i = 0; i < class->field_count; i++) {
        enum tl_record_field_type field = class->fields[i].type;
        offset += -offset & (member_shapes[field].alignment - 1);
        out = encode_field(field, (const char *)record + offset, out);
        offset += member_shapes[field].size;
    }
    return out - bytes;
}

bool tl_record_is_valid(unsigned type, const uint8_t *bytes, size_t size)
{
    if (type >= TL_RECORD_TYPE_COUNT)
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
            offset += member_shapes[field].size;
    }
    return offset == size;
}
