#include "fields.h"
#include "table.h"
#include "values.h"

#include <string.h>

static int compare_rows(const void *left, const void *right, void *by)
{
    const struct tl_field *field = by;
    struct tl_cell a = tl_field_cell(field, left), b = tl_field_cell(field, right);

    if (!a.present || !b.present)
        return b.present - a.present;
    switch (field->column->type) {
    case TL_TEXT:
        return strcmp(a.text, b.text);
    case TL_ID:
    case TL_INSTANT:
        return TL_COMPARE(a.integer, b.integer);
    case TL_SHARE:
    case TL_NUMBER:
        return TL_COMPARE(b.real, a.real);
    default:
        return TL_COMPARE(b.integer, a.integer);
    }
}

bool tl_table_sort(struct tl_table *table, const char *key, GError **error)
{
    if (table->source.sort)
        return table->source.sort(key, table->source.context, error);
    if (table->source.add_row)
        tl_table_make_all_rows(table);

    g_autoptr(GArray) fields = tl_fields_create(table->columns, TL_PEOPLE_ONLY);
    g_autoptr(GString) keys = g_string_new(NULL);

    for (size_t i = 0; i < fields->len; i++) {
        const struct tl_field *field = tl_fields_at(fields, i);

        if (field->column->type != TL_TEXT && !tl_type_is_number(field->column->type))
            continue;
        if (g_str_equal(field->key, key)) {
            g_qsort_with_data(table->cells->data, (int)tl_table_row_count(table),
                              table->column_count * sizeof(struct tl_cell), compare_rows,
                              (void *)field);
            return true;
        }
        g_string_append_printf(keys, keys->len ? ", %s" : "; choose from %s", field->key);
    }
    g_set_error(error, TL_ERROR, TL_ERROR_USAGE, "cannot sort by '%s'%s", key, keys->str);
    return false;
}
