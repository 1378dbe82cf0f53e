/* What /proc/self/maps says about an address. Slow, so it is for things that are asked once. */
#pragma once

#include "tracer/shared/records.h"

struct tl_mapping {
    bool is_shared;
    uint64_t device, inode;
    uint64_t offset; /* of the address itself, in the file */
    char path[TL_MAX_TEXT_BYTES];
};

bool tl_mappings_find(uintptr_t address, struct tl_mapping *mapping);
