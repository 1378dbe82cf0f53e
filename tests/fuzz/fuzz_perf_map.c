#include "fuzz.h"

#include "analyzer/symbols/perf_map.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct tl_perf_map *map = tl_perf_map_parse((const char *)bytes, size);
    struct tl_frame frame;

    for (uint64_t address = 1; address != 0; address <<= 4)
        tl_perf_map_describe(map, address, &frame);
    tl_perf_map_destroy(map);
    return 0;
}
