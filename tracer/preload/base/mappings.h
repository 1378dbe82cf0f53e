/* What /proc/self/maps says about an address. Slow, so it is for things that are asked once. */
#pragma once

#include "modules.h"
#include "tracer/shared/records.h"

struct tl_own_mapping {
    struct tl_code_range range;
    bool is_accessible, is_shared;
    uint64_t device, inode;
    uint64_t offset; /* in the file */
    char path[TL_MAX_TEXT_BYTES];
};

/* Reads the mappings into `mapping` in turn, and returns true at the first that is wanted. */
typedef bool tl_mapping_test(const struct tl_own_mapping *mapping, void *context);
bool tl_mappings_search(tl_mapping_test *is_wanted, void *context, struct tl_own_mapping *mapping);

/* The offset is that of the address itself. */
bool tl_mappings_find(uintptr_t address, struct tl_own_mapping *mapping)
    TL_CORE_API(tl_mappings_find);
