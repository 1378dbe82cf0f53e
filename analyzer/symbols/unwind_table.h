/* The search table of .eh_frame_hdr, which stripping leaves in place: where functions start. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Finds the last start at or before `address`. The table lies at `table_address`. */
bool tl_unwind_table_find(const uint8_t *table, size_t size, uint64_t table_address,
                          uint64_t address, uint64_t *start);
