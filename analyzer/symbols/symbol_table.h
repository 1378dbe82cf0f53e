/* The functions and variables of an ELF symbol table. An address outside all of them has no name.
 */
#pragma once

#include <gelf.h>
#include <glib.h>
#include <stdint.h>

struct tl_symbol_table;

/* Takes the fullest table of the two files, either of which may be NULL. They must outlive it. */
struct tl_symbol_table *tl_symbol_table_create(Elf *binary, Elf *debug);
void tl_symbol_table_destroy(struct tl_symbol_table *table);

/* The linker's name, or NULL. A function with no stated size holds only its first byte. */
const char *tl_symbol_table_function(const struct tl_symbol_table *table, uint64_t address);

/* The readable name, or NULL. Where variables share one, it also says which: "queue.c:lock". */
char *tl_symbol_table_variable(struct tl_symbol_table *table, uint64_t address, uint64_t *start);
