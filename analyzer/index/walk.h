/* One walk over a structure both writes and reads it, so each pointer is listed once. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include <glib.h>
#include <xxhash.h>

#include "analyzer/model/layout.h"

struct tl_walk {
    size_t offset;
    GPtrArray *numbered; /* what can be linked to; 0 is NULL */
    bool numbers_texts;  /* else a text that has no number is passed whole each time */

    FILE *stream; /* NULL when reading */
    XXH3_state_t *checksum;
    GHashTable *numbers; /* by address */
    bool met_stranger;   /* a link to something that has no number */

    GMappedFile *file;
    GStringChunk *texts; /* keeps those that are read; if NULL, they are interned for good */
};

/* A file begins with its stamp and ends with its checksum. */
void tl_walk_begin_writing(struct tl_walk *walk, const char *stamp);
/* Returns false unless the file is whole. */
bool tl_walk_end_writing(struct tl_walk *walk, uint64_t *checksum);
/* Returns false if the file is cut or damaged, or has another stamp. */
bool tl_walk_begin_reading(struct tl_walk *walk, const char *stamp, uint64_t *checksum);

void tl_walk_bytes(struct tl_walk *walk, void *bytes, size_t size);
/* Writes the number, or ignores it and returns the one that was written. */
uint32_t tl_walk_number(struct tl_walk *walk, size_t number);
/* A copy of a block of memory, when reading; else the block. */
void *tl_walk_block(struct tl_walk *walk, const void *block, size_t size);

/* Gives it a number, so that links to it can be passed from now on. */
void tl_walk_enrol(struct tl_walk *walk, const void *address);
/* `member` is the address of any pointer. Returns false if what it points at has no number. */
bool tl_walk_known(struct tl_walk *walk, const void *member);
void tl_walk_link(struct tl_walk *walk, const void *member);

/* The pointers of a structure whose bytes have been passed. */
void tl_walk_members(struct tl_walk *walk, const struct tl_data_layout *layout, void *structure);
