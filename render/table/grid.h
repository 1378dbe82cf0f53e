/* The rows and columns of a list, for people. Lists within its rows are the caller's to show. */
#pragma once

#include "fields.h"

#include <threadlane/render/page.h>

struct tl_grid_column {
    const struct tl_field *field;
    unsigned width;  /* of its widest cell or title word */
    double total_ns; /* of a sparse duration, over the rows shown */
    bool blank;      /* in every row shown */
    bool shown;      /* else it is blank and sparse, goes beneath its row, or does not fit */
    bool dropped;    /* for lack of room */
};

struct tl_grid {
    struct tl_page *page;
    struct tl_table *table;
    size_t top;
    GArray *fields;
    struct tl_grid_column *columns; /* one for each field */
    int label;                      /* the first text column, which names a row; or -1 */
};
typedef struct tl_grid tl_grid;

/* Measures the first `top` rows, and chooses the columns and their widths. */
struct tl_grid *tl_grid_create(struct tl_page *page, struct tl_table *table, size_t top);
void tl_grid_destroy(struct tl_grid *grid);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tl_grid, tl_grid_destroy)

/* How many of `top` rows get their stacks and lists, and how many rows those lists get. */
size_t tl_grid_detail(size_t top);

/* A row, or with no `cells` the place of `left_out` rows. */
struct tl_grid_row {
    const struct tl_cell *cells;
    size_t index, left_out;
    unsigned depth; /* in a tree */
};

typedef void tl_grid_visitor(struct tl_grid *grid, const struct tl_grid_row *row);
void tl_grid_walk(struct tl_grid *grid, tl_grid_visitor *visit);

/* A cell's printable text, indented in a tree and with its bar. */
char *tl_grid_cell_text(const struct tl_grid *grid, const struct tl_grid_row *row, size_t column);

/* A title as two lines, of which the first may be empty. */
void tl_grid_split_title(const struct tl_grid_column *column, char **first, char **second);

void tl_grid_write_text(struct tl_grid *grid);
void tl_grid_write_markdown(struct tl_grid *grid);

#define TL_GRID_GAP 2
