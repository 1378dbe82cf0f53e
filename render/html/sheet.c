#include "sheet.h"

#include <zlib.h>

/* Lengths are counted in classes that begin at 0, 1, 2, 5, 10… ns, up to beyond any duration. */
#define LENGTH_CLASSES 48

struct column {
    const struct tl_sheet_column *spec;
    GString *varints;
    int64_t last;
};

struct tl_sheet {
    size_t rows, column_count;
    bool counting; /* the lengths that are offered, and admitting none */
    int64_t shortest_ns;
    int64_t class_ns[LENGTH_CLASSES];
    size_t class_rows[LENGTH_CLASSES];
    struct column columns[];
};

struct tl_sheet *tl_sheet_create(const struct tl_sheet_column *columns)
{
    size_t count = 0;

    while (columns[count].name)
        count++;

    struct tl_sheet *sheet = g_malloc0(sizeof *sheet + count * sizeof(struct column));

    sheet->column_count = count;
    for (size_t i = 0; i < count; i++)
        sheet->columns[i] = (struct column){&columns[i], g_string_new(NULL)};
    return sheet;
}

static json_object *finish_column(struct column *column)
{
    g_autoptr(GString) varints = column->varints;
    uLongf size = compressBound(varints->len);
    g_autofree Bytef *deflated = g_malloc(size);
    json_object *stored = json_object_new_object();

    if (compress2(deflated, &size, (const Bytef *)varints->str, varints->len, Z_BEST_SPEED) != Z_OK)
        g_error("out of memory");

    g_autofree char *text = g_base64_encode(deflated, size);

    json_object_object_add(stored, "delta", json_object_new_boolean(column->spec->delta));
    json_object_object_add(stored, "data", json_object_new_string(text));
    return stored;
}

json_object *tl_sheet_finish(struct tl_sheet *sheet)
{
    json_object *stored = json_object_new_object(), *columns = json_object_new_object();

    for (size_t i = 0; i < sheet->column_count; i++)
        json_object_object_add(columns, sheet->columns[i].spec->name,
                               finish_column(&sheet->columns[i]));
    json_object_object_add(stored, "rows", json_object_new_uint64(sheet->rows));
    json_object_object_add(stored, "shortestNs", json_object_new_int64(sheet->shortest_ns));
    json_object_object_add(stored, "columns", columns);
    g_free(sheet);
    return stored;
}

void tl_sheet_add(struct tl_sheet *sheet, const int64_t *values, size_t count)
{
    g_assert(count == sheet->column_count);
    for (size_t i = 0; i < count; i++) {
        struct column *column = &sheet->columns[i];
        uint64_t change = (uint64_t)values[i] - (uint64_t)column->last;
        uint64_t zigzag = change >> 63 ? ~(change << 1) : change << 1;

        for (; zigzag >= 0x80; zigzag >>= 7)
            g_string_append_c(column->varints, (char)(zigzag | 0x80));
        g_string_append_c(column->varints, (char)zigzag);
        column->last = column->spec->delta ? values[i] : 0;
    }
    sheet->rows++;
}

bool tl_sheet_admits(struct tl_sheet *sheet, int64_t length_ns)
{
    if (!sheet->counting)
        return length_ns >= sheet->shortest_ns;

    size_t class = 0;

    while (class + 1 < LENGTH_CLASSES && sheet->class_ns[class + 1] <= length_ns)
        class += 1;
    sheet->class_rows[class]++;
    return false;
}

json_object *tl_sheet_of_longest(const struct tl_sheet_column *columns, size_t max_rows,
                                 tl_sheet_filler *fill, void *context)
{
    struct tl_sheet *sheet = tl_sheet_create(columns);
    size_t first = LENGTH_CLASSES - 1, kept = 0;

    for (size_t i = 1; i < LENGTH_CLASSES; i++)
        sheet->class_ns[i] = tl_round_up_ns(sheet->class_ns[i - 1] + 1);
    sheet->counting = true;
    fill(sheet, context);
    sheet->counting = false;
    while (first > 0 && kept + sheet->class_rows[first - 1] <= max_rows)
        kept += sheet->class_rows[--first];
    sheet->shortest_ns = sheet->class_ns[first];
    fill(sheet, context);
    return tl_sheet_finish(sheet);
}

int64_t tl_round_up_ns(int64_t ns)
{
    int64_t power = 1;

    while (power * 5 < ns)
        power *= 10;
    return power >= ns ? power : power * 2 >= ns ? power * 2 : power * 5;
}
