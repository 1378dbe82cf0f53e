/* Tables within tables on a page: the outer one first, and then each inner one under a heading. */
#include "grid.h"
#include "lines.h"
#include "values.h"

#define NESTED_INDENT 2

/* The field's list, if it has one that is worth showing. */
static struct tl_table *list_in(const struct tl_field *field, const struct tl_cell *row)
{
    struct tl_cell cell = tl_field_cell(field, row);
    size_t least_rows = field->flags & TL_SPARSE ? 2 : 1;

    if (field->column->type != TL_LIST || !cell.present)
        return NULL;
    return tl_table_row_count(cell.table) >= least_rows ? cell.table : NULL;
}

static bool has_lists(const GArray *fields, const struct tl_cell *row)
{
    for (size_t i = 0; i < fields->len; i++)
        if (list_in(tl_fields_at(fields, i), row))
            return true;
    return false;
}

static void write_lists(struct tl_page *page, const GArray *fields, const struct tl_cell *row,
                        size_t top)
{
    page->indent += NESTED_INDENT;
    for (size_t i = 0; i < fields->len; i++) {
        const struct tl_field *field = tl_fields_at(fields, i);
        struct tl_table *list = list_in(field, row);

        if (!list)
            continue;
        tl_page_heading(page, "%s", field->column->title);
        tl_page_list(page, list, top);
    }
    page->indent -= NESTED_INDENT;
}

/* A row's cells in the columns that did not fit, or NULL if all did. */
static char *describe_dropped(const struct tl_grid *grid, const struct tl_cell *row)
{
    GString *text = g_string_new(NULL);

    for (size_t i = 0; i < grid->fields->len; i++) {
        const struct tl_field *field = grid->columns[i].field;

        if (!grid->columns[i].dropped)
            continue;

        g_autofree char *value = tl_cell_readable(field->column->type, tl_field_cell(field, row));

        g_string_append_printf(text, "%s%s: %s", text->len ? "; " : "", field->column->title,
                               value);
    }
    return g_string_free(text, text->len == 0);
}

static void write_details(const struct tl_grid *grid, size_t index)
{
    const struct tl_cell *row = tl_table_row(grid->table, index);

    if (!has_lists(grid->fields, row))
        return;

    g_autofree char *dropped = describe_dropped(grid, row);
    g_autofree char *owner =
        grid->label < 0 ? g_strdup_printf("Row %zu", index + 1)
                        : tl_grid_cell_text(grid, &(struct tl_grid_row){.cells = row}, grid->label);

    tl_page_heading(grid->page, "%s", owner);
    if (dropped)
        tl_page_text(grid->page, "%s", dropped);
    write_lists(grid->page, grid->fields, row, tl_grid_detail(grid->top));
}

void tl_page_list(struct tl_page *page, struct tl_table *list, size_t top)
{
    size_t count = tl_table_row_count(list);

    if (count == 0) {
        tl_page_text(page, "None.");
        return;
    }

    g_autoptr(tl_grid) grid = tl_grid_create(page, list, top);

    if (page->markup == TL_MARKUP_MARKDOWN)
        tl_grid_write_markdown(grid);
    else
        tl_grid_write_text(grid);
    for (size_t i = 0; i < MIN(count, tl_grid_detail(top)); i++)
        write_details(grid, i);
}

static const struct tl_column figure_columns[] = {
    {"title", "", TL_TEXT},
    {"value", "", TL_TEXT},
    {"prose", "", TL_TEXT, TL_PROSE | TL_SPARSE},
    {"texts", "", TL_TEXTS, TL_SPARSE},
    {0},
};

void tl_page_record(struct tl_page *page, struct tl_table *record, size_t top)
{
    g_autoptr(GArray) fields = tl_fields_create(tl_table_columns(record), TL_DATA_ONLY);
    g_autoptr(tl_table) figures = tl_table_create(figure_columns);
    const struct tl_cell *row = tl_table_row(record, 0);

    for (size_t i = 0; i < fields->len; i++) {
        const struct tl_field *field = tl_fields_at(fields, i);
        enum tl_column_type type = field->column->type;
        struct tl_cell cell = tl_field_cell(field, row);

        if (tl_field_is_nested(field) || (field->flags & TL_SPARSE && tl_cell_is_blank(type, cell)))
            continue;

        g_autofree char *text = tl_cell_readable(type, cell);
        struct tl_cell value = tl_table_printf(figures, "%s", cell.present ? text : "not measured");
        bool prose = field->flags & TL_PROSE, texts = type == TL_TEXTS;

        TL_TABLE_ADD(figures, tl_text(field->column->title), prose || texts ? tl_absent() : value,
                     prose && !texts ? value : tl_absent(), texts ? cell : tl_absent());
    }
    if (tl_table_row_count(figures) > 0)
        tl_page_list(page, figures, SIZE_MAX);
    write_lists(page, fields, row, top);
}
