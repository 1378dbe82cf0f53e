#include <threadlane/render/csv.h>

#include "fields.h"
#include "values.h"

#include <string.h>

struct sheet {
    FILE *out;
    GArray *fields;
    int children;          /* the column that makes it a tree, or -1 */
    GArray *parent_fields; /* those that name a nested list's parent; may be empty */
    GHashTable *stacks;    /* struct tl_stack to its text, since millions of rows share a few */
    const struct tl_cell *parent;
};

static void write_text(FILE *out, const char *text)
{
    char first = text[strspn(text, " ")];
    bool formula = first && strchr("=+-@", first);

    /* Some locales' spreadsheets split at semicolons. */
    if (!formula && !strpbrk(text, ",;\"")) {
        fputs(text, out);
        return;
    }
    fputs(formula ? "\"'" : "\"", out);
    for (const char *at = text; *at; at++) {
        if (*at == '"')
            fputc('"', out);
        fputc(*at, out);
    }
    fputc('"', out);
}

static void write_stack(const struct sheet *sheet, struct tl_cell cell)
{
    char *text = g_hash_table_lookup(sheet->stacks, cell.stack);

    if (!text) {
        text = tl_cell_readable(TL_STACK, cell);
        g_hash_table_insert(sheet->stacks, (void *)cell.stack, text);
    }
    write_text(sheet->out, text);
}

static void write_cell(const struct sheet *sheet, const struct tl_field *field,
                       const struct tl_cell *row)
{
    enum tl_column_type type = field->column->type;
    struct tl_cell cell = tl_field_cell(field, row);

    if (!cell.present)
        return;
    if (tl_type_is_number(type) || type == TL_BOOLEAN) {
        fputs(tl_cell_exact(type, cell).text, sheet->out);
    } else if (type == TL_STACK) {
        write_stack(sheet, cell);
    } else {
        g_autofree char *text = tl_cell_readable(type, cell);

        write_text(sheet->out, text);
    }
}

static void write_header(const struct sheet *sheet)
{
    for (size_t i = 0; i < sheet->parent_fields->len; i++)
        fprintf(sheet->out, "parent.%s,", tl_fields_at(sheet->parent_fields, i)->key);
    if (sheet->children >= 0)
        fputs("depth,", sheet->out);
    for (size_t i = 0; i < sheet->fields->len; i++)
        fprintf(sheet->out, i ? ",%s" : "%s", tl_fields_at(sheet->fields, i)->key);
    fputc('\n', sheet->out);
}

static void write_rows(const struct sheet *sheet, struct tl_table *table, unsigned depth)
{
    for (size_t index = 0; index < tl_table_row_count(table) && !ferror(sheet->out); index++) {
        const struct tl_cell *row = tl_table_row(table, index);

        for (size_t i = 0; i < sheet->parent_fields->len; i++) {
            write_cell(sheet, tl_fields_at(sheet->parent_fields, i), sheet->parent);
            fputc(',', sheet->out);
        }
        if (sheet->children >= 0)
            fprintf(sheet->out, "%u,", depth);
        for (size_t i = 0; i < sheet->fields->len; i++) {
            if (i > 0)
                fputc(',', sheet->out);
            write_cell(sheet, tl_fields_at(sheet->fields, i), row);
        }
        fputc('\n', sheet->out);
        if (sheet->children >= 0 && row[sheet->children].present)
            write_rows(sheet, row[sheet->children].table, depth + 1);
    }
}

static GArray *fields_where(const struct tl_column *columns,
                            bool (*wanted)(const struct tl_field *))
{
    GArray *fields = tl_fields_create(columns, TL_PEOPLE_ONLY);

    for (size_t i = fields->len; i-- > 0;)
        if (!wanted(tl_fields_at(fields, i)))
            g_array_remove_index(fields, i);
    return fields;
}

static bool is_flat(const struct tl_field *field)
{
    return !tl_field_is_nested(field);
}

static bool names_row(const struct tl_field *field)
{
    return field->column->compare == TL_NAMES_ROW || g_str_equal(field->key, "id");
}

void tl_csv_write(FILE *out, struct tl_table *table)
{
    const struct tl_column *columns = tl_table_columns(table);
    g_autoptr(GArray) fields = fields_where(columns, is_flat);
    g_autoptr(GArray) none = g_array_new(false, false, sizeof(struct tl_field));
    g_autoptr(GHashTable) stacks = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    const struct sheet sheet = {out, fields, tl_children_column(columns), none, stacks};

    write_header(&sheet);
    write_rows(&sheet, table, 0);
}

void tl_csv_write_nested(FILE *out, struct tl_table *table, unsigned column)
{
    const struct tl_column *columns = tl_table_columns(table)[column].columns;
    g_autoptr(GArray) fields = fields_where(columns, is_flat);
    g_autoptr(GArray) parent_fields = fields_where(tl_table_columns(table), names_row);
    g_autoptr(GHashTable) stacks = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct sheet sheet = {out, fields, tl_children_column(columns), parent_fields, stacks};

    write_header(&sheet);
    for (size_t i = 0; i < tl_table_row_count(table); i++) {
        sheet.parent = tl_table_row(table, i);
        if (sheet.parent[column].present)
            write_rows(&sheet, sheet.parent[column].table, 0);
    }
}
