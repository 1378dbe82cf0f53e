#include "unwind_table.h"

#include <dwarf.h>
#include <string.h>

struct header {
    uint8_t version, frames_encoding, count_encoding, entry_encoding;
    int32_t frames;
    uint32_t count;
};

struct entry {
    int32_t start, description;
};

bool tl_unwind_table_find(const uint8_t *table, size_t size, uint64_t table_address,
                          uint64_t address, uint64_t *start)
{
    struct header header;
    struct entry entry;

    if (size < sizeof(header))
        return false;
    memcpy(&header, table, sizeof(header));
    /* All linkers write these encodings, and the C library's unwinder searches no others. */
    if (header.version != 1 || (header.frames_encoding & 0x07) != DW_EH_PE_udata4 ||
        header.count_encoding != DW_EH_PE_udata4 ||
        header.entry_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4) ||
        header.count > (size - sizeof(header)) / sizeof(entry))
        return false;

    size_t low = 0, high = header.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        memcpy(&entry, table + sizeof(header) + middle * sizeof(entry), sizeof(entry));
        if (table_address + entry.start <= address) {
            *start = table_address + entry.start;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low > 0;
}
