#include "fuzz.h"

#include "analyzer/read/traces/packets.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const struct tl_packet_layout layouts[] = {
        {0},
        {4, 40, {4, 8}, {12, 8}, {20, 8}, {28, 8}},
        {24, 32, .content_bits = {24, 4}, .packet_bits = {28, 4}},
    };
    g_autofree char *metadata = g_strndup((const char *)bytes, size);
    struct tl_packet_layout declared = tl_packet_layout_read(metadata ?: "");

    g_assert(declared.packet_bits.offset + declared.packet_bits.bytes <= declared.bytes);
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++) {
        size_t whole = tl_whole_packets_size(&layouts[i], bytes, size);

        g_assert(whole <= size && tl_whole_packets_size(&layouts[i], bytes, whole) == whole);
    }
    return 0;
}
