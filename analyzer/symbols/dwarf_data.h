/* The way from a variable to a lock inside it, from DWARF types. */
#pragma once

#include "dwarf_index.h"

/*
 * Appends such as "[3].lock" to `name`, and "[].lock" to `family`. Returns what is left of the
 * offset where the types tell no more.
 */
uint64_t tl_dwarf_append_members(Dwarf_Die *variable, uint64_t offset, GString *name,
                                 GString *family);
