#include <threadlane/render/json.h>

#include "values.h"

#include <json.h>
#include <threadlane/render/text.h>

struct tl_json {
    FILE *out;
    json_object *string;
    GHashTable *stacks; /* struct tl_stack to its JSON, since millions of rows share a few */
    unsigned list_depth;
};

struct tl_json *tl_json_create(FILE *out)
{
    struct tl_json *json = g_new(struct tl_json, 1);

    *json = (struct tl_json){out, json_object_new_string(""),
                             g_hash_table_new_full(NULL, NULL, NULL, free), 0};
    return json;
}

void tl_json_destroy(struct tl_json *json)
{
    if (!json)
        return;
    json_object_put(json->string);
    g_hash_table_unref(json->stacks);
    g_free(json);
}

void tl_json_write_text(struct tl_json *json, const char *text)
{
    if (!text) {
        fputs("null", json->out);
    } else if (tl_text_is_plain(text, "\"\\")) {
        fputc('"', json->out);
        fputs(text, json->out);
        fputc('"', json->out);
    } else {
        g_autofree char *valid = g_utf8_make_valid(text, -1);

        json_object_set_string(json->string, valid);

        /* JSON allows more control codes than a terminal ignores. */
        g_autofree char *quoted = tl_text_escape(
            json_object_to_json_string_ext(json->string, JSON_C_TO_STRING_NOSLASHESCAPE));

        fputs(quoted, json->out);
    }
}

static const struct tl_column frame_columns[] = {
    {"function", .type = TL_TEXT},   {"file", .type = TL_TEXT},
    {"line", .type = TL_ID},         {"module", .type = TL_TEXT},
    {"offset", .type = TL_ID},       {"build_id", .type = TL_TEXT},
    {"inlined", .type = TL_BOOLEAN}, {0},
};

static char *stack_to_json(const struct tl_stack *stack)
{
    g_autoptr(tl_table) frames = tl_table_create(frame_columns);
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    g_autoptr(tl_json) json = tl_json_create(out);

    for (uint32_t i = 0; i < stack->depth; i++) {
        const struct tl_frame *frame = stack->frames[i];

        TL_TABLE_ADD(frames, tl_text(frame->function), tl_text(frame->file),
                     frame->line ? tl_integer(frame->line) : tl_absent(), tl_text(frame->module),
                     tl_integer((int64_t)frame->offset), tl_text(frame->build_id),
                     tl_integer(frame->inlined));
    }
    json->list_depth = 1;
    tl_json_write_list(json, frames);
    fclose(out);
    return text;
}

static void write_stack(struct tl_json *json, const struct tl_stack *stack)
{
    char *text = g_hash_table_lookup(json->stacks, stack);

    if (!text) {
        text = stack_to_json(stack);
        g_hash_table_insert(json->stacks, (void *)stack, text);
    }
    fputs(text, json->out);
}

static void write_texts(struct tl_json *json, const char *const *texts)
{
    fputc('[', json->out);
    for (size_t i = 0; texts[i]; i++) {
        fputs(i ? ", " : "", json->out);
        tl_json_write_text(json, texts[i]);
    }
    fputc(']', json->out);
}

static void write_cell(struct tl_json *json, enum tl_column_type type, struct tl_cell cell)
{
    if (!cell.present) {
        fputs(type == TL_CHILDREN ? "[]" : "null", json->out);
        return;
    }
    switch (type) {
    case TL_TEXT:
        tl_json_write_text(json, cell.text);
        break;
    case TL_STACK:
        write_stack(json, cell.stack);
        break;
    case TL_TEXTS:
        write_texts(json, cell.texts);
        break;
    case TL_RECORD:
        tl_json_write_record(json, cell.table);
        break;
    case TL_LIST:
    case TL_CHILDREN:
        tl_json_write_list(json, cell.table);
        break;
    default:
        fputs(tl_cell_exact(type, cell).text, json->out);
    }
}

static void write_row(struct tl_json *json, struct tl_table *table, size_t index)
{
    const struct tl_column *columns = tl_table_columns(table);
    const struct tl_cell *row = tl_table_row(table, index);
    const char *separator = "\"";

    fputc('{', json->out);
    for (size_t i = 0; columns[i].key; i++) {
        if (columns[i].flags & TL_PEOPLE_ONLY)
            continue;
        fputs(separator, json->out);
        fputs(columns[i].key, json->out);
        fputs("\": ", json->out);
        write_cell(json, columns[i].type, row[i]);
        separator = ", \"";
    }
    fputc('}', json->out);
}

void tl_json_write_record(struct tl_json *json, struct tl_table *record)
{
    write_row(json, record, 0);
}

/* An outermost list has a row on each line, which suits grep and head. */
void tl_json_write_list(struct tl_json *json, struct tl_table *list)
{
    size_t count = tl_table_row_count(list);
    bool outermost = json->list_depth++ == 0;

    fputc('[', json->out);
    for (size_t i = 0; i < count && !ferror(json->out); i++) {
        fputs(i ? "," : "", json->out);
        fputs(outermost ? "\n    " : i ? " " : "", json->out);
        write_row(json, list, i);
    }
    fputs(outermost && count ? "\n  ]" : "]", json->out);
    json->list_depth--;
}
