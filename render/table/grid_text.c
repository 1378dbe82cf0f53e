#include "grid.h"

#include "lines.h"
#include "values.h"

#include <threadlane/analyzer/code.h>
#include <threadlane/render/text.h>

#define BENEATH_INDENT 4

static void append_aligned(GString *line, const struct tl_grid_column *column, const char *text,
                           bool right)
{
    g_autofree char *fitted = tl_text_shorten(text, column->width);
    int padding = (int)(column->width - MIN(column->width, tl_text_width(fitted)));

    g_string_append_printf(line, "%*s%s%*s", right ? padding : 0, "", fitted,
                           (right ? 0 : padding) + TL_GRID_GAP, "");
}

static void write_header(const struct tl_grid *grid)
{
    g_autoptr(GString) upper = g_string_new(NULL), lower = g_string_new(NULL);

    for (size_t i = 0; i < grid->fields->len; i++) {
        const struct tl_grid_column *column = &grid->columns[i];
        g_autofree char *first = NULL, *second = NULL;

        if (!column->shown)
            continue;

        bool right =
            tl_type_is_number(column->field->column->type) && !(column->field->flags & TL_BAR);

        tl_grid_split_title(column, &first, &second);
        append_aligned(upper, column, first, right);
        append_aligned(lower, column, second, right);
    }
    if (g_strchomp(upper->str)[0])
        tl_page_line(grid->page, TL_STYLE_DIM, upper->str);
    if (g_strchomp(lower->str)[0])
        tl_page_line(grid->page, TL_STYLE_DIM, lower->str);
}

/* The frames above these are the same in every thread. */
static uint32_t depth_below_start(const struct tl_stack *stack)
{
    for (uint32_t i = stack->caller_depth + 1; i < stack->depth; i++)
        if (g_str_equal(stack->frames[i]->function, "start_thread") ||
            strstr(stack->frames[i]->function, "__rust_begin_short_backtrace") ||
            g_str_has_prefix(stack->frames[i]->function, "__libc_start_"))
            return i;
    return stack->depth;
}

/* Unless everything is asked for, a stack starts at its caller, and ends after a few frames. */
static void write_stack(const struct tl_grid *grid, const struct tl_stack *stack)
{
    uint32_t first = grid->top == SIZE_MAX ? 0 : stack->caller_depth;
    uint32_t depth = grid->top == SIZE_MAX ? stack->depth : depth_below_start(stack);
    size_t count = MIN(depth - first, MAX(6, tl_grid_detail(grid->top)));

    for (size_t i = first; i < first + count; i++) {
        g_autofree char *frame = tl_frame_describe_fully(stack->frames[i]);
        g_autofree char *printable = tl_text_printable(frame);
        bool cut = i + 1 == first + count && i + 1 < depth;
        g_autofree char *line =
            g_strconcat(i == first ? "at " : "<  ", printable, cut ? " < …" : "", NULL);

        tl_page_line(grid->page, TL_STYLE_DIM, line);
        grid->page->cut_short |= cut;
    }
}

static void write_beneath(const struct tl_grid *grid, const struct tl_grid_row *row)
{
    grid->page->indent += BENEATH_INDENT;
    for (size_t i = 0; i < grid->fields->len; i++) {
        const struct tl_field *field = grid->columns[i].field;
        enum tl_column_type type = field->column->type;
        struct tl_cell cell = tl_field_cell(field, row->cells);

        if (tl_cell_is_blank(type, cell))
            continue;
        if (type == TL_STACK && row->index < tl_grid_detail(grid->top))
            write_stack(grid, cell.stack);
        else if (type == TL_TEXT && field->flags & TL_PROSE)
            tl_page_text(grid->page, "%s", cell.text);
        for (size_t j = 0; type == TL_TEXTS && cell.texts[j]; j++)
            tl_page_item(grid->page, "-", "%s", cell.texts[j]);
    }
    grid->page->indent -= BENEATH_INDENT;
}

/* The mark for rows left out of a tree stands where their names would. */
static void write_left_out(const struct tl_grid *grid, const struct tl_grid_row *row)
{
    unsigned indent = 2 * row->depth;

    for (int i = 0; row->depth && i < grid->label; i++)
        indent += grid->columns[i].shown ? grid->columns[i].width + TL_GRID_GAP : 0;

    g_autofree char *line = g_strdup_printf("%*s… and %s more", (int)indent, "",
                                            tl_figure_count((int64_t)row->left_out).text);

    tl_page_line(grid->page, TL_STYLE_DIM, line);
    grid->page->cut_short = true;
}

static void write_row(struct tl_grid *grid, const struct tl_grid_row *row)
{
    if (!row->cells) {
        write_left_out(grid, row);
        return;
    }

    g_autoptr(GString) line = g_string_new(NULL);

    for (size_t i = 0; i < grid->fields->len; i++) {
        const struct tl_grid_column *column = &grid->columns[i];

        if (column->shown) {
            g_autofree char *text = tl_grid_cell_text(grid, row, i);

            append_aligned(line, column, text, tl_type_is_number(column->field->column->type));
        }
    }
    tl_page_line(grid->page, TL_STYLE_PLAIN, g_strchomp(line->str));
    write_beneath(grid, row);
}

void tl_grid_write_text(struct tl_grid *grid)
{
    write_header(grid);
    tl_grid_walk(grid, write_row);
}
