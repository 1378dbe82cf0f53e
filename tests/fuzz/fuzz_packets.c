#include "fuzz.h"

#include "analyzer/read/packets.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const char *const layouts[] = {
        "", "packet.header { magic }", "packet.header { magic uuid stream_id stream_instance_id }"};

    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++) {
        size_t whole = tl_whole_packets_size(layouts[i], bytes, size);

        g_assert(whole <= size && tl_whole_packets_size(layouts[i], bytes, whole) == whole);
    }
    return 0;
}
