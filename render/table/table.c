#include "table.h"

#include <math.h>
#include <string.h>

struct tl_cell tl_absent(void)
{
    return (struct tl_cell){0};
}

struct tl_cell tl_integer(int64_t integer)
{
    return integer == TL_UNMEASURED ? tl_absent() : (struct tl_cell){true, .integer = integer};
}

struct tl_cell tl_real(double real)
{
    return isfinite(real) ? (struct tl_cell){true, .real = real} : tl_absent();
}

struct tl_cell tl_text(const char *text)
{
    return (struct tl_cell){text != NULL, .text = text};
}

struct tl_cell tl_texts(const char *const *texts)
{
    return (struct tl_cell){texts != NULL, .texts = texts};
}

struct tl_cell tl_frames(const struct tl_stack *stack)
{
    return (struct tl_cell){stack != NULL, .stack = stack};
}

struct tl_cell tl_nested(struct tl_table *table)
{
    return (struct tl_cell){table != NULL, .table = table};
}

struct tl_cell tl_share(int64_t part, int64_t whole)
{
    if (part == TL_UNMEASURED || whole == TL_UNMEASURED || whole == 0)
        return tl_absent();
    return tl_real((double)part / (double)whole);
}

struct tl_table *tl_table_create(const struct tl_column *columns)
{
    struct tl_table *table = g_new0(struct tl_table, 1);

    table->columns = columns;
    while (columns[table->column_count].key)
        table->column_count++;
    table->cells = g_array_new(false, false, sizeof(struct tl_cell));
    return table;
}

/* The table in a cell, counted row after row; or NULL. */
static struct tl_table *table_in(const struct tl_table *table, size_t cell)
{
    enum tl_column_type type = table->columns[cell % table->column_count].type;

    return type == TL_RECORD || type == TL_LIST || type == TL_CHILDREN
               ? g_array_index(table->cells, struct tl_cell, cell).table
               : NULL;
}

static void clear_rows(struct tl_table *table)
{
    for (size_t i = 0; i < table->cells->len; i++)
        tl_table_destroy(table_in(table, i));
    g_array_set_size(table->cells, 0);
    g_clear_pointer(&table->owned, g_ptr_array_unref);
}

void tl_table_destroy(struct tl_table *table)
{
    if (!table)
        return;
    clear_rows(table);
    g_array_unref(table->cells);
    if (table->source.destroy)
        table->source.destroy(table->source.context);
    g_free(table);
}

struct tl_table *tl_table_create_lazy(const struct tl_column *columns, struct tl_row_source source)
{
    struct tl_table *table = tl_table_create(columns);

    table->source = source;
    return table;
}

void tl_table_add(struct tl_table *table, const struct tl_cell *cells, size_t count)
{
    g_assert(count == table->column_count);
    g_array_append_vals(table->cells, cells, count);
}

static void *own(struct tl_table *table, void *memory)
{
    if (!table->owned)
        table->owned = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(table->owned, memory);
    return memory;
}

struct tl_cell tl_table_printf(struct tl_table *table, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    return tl_text(own(table, text));
}

struct tl_cell tl_table_texts(struct tl_table *table, const GPtrArray *texts)
{
    const char **terminated = g_new0(const char *, texts->len + 1);

    for (size_t i = 0; i < texts->len; i++)
        terminated[i] = texts->pdata[i];
    return tl_texts(own(table, terminated));
}

const struct tl_column *tl_table_columns(const struct tl_table *table)
{
    return table->columns;
}

size_t tl_table_row_count(const struct tl_table *table)
{
    return table->source.add_row ? table->source.count : table->cells->len / table->column_count;
}

const struct tl_cell *tl_table_row(struct tl_table *table, size_t index)
{
    g_assert(index < tl_table_row_count(table));
    if (!table->source.add_row)
        return &g_array_index(table->cells, struct tl_cell, index * table->column_count);
    clear_rows(table);
    table->source.add_row(table, index, table->source.context);
    return &g_array_index(table->cells, struct tl_cell, 0);
}

void tl_table_make_all_rows(struct tl_table *table)
{
    clear_rows(table);
    for (size_t i = 0; i < table->source.count; i++)
        table->source.add_row(table, i, table->source.context);
    table->source.add_row = NULL;
}

void tl_table_trim(struct tl_table *table, double min_share, bool keeps_rows)
{
    if (!table || table->source.add_row || min_share <= 0)
        return;

    int share = keeps_rows ? -1 : tl_column_find(table->columns, "share");
    struct tl_cell *cells = (struct tl_cell *)table->cells->data;
    size_t kept = 0;

    for (size_t row = 0; row < table->cells->len; row += table->column_count) {
        bool small =
            share >= 0 && cells[row + share].present && cells[row + share].real < min_share;

        for (size_t i = row; i < row + table->column_count; i++) {
            if (small) {
                tl_table_destroy(table_in(table, i));
            } else {
                tl_table_trim(table_in(table, i), min_share, false);
                cells[kept++] = cells[i];
            }
        }
    }
    g_array_set_size(table->cells, kept);
}

int tl_column_find(const struct tl_column *columns, const char *key)
{
    for (int i = 0; columns[i].key; i++)
        if (g_str_equal(columns[i].key, key))
            return i;
    return -1;
}
