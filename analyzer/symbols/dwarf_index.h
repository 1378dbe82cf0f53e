/*
 * Finds DWARF entries by address. libdw's own search needs .debug_aranges, which clang omits, and
 * walks a whole unit for each address; here a unit is walked once, when it is first needed.
 */
#pragma once

#include <elfutils/libdw.h>
#include <glib.h>
#include <stdint.h>

/* Damaged files can nest without end. */
#define TL_MAX_DWARF_DEPTH 128

struct tl_dwarf_index;

/* NULL where the file has no DWARF. The file must outlive the index. */
struct tl_dwarf_index *tl_dwarf_index_create(Elf *elf);
void tl_dwarf_index_destroy(struct tl_dwarf_index *index);

/* The unit that has the line table for an address, or NULL; and its function, or NULL. */
Dwarf_Die *tl_dwarf_find_code(struct tl_dwarf_index *index, uint64_t address, Dwarf_Die **function);

/* The variable that starts at an address, or NULL. */
Dwarf_Die *tl_dwarf_find_variable(struct tl_dwarf_index *index, uint64_t address);
