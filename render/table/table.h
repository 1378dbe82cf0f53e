/* A table's storage, for the files that build and reorder it. */
#pragma once

#include <threadlane/render/table.h>

struct tl_table {
    const struct tl_column *columns;
    size_t column_count;
    GArray *cells;    /* row after row */
    GPtrArray *owned; /* what cells point to; NULL until the first */
    struct tl_row_source source;
};

/* Turns a lazy table into an ordinary one. */
void tl_table_make_all_rows(struct tl_table *table);
