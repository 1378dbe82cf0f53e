/* Tables as data. The script lays them out, so that it can sort them and refill them. */
#include "document.h"

#include "render/table/fields.h"

#include <math.h>

/* Of a list within a row, and of a node's children. */
#define MAX_INNER_ROWS 200

static const char *const type_names[] = {
    [TL_TEXT] = "text",         [TL_ID] = "id",           [TL_COUNT] = "count",
    [TL_DURATION] = "duration", [TL_INSTANT] = "instant", [TL_BYTES] = "bytes",
    [TL_SHARE] = "share",       [TL_NUMBER] = "number",   [TL_BOOLEAN] = "boolean",
    [TL_STACK] = "stack",       [TL_TEXTS] = "text",      [TL_LIST] = "list",
    [TL_CHILDREN] = "children",
};

static const struct {
    enum tl_column_flag flag;
    const char *name;
} flag_names[] = {
    {TL_DATA_ONLY, "hidden"}, {TL_SPARSE, "sparse"}, {TL_BAR, "bar"}, {TL_PROSE, "prose"}};

/* Of what is for programs only, the page needs the figures and names that link rows, not lists. */
static GArray *fields_of(const struct tl_column *columns)
{
    GArray *fields = tl_fields_create(columns, 0);

    for (guint i = fields->len; i-- > 0;) {
        const struct tl_field *field = tl_fields_at(fields, i);

        if (field->flags & TL_DATA_ONLY &&
            (tl_field_is_nested(field) || field->column->type == TL_STACK))
            g_array_remove_index(fields, i);
    }
    return fields;
}

static json_object *describe_columns(const struct tl_column *columns)
{
    g_autoptr(GArray) fields = fields_of(columns);
    json_object *list = json_object_new_array();

    for (size_t i = 0; i < fields->len; i++) {
        const struct tl_field *field = tl_fields_at(fields, i);
        const struct tl_column *column = field->column;
        json_object *described = json_object_new_object();

        json_object_object_add(described, "key", tl_shown_text(field->key));
        json_object_object_add(described, "title", tl_shown_text(column->title));
        json_object_object_add(described, "type", tl_shown_text(type_names[column->type]));
        for (size_t f = 0; f < G_N_ELEMENTS(flag_names); f++)
            if (field->flags & flag_names[f].flag)
                json_object_object_add(described, flag_names[f].name, json_object_new_boolean(1));
        if (column->type == TL_LIST)
            json_object_object_add(described, "columns", describe_columns(column->columns));
        json_object_array_add(list, described);
    }
    return list;
}

/* How much of a table goes into the page. */
struct limits {
    size_t rows, inner_rows;
    double share; /* a row of a tree must have more; NAN until that is worked out */
};

static void gather_shares(struct tl_table *tree, int children, int share, GArray *shares)
{
    for (size_t i = 0; tree && i < tl_table_row_count(tree); i++) {
        const struct tl_cell *row = tl_table_row(tree, i);

        g_array_append_val(shares, row[share].real);
        gather_shares(row[children].table, children, share, shares);
    }
}

static int largest_first(const void *a, const void *b)
{
    return TL_COMPARE(*(const double *)b, *(const double *)a);
}

/* A tree has a few rows for each distinct stack. This share leaves the largest of them. */
static double cutting_share(struct tl_table *tree, int children, int share)
{
    g_autoptr(GArray) shares = g_array_new(false, false, sizeof(double));

    gather_shares(tree, children, share, shares);
    g_array_sort(shares, largest_first);
    return shares->len > TL_HTML_MAX_ROWS ? g_array_index(shares, double, TL_HTML_MAX_ROWS) : -1;
}

static json_object *describe_rows(struct tl_html *html, struct tl_table *table,
                                  struct limits limits);

static json_object *describe_cell(struct tl_html *html, enum tl_column_type type,
                                  struct tl_cell cell, struct limits limits)
{
    if (!cell.present)
        return NULL;
    switch (type) {
    case TL_TEXT:
        return tl_shown_text(cell.text);
    case TL_TEXTS: {
        g_autofree char *joined = g_strjoinv("; ", (char **)cell.texts);

        return tl_shown_text(joined);
    }
    case TL_SHARE:
    case TL_NUMBER:
        return json_object_new_double(cell.real);
    case TL_STACK:
        return cell.stack->depth ? json_object_new_int64(tl_pool_place(&html->stacks, cell.stack))
                                 : NULL;
    case TL_LIST:
    case TL_CHILDREN:
        return describe_rows(html, cell.table,
                             (struct limits){limits.inner_rows, MAX_INNER_ROWS,
                                             type == TL_LIST ? NAN : limits.share});
    default:
        return json_object_new_int64(cell.integer);
    }
}

static json_object *describe_rows(struct tl_html *html, struct tl_table *table,
                                  struct limits limits)
{
    g_autoptr(GArray) fields = fields_of(tl_table_columns(table));
    json_object *described = json_object_new_object(), *rows = json_object_new_array();
    size_t count = tl_table_row_count(table);
    int children = tl_children_column(tl_table_columns(table));
    int share = tl_column_find(tl_table_columns(table), "share");
    bool tree = children >= 0 && share >= 0;

    if (tree && isnan(limits.share))
        limits.share = cutting_share(table, children, share);
    for (size_t r = 0; r < MIN(count, limits.rows); r++) {
        const struct tl_cell *row = tl_table_row(table, r);

        if (tree && row[share].real <= limits.share)
            continue;

        json_object *cells = json_object_new_array_ext((int)fields->len);

        for (size_t i = 0; i < fields->len; i++) {
            const struct tl_field *field = tl_fields_at(fields, i);

            json_object_array_add(
                cells, describe_cell(html, field->column->type, tl_field_cell(field, row), limits));
        }
        json_object_array_add(rows, cells);
    }
    json_object_object_add(described, "count", json_object_new_uint64(count));
    json_object_object_add(described, "rows", rows);
    return described;
}

json_object *tl_html_describe_table(struct tl_html *html, struct tl_table *table, bool record,
                                    size_t max_rows)
{
    json_object *described = describe_rows(
        html, table, (struct limits){max_rows, record ? TL_HTML_MAX_ROWS : MAX_INNER_ROWS, NAN});

    json_object_object_add(described, "columns", describe_columns(tl_table_columns(table)));
    json_object_object_add(described, "record", json_object_new_boolean(record));
    return described;
}
