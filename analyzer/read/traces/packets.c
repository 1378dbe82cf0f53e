#include "packets.h"

#define STREAM_MAGIC 0xc1fc1fc1
#define METADATA_MAGIC 0x75d11d57

/* Magic, uuid, checksum, content size, packet size, three schemes and the version. */
enum {
    METADATA_CONTENT_BITS_AT = 24,
    METADATA_PACKET_BITS_AT = 28,
    METADATA_HEADER_BYTES = 37,
};

static uint64_t load(const uint8_t *bytes, size_t width, bool big_endian)
{
    uint64_t value = 0;

    for (size_t i = 0; i < width; i++)
        value = value << 8 | bytes[big_endian ? i : width - 1 - i];
    return value;
}

static bool has_magic(const uint8_t *bytes, size_t size, uint32_t magic, bool *big_endian)
{
    *big_endian = size >= 4 && load(bytes, 4, true) == magic;
    return size >= 4 && load(bytes, 4, *big_endian) == magic;
}

/* Returns whether the packets fill the file exactly. A cut one gives the text that it has. */
static bool unpack_metadata(const uint8_t *bytes, size_t size, GString *text)
{
    bool big_endian;

    while (size >= METADATA_HEADER_BYTES && has_magic(bytes, size, METADATA_MAGIC, &big_endian)) {
        size_t content = load(bytes + METADATA_CONTENT_BITS_AT, 4, big_endian) / 8;
        size_t packet = load(bytes + METADATA_PACKET_BITS_AT, 4, big_endian) / 8;

        if (content < METADATA_HEADER_BYTES || packet < content)
            return false;
        g_string_append_len(text, (const char *)bytes + METADATA_HEADER_BYTES,
                            MIN(content, size) - METADATA_HEADER_BYTES);
        if (packet > size)
            return false;
        bytes += packet;
        size -= packet;
    }
    return size == 0;
}

bool tl_metadata_packets_are_whole(const uint8_t *bytes, size_t size)
{
    g_autoptr(GString) text = g_string_new("");
    bool big_endian;

    return !has_magic(bytes, size, METADATA_MAGIC, &big_endian) ||
           unpack_metadata(bytes, size, text);
}

/* The last character of the comment or string that starts at `at`; NULL if that is unfinished. */
static const char *skip_opaque(const char *at)
{
    if (at[0] == '/' && at[1] == '*') {
        const char *end = strstr(at + 2, "*/");

        return end ? end + 1 : NULL;
    }
    if (at[0] != '"')
        return at;
    for (at++; *at && *at != '"'; at++)
        if (at[0] == '\\' && at[1])
            at++;
    return *at ? at : NULL;
}

static size_t whole_declarations_size(const char *text)
{
    size_t whole = 0;
    long depth = 0;

    for (const char *at = text; *at && (at = skip_opaque(at)); at++) {
        depth += (*at == '{') - (*at == '}');
        if (*at == ';' && depth == 0)
            whole = at + 1 - text;
    }
    return whole;
}

GString *tl_whole_metadata(const uint8_t *bytes, size_t size, bool *cut)
{
    GString *text = g_string_new("");
    bool big_endian;

    *cut = false;
    if (has_magic(bytes, size, METADATA_MAGIC, &big_endian))
        *cut = !unpack_metadata(bytes, size, text);
    else if (size > 0)
        g_string_append_len(text, (const char *)bytes, size);

    size_t whole = whole_declarations_size(text->str);

    *cut |= whole + strspn(text->str + whole, " \t\r\n") < text->len;
    g_string_truncate(text, whole);
    /* Plain metadata must open with this comment, which metadata in packets may lack. */
    if (!g_str_has_prefix(text->str, "/* CTF 1.8"))
        g_string_prepend(text, "/* CTF 1.8 */\n");
    return text;
}

/* An absent field reads as 0. */
static uint64_t load_field(const uint8_t *packet, struct tl_packet_field field, bool big_endian)
{
    return load(packet + field.offset, field.bytes, big_endian);
}

size_t tl_whole_packets_size(const struct tl_packet_layout *layout, const uint8_t *bytes,
                             size_t size)
{
    size_t whole = 0;
    bool big_endian;

    if (!layout->packet_bits.bytes || !has_magic(bytes, size, STREAM_MAGIC, &big_endian))
        return 0;
    while (size - whole >= layout->bytes &&
           memcmp(bytes + whole, bytes, layout->header_bytes) == 0) {
        const uint8_t *packet = bytes + whole;
        uint64_t content_bits = load_field(packet, layout->content_bits, big_endian);
        uint64_t packet_bits = load_field(packet, layout->packet_bits, big_endian);

        if (load_field(packet, layout->begin, big_endian) > INT64_MAX ||
            load_field(packet, layout->end, big_endian) > INT64_MAX ||
            content_bits / 8 < layout->bytes || content_bits > packet_bits ||
            packet_bits % 8 != 0 || packet_bits / 8 > size - whole)
            break;
        whole += packet_bits / 8;
    }
    return whole;
}
