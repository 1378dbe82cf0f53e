/* The names of an ELF file's functions, read with neither malloc nor a lock. */
#pragma once

#include <link.h>
#include <stddef.h>
#include <stdint.h>

/* Zeroed, it has no names. */
struct tl_elf_symbols {
    const char *file;
    size_t file_bytes;
    const ElfW(Sym) * table;
    const char *names;
    size_t names_bytes;
    uint32_t *by_address; /* a hash table of indexes into `table` */
    size_t capacity;
};

/* A file that cannot be read is left with no names. */
void tl_elf_symbols_open(struct tl_elf_symbols *symbols, const char *path);
void tl_elf_symbols_close(struct tl_elf_symbols *symbols);

struct tl_elf_search {
    uintptr_t address; /* the file's own */
    size_t probes;
};

/* The next name of the function that begins at that address, or NULL. */
const char *tl_elf_symbols_next(const struct tl_elf_symbols *symbols, struct tl_elf_search *search);
