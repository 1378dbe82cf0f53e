#include "grid.h"

#include "lines.h"
#include "values.h"

#include <math.h>
#include <string.h>
#include <threadlane/render/text.h>

#define BAR_WIDTH 20
#define SLIGHT_SHARE 0.005
#define MAX_TREE_INDENT 24
/* Names give up room down to the first width before a column is dropped, and then the second. */
#define AMPLE_TEXT_WIDTH 30
#define MIN_TEXT_WIDTH 12

size_t tl_grid_detail(size_t top)
{
    return top == SIZE_MAX ? top : MIN(top, MAX(5, top / 8));
}

static void walk_level(struct tl_grid *grid, struct tl_table *table, unsigned depth,
                       tl_grid_visitor *visit)
{
    int children = tl_children_column(tl_table_columns(table));
    size_t count = tl_table_row_count(table);
    size_t shown = MIN(count, depth ? tl_grid_detail(grid->top) : grid->top);

    for (size_t i = 0; i < shown && !ferror(grid->page->out); i++) {
        const struct tl_cell *cells = tl_table_row(table, i);

        visit(grid, &(struct tl_grid_row){.cells = cells, .index = i, .depth = depth});
        if (children >= 0 && cells[children].present)
            walk_level(grid, cells[children].table, depth + 1, visit);
    }
    if (shown < count)
        visit(grid, &(struct tl_grid_row){.left_out = count - shown, .depth = depth});
}

void tl_grid_walk(struct tl_grid *grid, tl_grid_visitor *visit)
{
    walk_level(grid, grid->table, 0, visit);
}

