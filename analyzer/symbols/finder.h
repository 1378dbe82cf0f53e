/* Finds the files of a module: the binary that ran, and its separate debug information. */
#pragma once

#include <libelf.h>

#include "types.h"

struct tl_elf {
    Elf *elf; /* NULL where there is no file */
    int fd;   /* -1 once it is no longer needed */
};

void tl_elf_close(struct tl_elf *file);
Elf_Scn *tl_elf_section(Elf *elf, const char *name);

struct tl_finder;
struct tl_finder *tl_finder_create(const struct tl_symbol_options *options);
void tl_finder_destroy(struct tl_finder *finder);

/* `build_id` may be NULL. `debug` stays empty where the binary has its own DWARF. */
void tl_finder_find(struct tl_finder *finder, const char *path, const char *build_id,
                    struct tl_elf *binary, struct tl_elf *debug);
/* As `download` in struct tl_module_coverage. */
int tl_finder_download_outcome(const struct tl_finder *finder, const char *build_id);
