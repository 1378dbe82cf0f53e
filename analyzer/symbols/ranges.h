/* Address ranges that may nest or repeat, each with a value. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct tl_range {
    uint64_t start, end;
    uint64_t value;
    uint64_t reach; /* the greatest `end` up to here, once sorted */
};

GArray *tl_ranges_create(void);
void tl_ranges_add(GArray *ranges, uint64_t start, uint64_t end, uint64_t value);
void tl_ranges_sort(GArray *ranges);

/* Of those that hold the address, the one that starts last, then with the least value; or NULL. */
const struct tl_range *tl_ranges_find(const GArray *ranges, uint64_t address);