/* A bar is as wide as any other, so that the figures before them line up. */
static void append_bar(GString *text, double share)
{
    static const char *const eighths[] = {" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    long rest = lround(CLAMP(share, 0, 1) * BAR_WIDTH * 8);

    g_string_append_c(text, ' ');
    for (int i = 0; i < BAR_WIDTH; i++, rest -= 8)
        g_string_append(text, eighths[CLAMP(rest, 0, 8)]);
}

char *tl_grid_cell_text(const struct tl_grid *grid, const struct tl_grid_row *row, size_t column)
{
    const struct tl_field *field = grid->columns[column].field;
    struct tl_cell cell = tl_field_cell(field, row->cells);
    g_autofree char *value = tl_cell_readable(field->column->type, cell);
    bool markdown = grid->page->markup == TL_MARKUP_MARKDOWN;
    GString *text = g_string_new(NULL);

    for (unsigned i = 0; (int)column == grid->label && i < MIN(row->depth, MAX_TREE_INDENT); i++)
        g_string_append(text, markdown ? "· " : "  ");
    g_string_append(text, value);
    if (field->flags & TL_BAR && !markdown)
        append_bar(text, cell.present ? cell.real : 0);
    return g_string_free(text, false);
}

static void measure_row(struct tl_grid *grid, const struct tl_grid_row *row)
{
    for (size_t i = 0; row->cells && i < grid->fields->len; i++) {
        struct tl_grid_column *column = &grid->columns[i];
        enum tl_column_type type = column->field->column->type;
        struct tl_cell cell = tl_field_cell(column->field, row->cells);

        if (type == TL_STACK && cell.present)
            tl_page_note_stack(grid->page, cell.stack);
        if (!column->shown)
            continue;

        g_autofree char *text = tl_grid_cell_text(grid, row, i);
        unsigned width = tl_text_width(text);

        column->width = MAX(column->width, width);
        column->blank &= tl_cell_is_blank(type, cell);
        if (type == TL_DURATION && column->field->flags & TL_SPARSE)
            column->total_ns += (double)llabs(cell.integer);
    }
}

/* Where a title breaks into the two most even lines, or NULL if it has no space. */
static const char *title_break(const char *title)
{
    const char *best = NULL, *middle = title + strlen(title) / 2;

    for (const char *at = strchr(title, ' '); at; at = strchr(at + 1, ' '))
        if (!best || labs(at - middle) < labs(best - middle))
            best = at;
    return best;
}

void tl_grid_split_title(const struct tl_grid_column *column, char **first, char **second)
{
    const char *title = column->field->column->title;
    const char *space = tl_text_width(title) > column->width ? title_break(title) : NULL;

    *first = g_strndup(title, space ? space - title : 0);
    *second = g_strdup(space ? space + 1 : title);
}

static unsigned narrowest_title(const struct tl_grid_column *column)
{
    g_autofree char *first = NULL, *second = NULL;

    tl_grid_split_title(&(struct tl_grid_column){.field = column->field}, &first, &second);
    return MAX(tl_text_width(first), tl_text_width(second));
}

static unsigned capped_width(const struct tl_grid_column *column, unsigned text_limit)
{
    bool text = column->field->column->type == TL_TEXT;
    unsigned title = narrowest_title(column);

    return MAX(title, text ? MIN(column->width, text_limit) : column->width);
}

static unsigned total_width(const struct tl_grid *grid, unsigned text_limit)
{
    unsigned total = 0;

    for (size_t i = 0; i < grid->fields->len; i++)
        if (grid->columns[i].shown)
            total += (total ? TL_GRID_GAP : 0) + capped_width(&grid->columns[i], text_limit);
    return total;
}

/* Titles take one line where all of them can. */
static void widen_for_titles(struct tl_grid *grid, unsigned spare)
{
    unsigned needed = 0;

    for (size_t i = 0; i < grid->fields->len; i++) {
        const struct tl_grid_column *column = &grid->columns[i];

        if (column->shown)
            needed +=
                MAX(tl_text_width(column->field->column->title), column->width) - column->width;
    }
    for (size_t i = 0; needed <= spare && i < grid->fields->len; i++) {
        struct tl_grid_column *column = &grid->columns[i];

        if (column->shown)
            column->width = MAX(tl_text_width(column->field->column->title), column->width);
    }
}

/* The least of the sparse durations if it is slight beside them, else the last optional column. */
static struct tl_grid_column *least_needed(struct tl_grid *grid)
{
    struct tl_grid_column *least = NULL, *optional = NULL;
    double total_ns = 0;

    for (size_t i = 0; i < grid->fields->len; i++) {
        struct tl_grid_column *column = &grid->columns[i];

        if (!column->shown)
            continue;
        total_ns += column->total_ns;
        if (column->field->flags & TL_OPTIONAL)
            optional = column;
        if (column->total_ns > 0 && (!least || column->total_ns < least->total_ns))
            least = column;
    }
    return least && least->total_ns < SLIGHT_SHARE * total_ns ? least : optional;
}

static void drop_columns(struct tl_grid *grid, unsigned room)
{
    for (struct tl_grid_column *column;
         total_width(grid, AMPLE_TEXT_WIDTH) > room && (column = least_needed(grid));) {
        column->shown = false;
        column->dropped = true;
    }
    /* A wide column's going may have left room for narrow ones that went before it. */
    for (size_t i = 0; i < grid->fields->len; i++) {
        struct tl_grid_column *column = &grid->columns[i];

        if (column->dropped && column->field->flags & TL_OPTIONAL) {
            column->shown = true;
            column->shown = total_width(grid, AMPLE_TEXT_WIDTH) <= room;
            column->dropped = !column->shown;
        }
        grid->page->too_narrow |= column->dropped;
    }
}

static void fit(struct tl_grid *grid)
{
    unsigned room = tl_page_room(grid->page);
    unsigned text_limit = grid->page->wide_tables ? UINT_MAX : room;

    if (!grid->page->wide_tables) {
        drop_columns(grid, room);
        while (text_limit > MIN_TEXT_WIDTH && total_width(grid, text_limit) > room)
            text_limit--;
    }
    for (size_t i = 0; i < grid->fields->len; i++)
        if (grid->columns[i].shown)
            grid->columns[i].width = capped_width(&grid->columns[i], text_limit);

    unsigned used = total_width(grid, text_limit);

    widen_for_titles(grid, room - MIN(used, room));
}

static bool goes_beneath(const struct tl_field *field)
{
    return field->flags & TL_PROSE || field->column->type == TL_STACK ||
           field->column->type == TL_TEXTS;
}

struct tl_grid *tl_grid_create(struct tl_page *page, struct tl_table *table, size_t top)
{
    struct tl_grid *grid = g_new(struct tl_grid, 1);
    GArray *fields = tl_fields_create(tl_table_columns(table), TL_DATA_ONLY);
    bool text = page->markup == TL_MARKUP_TEXT;

    *grid =
        (struct tl_grid){page, table, top, fields, g_new(struct tl_grid_column, fields->len), -1};
    for (size_t i = 0; i < fields->len; i++) {
        const struct tl_field *field = tl_fields_at(fields, i);
        bool shown = !tl_field_is_nested(field) && !(text && goes_beneath(field));

        grid->columns[i] = (struct tl_grid_column){.field = field, .blank = true, .shown = shown};
        if (grid->label < 0 && shown && field->column->type == TL_TEXT)
            grid->label = (int)i;
    }
    tl_grid_walk(grid, measure_row);
    for (size_t i = 0; i < fields->len; i++)
        if (grid->columns[i].blank && grid->columns[i].field->flags & TL_SPARSE)
            grid->columns[i].shown = false;
    if (text)
        fit(grid);
    return grid;
}

void tl_grid_destroy(struct tl_grid *grid)
{
    if (!grid)
        return;
    g_array_unref(grid->fields);
    g_free(grid->columns);
    g_free(grid);
}
