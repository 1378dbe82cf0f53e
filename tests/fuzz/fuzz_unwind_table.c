#include "fuzz.h"

#include "analyzer/symbols/unwind_table.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const uint64_t address = 0x1234;
    uint64_t start;

    g_assert(!tl_unwind_table_find(bytes, size, 0x2000, address, &start) || start <= address);
    return 0;
}
