/*
 * The arrays that grow with the recording. A large one lives in a nameless file, so that the kernel
 * can page it out; one that was read from an index lies in that file's mapping.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

enum tl_rows_home {
    TL_ROWS_ON_HEAP,
    TL_ROWS_IN_SCRATCH_FILE,
    TL_ROWS_BORROWED, /* they cannot change */
};

struct tl_rows {
    char *data;
    uint32_t len, room;
    uint16_t row_size;
    enum tl_rows_home home : 16;
    int64_t offset, limit; /* in the scratch file: where they are, and up to where they can grow */
    GMappedFile *lender;
};
typedef struct tl_rows tl_rows;

/* With no alignment, GCC reads a bit-field one byte at a time. */
#define TL_PACKED(alignment) __attribute__((packed, aligned(alignment)))
#define TL_ROW(rows, type, index) (((type *)(void *)(rows)->data)[index])

/* Where scratch files are made from now on. With NULL, or a full disk, all rows are on the heap. */
void tl_rows_spill_to(const char *folder);

struct tl_rows *tl_rows_create(size_t row_size);
void tl_rows_destroy(struct tl_rows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tl_rows, tl_rows_destroy)

/* New rows are undefined. */
void tl_rows_resize(struct tl_rows *rows, uint32_t len);
void tl_rows_append(struct tl_rows *rows, const void *first, uint32_t count);
void tl_rows_remove(struct tl_rows *rows, uint32_t first, uint32_t count);

/* A stable sort, which takes linear time where little is out of place. */
void tl_rows_sort(struct tl_rows *rows, GCompareFunc compare);
