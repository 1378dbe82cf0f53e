/* symbols.json, as docs/recording-format.md describes it. */
#include "analyzer/common/json_fields.h"
#include "module.h"
#include "symbols.h"

static void load_code(struct tl_symbols *symbols, struct tl_symbol_module *module,
                      json_object *entry)
{
    json_object *list = tl_json_member(entry, "frames", json_type_array);
    struct tl_frame frames[TL_MAX_INLINE_DEPTH];
    uint32_t depth = MIN(tl_json_length(list), G_N_ELEMENTS(frames));

    for (uint32_t i = 0; i < depth; i++) {
        json_object *frame = json_object_array_get_idx(list, i);

        frames[i] = (struct tl_frame){
            .function = tl_json_text(frame, "function", NULL),
            .file = tl_json_text(frame, "file", NULL),
            .line = tl_json_integer(frame, "line", 0),
            .named = json_object_get_boolean(json_object_object_get(frame, "named")),
            .idling = tl_json_integer(entry, "idling", TL_IDLING_NONE),
        };
        if (!frames[i].function)
            return;
    }
    if (depth > 0)
        tl_module_put_code(symbols, module, tl_json_integer(entry, "offset", -1), frames, depth)
            ->tail_call = tl_json_integer(entry, "tail_call", 0);
}

static void load_module(struct tl_symbols *symbols, json_object *entry)
{
    struct tl_symbol_module *module = tl_module_intern(symbols, tl_json_text(entry, "path", ""),
                                                       tl_json_text(entry, "build_id", ""));
    json_object *code = tl_json_member(entry, "code", json_type_array);
    json_object *data = tl_json_member(entry, "data", json_type_array);

    for (size_t i = 0; i < tl_json_length(code); i++)
        load_code(symbols, module, json_object_array_get_idx(code, i));
    for (size_t i = 0; i < tl_json_length(data); i++) {
        json_object *datum = json_object_array_get_idx(data, i);

        tl_module_put_datum(symbols, module, tl_json_integer(datum, "offset", -1),
                            (struct tl_variable){tl_json_text(datum, "name", NULL),
                                                 tl_json_text(datum, "family", NULL)});
    }
}

bool tl_symbols_load(struct tl_symbols *symbols, const char *text, size_t size, GError **error)
{
    g_autoptr(json_object) root = tl_json_parse(text, size, error);
    json_object *modules = tl_json_member(root, "modules", json_type_array);

    if (root && !modules)
        g_set_error(error, TL_ERROR, TL_ERROR_FAILED, "it lists no modules");
    for (size_t i = 0; i < tl_json_length(modules); i++)
        load_module(symbols, json_object_array_get_idx(modules, i));
    return modules != NULL;
}

static void add_text(json_object *object, const char *key, const char *text)
{
    if (text)
        json_object_object_add(object, key, json_object_new_string(text));
}

static json_object *add_entry(json_object *list, uint64_t offset)
{
    json_object *entry = json_object_new_object();

    json_object_object_add(entry, "offset", json_object_new_int64(offset));
    json_object_array_add(list, entry);
    return entry;
}

static json_object *add_list(json_object *object, const char *key)
{
    json_object *list = json_object_new_array();

    json_object_object_add(object, key, list);
    return list;
}

static void save_code(void *element, void *list)
{
    const struct tl_code *code = element;

    if (code->guessed)
        return;

    json_object *entry = add_entry(list, code->offset), *frames = add_list(entry, "frames");

    if (code->tail_call)
        json_object_object_add(entry, "tail_call", json_object_new_int64((int64_t)code->tail_call));
    if (code->frames[0].idling)
        json_object_object_add(entry, "idling", json_object_new_int(code->frames[0].idling));

    for (uint32_t i = 0; i < code->depth; i++) {
        json_object *frame = json_object_new_object();

        add_text(frame, "function", code->frames[i].function);
        json_object_object_add(frame, "named", json_object_new_boolean(code->frames[i].named));
        add_text(frame, "file", code->frames[i].file);
        if (code->frames[i].line)
            json_object_object_add(frame, "line", json_object_new_int64(code->frames[i].line));
        json_object_array_add(frames, frame);
    }
}

static void save_datum(void *element, void *list)
{
    const struct tl_datum *datum = element;

    if (!datum->variable.name)
        return;

    json_object *entry = add_entry(list, datum->offset);

    add_text(entry, "name", datum->variable.name);
    add_text(entry, "family", datum->variable.family);
}

static int compare_offsets(const void *a, const void *b)
{
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;

    return (first > second) - (first < second);
}

static void save_in_order(GHashTable *entries, GFunc save, json_object *list)
{
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(entries), compare_offsets);

    g_list_foreach(sorted, save, list);
}

bool tl_symbols_save(const struct tl_symbols *symbols, const char *path, GError **error)
{
    g_autoptr(json_object) root = json_object_new_object();
    json_object *modules = add_list(root, "modules");

    for (guint i = 0; i < symbols->modules->len; i++) {
        const struct tl_symbol_module *module = symbols->modules->pdata[i];

        if (g_hash_table_size(module->code) + g_hash_table_size(module->data) == 0)
            continue;

        json_object *entry = json_object_new_object();

        add_text(entry, "path", module->path);
        add_text(entry, "build_id", module->build_id);
        save_in_order(module->code, save_code, add_list(entry, "code"));
        save_in_order(module->data, save_datum, add_list(entry, "data"));
        json_object_array_add(modules, entry);
    }
    return g_file_set_contents_full(
        path, json_object_to_json_string_ext(root, JSON_C_TO_STRING_NOSLASHESCAPE), -1,
        G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0666, error);
}
