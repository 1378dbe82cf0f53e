/* Comparisons for sorting. */
#pragma once

#include <stdint.h>

static inline int tl_ascending(int64_t first, int64_t second)
{
    return (first > second) - (first < second);
}

static inline int tl_descending(int64_t first, int64_t second)
{
    return tl_ascending(second, first);
}

/* For an array of int64_t. */
static inline int tl_compare_times(const void *first, const void *second)
{
    return tl_ascending(*(const int64_t *)first, *(const int64_t *)second);
}
