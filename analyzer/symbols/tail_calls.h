/*
 * A function that ends in a call may jump there, and is then missing from the stack. DWARF lists
 * each call with its callee, and marks such jumps.
 */
#pragma once

#include "dwarf_index.h"

/*
 * For an address in a call instruction: one in the jump that ends the function which it calls.
 * Returns 0 if that function is unknown, or has no such jump, or has several.
 */
uint64_t tl_dwarf_find_tail_call(struct tl_dwarf_index *index, uint64_t address);
