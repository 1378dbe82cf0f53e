#include "module.h"

#include "binary.h"
#include "perf_map.h"

#define PERF_MAP_PREFIX "/tmp/perf-"
/* A program that outlives its recording goes on writing its map until the names are stored. */
#define STORING_NS (INT64_C(60) * 1000000000)

static const char *keep(struct tl_symbols *symbols, const char *text)
{
    return text ? g_string_chunk_insert_const(symbols->texts, text) : NULL;
}

static bool is_system_library(const char *path, const char *name)
{
    return strstr(name, ".so") &&
           (g_str_has_prefix(path, "/lib") || g_str_has_prefix(path, "/usr/lib") ||
            strstr(name, "vdso") || strstr(path, "/site-packages/") ||
            strstr(path, "/dist-packages/"));
}

struct tl_symbol_module *tl_module_intern(struct tl_symbols *symbols, const char *path,
                                          const char *build_id)
{
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    g_autofree char *key = g_strconcat(build_id, " ", *build_id ? name : path, NULL);
    struct tl_symbol_module *module = g_hash_table_lookup(symbols->by_key, key);

    if (module)
        return module;
    module = g_new0(struct tl_symbol_module, 1);
    module->path = keep(symbols, path);
    /* A perf map has the pid in its name, which would differ between runs. */
    module->name =
        keep(symbols, g_str_has_prefix(path, PERF_MAP_PREFIX) && g_str_has_suffix(name, ".map")
                          ? TL_GENERATED_MODULE
                      : *name ? name
                              : "[unknown]");
    module->build_id = *build_id ? keep(symbols, build_id) : NULL;
    module->system = is_system_library(path, name);
    module->runtime = strstr(path, "/lib-dynload/") != NULL; /* CPython's own extension modules */
    module->code = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    module->data = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    g_ptr_array_add(symbols->modules, module);
    g_hash_table_insert(symbols->by_key, g_steal_pointer(&key), module);
    return module;
}

void tl_module_destroy(struct tl_symbol_module *module)
{
    tl_binary_close(module->binary);
    tl_perf_map_destroy(module->perf_map);
    g_hash_table_unref(module->code);
    g_hash_table_unref(module->data);
    g_free(module);
}

struct tl_code *tl_module_put_code(struct tl_symbols *symbols, struct tl_symbol_module *module,
                                   uint64_t offset, const struct tl_frame *frames, uint32_t depth)
{
    struct tl_code *code = g_malloc(sizeof(*code) + depth * sizeof(*frames));

    *code = (struct tl_code){.offset = offset, .depth = depth};
    for (uint32_t i = 0; i < depth; i++)
        code->frames[i] = (struct tl_frame){.function = keep(symbols, frames[i].function),
                                            .file = keep(symbols, frames[i].file),
                                            .line = frames[i].line,
                                            .module = module->name,
                                            .build_id = module->build_id,
                                            .offset = offset,
                                            .named = frames[i].named,
                                            .inlined = i + 1 < depth,
                                            .system = module->system,
                                            .runtime = module->runtime,
                                            .idling = frames[0].idling};
    g_hash_table_add(module->code, code);
    return code;
}

struct tl_datum *tl_module_put_datum(struct tl_symbols *symbols, struct tl_symbol_module *module,
                                     uint64_t offset, struct tl_variable variable)
{
    struct tl_datum *datum = g_new0(struct tl_datum, 1);

    datum->offset = offset;
    datum->variable =
        (struct tl_variable){keep(symbols, variable.name), keep(symbols, variable.family)};
    g_hash_table_add(module->data, datum);
    return datum;
}

static struct tl_binary *find_binary(struct tl_symbols *symbols, struct tl_symbol_module *module)
{
    if (!module->searched)
        module->binary = tl_binary_open(symbols->finder, module->path, module->build_id);
    module->searched = true;
    return module->binary;
}

static int quality(const struct tl_frame *frame)
{
    return frame->named + 2 * (frame->line != 0);
}

const struct tl_code *tl_module_code(struct tl_symbols *symbols, struct tl_symbol_module *module,
                                     uint64_t offset)
{
    struct tl_code *code = g_hash_table_lookup(module->code, &offset);

    if (code &&
        (code->checked || !symbols->options.improve || !module->build_id || code->frames[0].line))
        return code;

    /* Such as "[vdso]": it has no file, and counts as one function. */
    if (module->path[0] == '[')
        return tl_module_put_code(symbols, module, offset,
                                  &(struct tl_frame){.function = module->name, .named = true}, 1);

    struct tl_binary *binary = find_binary(symbols, module);
    struct tl_frame frames[TL_MAX_INLINE_DEPTH] = {0};
    uint32_t depth = binary ? tl_binary_describe(binary, offset, frames, G_N_ELEMENTS(frames)) : 1;
    g_autofree char *stand_in = g_strdup_printf(
        "%s+0x%" G_GINT64_MODIFIER "x", module->name,
        binary && !frames[depth - 1].named ? tl_binary_function_start(binary, offset) : offset);

    for (uint32_t i = 0; i < depth; i++)
        if (!frames[i].named)
            frames[i].function = stand_in;
    if (!code || quality(frames) > quality(code->frames)) {
        code = tl_module_put_code(symbols, module, offset, frames, depth);
        code->guessed = !binary;
        code->tail_call = binary && !module->system ? tl_binary_find_tail_call(binary, offset) : 0;
    }
    code->checked = true;
    return code;
}

const struct tl_code *tl_module_generated_code(struct tl_symbols *symbols, int32_t pid,
                                               uint64_t address)
{
    const struct tl_symbol_options *options = &symbols->options;
    g_autofree char *path = g_strdup_printf(PERF_MAP_PREFIX "%d.map", pid);
    struct tl_symbol_module *module = tl_module_intern(symbols, path, "");
    const struct tl_code *code = g_hash_table_lookup(module->code, &address);
    struct tl_frame frame;

    if (code || !options->improve)
        return code;
    if (!module->searched)
        module->perf_map = tl_perf_map_open(path, pid, options->launched_at_ns,
                                            options->recorded_at_ns + STORING_NS);
    module->searched = true;
    return module->perf_map && tl_perf_map_describe(module->perf_map, address, &frame)
               ? tl_module_put_code(symbols, module, address, &frame, 1)
               : NULL;
}

struct tl_variable tl_module_variable(struct tl_symbols *symbols, struct tl_symbol_module *module,
                                      uint64_t offset)
{
    struct tl_datum *datum = g_hash_table_lookup(module->data, &offset);

    if (datum && (datum->checked || !symbols->options.improve || !module->build_id))
        return datum->variable;

    struct tl_binary *binary = find_binary(symbols, module);
    g_autoptr(GString) name = g_string_new("");
    g_autoptr(GString) family = g_string_new("");
    enum tl_naming naming =
        binary ? tl_binary_name_datum(binary, offset, name, family) : TL_NAMING_NONE;

    if (naming == TL_NAMING_TYPES ||
        (naming == TL_NAMING_SYMBOL && !(datum && datum->variable.name)))
        datum = tl_module_put_datum(symbols, module, offset,
                                    (struct tl_variable){name->str, family->str});
    else if (!datum)
        datum = tl_module_put_datum(symbols, module, offset, (struct tl_variable){0});
    datum->checked = true;
    return datum->variable;
}
