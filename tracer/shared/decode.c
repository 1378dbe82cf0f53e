#include "decode.h"

#include <string.h>

size_t tl_field_size(enum tl_record_field_type type, const uint8_t *bytes)
{
    switch (type) {
    case TL_RECORD_FIELD_U8:
        return sizeof(uint8_t);
    case TL_RECORD_FIELD_U64:
        return sizeof(uint64_t);
    case TL_RECORD_FIELD_TEXT:
        return strlen((const char *)bytes) + 1;
    case TL_RECORD_FIELD_ADDRESSES:
        return 1 + *bytes * sizeof(uint64_t);
    default:
        return sizeof(uint32_t);
    }
}

/* Stores the next member of a structure, and returns the offset of its end. */
static size_t put_member(void *record, size_t offset, const void *value, size_t size)
{
    size_t alignment = size < sizeof(uint64_t) ? size : sizeof(uint64_t);

    offset = (offset + alignment - 1) & -alignment;
    memcpy((char *)record + offset, value, size);
    return offset + size;
}

void *tl_record_decode(enum tl_record_type type, const uint8_t *payload, void *record)
{
    const struct tl_record_class *class = &tl_record_classes[type];

    for (size_t i = 0, offset = 0; i < class->field_count; i++) {
        enum tl_record_field_type field = class->fields[i].type;
        struct tl_record_addresses list = {(const void *)(payload + 1), *payload};
        size_t size = tl_field_size(field, payload);

        if (field == TL_RECORD_FIELD_TEXT)
            offset = put_member(record, offset, (const void *)&payload, sizeof payload);
        else if (field == TL_RECORD_FIELD_ADDRESSES)
            offset = put_member(record, offset, &list, sizeof list);
        else
            offset = put_member(record, offset, payload, size);
        payload += size;
    }
    return record;
}
