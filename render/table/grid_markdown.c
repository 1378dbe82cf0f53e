#include "grid.h"

#include "lines.h"
#include "values.h"

static void write_header(const struct tl_grid *grid)
{
    g_autoptr(GString) titles = g_string_new("|"), rule = g_string_new("|");

    for (size_t i = 0; i < grid->fields->len; i++) {
        const struct tl_column *column = grid->columns[i].field->column;

        if (!grid->columns[i].shown)
            continue;

        g_autofree char *title = tl_markdown_escape(column->title);

        g_string_append_printf(titles, " %s |", title);
        g_string_append(rule, tl_type_is_number(column->type) ? " ---: |" : " --- |");
    }
    tl_page_line(grid->page, TL_STYLE_PLAIN, titles->str);
    tl_page_line(grid->page, TL_STYLE_PLAIN, rule->str);
}

static void write_row(struct tl_grid *grid, const struct tl_grid_row *row)
{
    g_autoptr(GString) line = g_string_new("|");

    if (!row->cells) {
        g_string_append_printf(line, " … and %s more |",
                               tl_figure_count((int64_t)row->left_out).text);
        grid->page->cut_short = true;
    }
    for (size_t i = 0; row->cells && i < grid->fields->len; i++) {
        if (!grid->columns[i].shown)
            continue;

        g_autofree char *text = tl_grid_cell_text(grid, row, i);
        g_autofree char *escaped = tl_markdown_escape(text);
        bool number = tl_type_is_number(grid->columns[i].field->column->type);

        g_string_append_printf(line, " %s |", number && text[0] != '<' ? text : escaped);
    }
    tl_page_line(grid->page, TL_STYLE_PLAIN, line->str);
}

void tl_grid_write_markdown(struct tl_grid *grid)
{
    tl_page_gap(grid->page);
    write_header(grid);
    tl_grid_walk(grid, write_row);
}
