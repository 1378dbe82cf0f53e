/* An ELF file that the program has mapped: where its parts lie, and how to unwind its code. */
#pragma once

#include <elfutils/libdw.h>
#include <glib.h>
#include <stdbool.h>

/* How to get from one instruction to its function's caller. */
struct tl_step_rule {
    uint64_t address;
    Dwarf_Frame *frame; /* NULL where the file has no unwind table for the address */
    uint64_t saved;     /* a bit for each DWARF register that the function has put elsewhere */
    int return_register;
    bool outermost;
    bool signal_frame; /* its caller was interrupted, and made no call */
};

struct tl_image {
    char *path;
    char *build_id;      /* in hexadecimal; may be empty */
    uint64_t start, end; /* the span of its segments, in the file's own addresses */
    GArray *segments;    /* GElf_Phdr: the executable ones */
    Elf *elf;
    void *memory; /* behind `elf`, where that is no file */
    Dwarf_CFI *cfi;
    GArray *functions;   /* uint64_t: where each with an unwind table starts, in order */
    GHashTable *rules;   /* struct tl_step_rule, as a set */
    GHashTable *exports; /* of the C library: the size of each function, by address; else NULL */
    GHashTable *entries; /* by return address: what entries.c has found out */
};

/* Reads all that it needs at once, so the file may change later. NULL unless it is ELF. */
struct tl_image *tl_image_open(const char *file, const char *path);
/* The recorder's own, which is that of every process of the same word size. */
struct tl_image *tl_image_open_vdso(size_t bytes);
void tl_image_destroy(struct tl_image *image);

/* The file's own address of a name that it exports, or 0. It reads the file again. */
uint64_t tl_image_find_export(const struct tl_image *image, const char *name);

/* What a mapping of code from that offset in the file, at `start`, adds to the file's addresses. */
bool tl_image_find_bias(const struct tl_image *image, uint64_t start, uint64_t file_offset,
                        uint64_t *bias);
/* The span of the function at an address, up to the next one. All are the file's own addresses. */
bool tl_image_find_function(const struct tl_image *image, uint64_t address, uint64_t *start,
                            uint64_t *end);
/* `address` is the file's own. The rule is valid until the next call. */
const struct tl_step_rule *tl_image_find_rule(struct tl_image *image, uint64_t address);
