/* A view's first rows and chief columns, for the summary. */
#include "views.h"

#define DIGEST_ROWS 3

void tl_summarize_table(struct tl_page *page, struct tl_table *table, const char *const *keys)
{
    const struct tl_column *all = tl_table_columns(table);
    size_t count = g_strv_length((char **)keys);
    g_autofree struct tl_column *columns = g_new0(struct tl_column, count + 1);
    g_autofree struct tl_cell *cells = g_new(struct tl_cell, count);

    for (size_t i = 0; i < count; i++)
        columns[i] = all[tl_column_find(all, keys[i])];

    g_autoptr(tl_table) digest = tl_table_create(columns);

    for (size_t row = 0; row < MIN(tl_table_row_count(table), DIGEST_ROWS); row++) {
        for (size_t i = 0; i < count; i++)
            cells[i] = tl_table_row(table, row)[tl_column_find(all, keys[i])];
        tl_table_add(digest, cells, count);
    }
    tl_page_list(page, digest, DIGEST_ROWS);
}
