#include "fields.h"

static void add_fields(GArray *fields, const struct tl_column *columns,
                       const struct tl_field *record, unsigned unwanted_flags)
{
    g_assert(record->depth < TL_MAX_RECORD_DEPTH);
    for (unsigned i = 0; columns[i].key; i++) {
        struct tl_field field = *record;

        field.column = &columns[i];
        field.flags |= columns[i].flags;
        field.path[field.depth++] = i;
        if (field.flags & unwanted_flags)
            continue;
        field.key = record->key ? g_strconcat(record->key, ".", columns[i].key, NULL)
                                : g_strdup(columns[i].key);
        if (columns[i].type == TL_RECORD) {
            add_fields(fields, columns[i].columns, &field, unwanted_flags);
            g_free(field.key);
        } else {
            g_array_append_val(fields, field);
        }
    }
}

static void clear_field(void *field)
{
    g_free(((struct tl_field *)field)->key);
}

GArray *tl_fields_create(const struct tl_column *columns, unsigned unwanted_flags)
{
    GArray *fields = g_array_new(false, false, sizeof(struct tl_field));

    g_array_set_clear_func(fields, clear_field);
    add_fields(fields, columns, &(struct tl_field){0}, unwanted_flags);
    return fields;
}

const struct tl_field *tl_fields_at(const GArray *fields, size_t index)
{
    return &g_array_index(fields, struct tl_field, index);
}

struct tl_cell tl_field_cell(const struct tl_field *field, const struct tl_cell *row)
{
    struct tl_cell cell = row[field->path[0]];

    for (unsigned i = 1; i < field->depth && cell.present; i++)
        cell = tl_table_row(cell.table, 0)[field->path[i]];
    return cell;
}

bool tl_field_is_nested(const struct tl_field *field)
{
    return field->column->type == TL_LIST || field->column->type == TL_CHILDREN;
}

int tl_children_column(const struct tl_column *columns)
{
    for (int i = 0; columns[i].key; i++)
        if (columns[i].type == TL_CHILDREN)
            return i;
    return -1;
}
