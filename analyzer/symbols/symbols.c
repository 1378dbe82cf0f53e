#include "symbols.h"

#include "finder.h"
#include "module.h"

struct mapped {
    uint64_t start, end, bias;
    struct tl_symbol_module *module;
};

struct tl_symbols *tl_symbols_create(const struct tl_symbol_options *options)
{
    struct tl_symbols *symbols = g_new0(struct tl_symbols, 1);

    symbols->options = *options;
    symbols->finder = tl_finder_create(&symbols->options);
    symbols->texts = g_string_chunk_new(4096);
    symbols->modules = g_ptr_array_new_with_free_func((GDestroyNotify)tl_module_destroy);
    symbols->by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    symbols->processes = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    symbols->frames = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return symbols;
}

void tl_symbols_destroy(struct tl_symbols *symbols)
{
    if (!symbols)
        return;
    g_hash_table_unref(symbols->processes);
    g_hash_table_unref(symbols->frames);
    g_hash_table_unref(symbols->by_key);
    g_ptr_array_unref(symbols->modules);
    g_string_chunk_free(symbols->texts);
    tl_finder_destroy(symbols->finder);
    g_free(symbols);
}

static GArray *find_process(const struct tl_symbols *symbols, int32_t pid)
{
    return g_hash_table_lookup(symbols->processes, GINT_TO_POINTER(pid));
}

void tl_symbols_forget_process(struct tl_symbols *symbols, int32_t pid)
{
    g_hash_table_remove(symbols->processes, GINT_TO_POINTER(pid));
}

void tl_symbols_forget_processes(struct tl_symbols *symbols)
{
    g_hash_table_remove_all(symbols->processes);
}

void tl_symbols_fork(struct tl_symbols *symbols, int32_t pid, int32_t parent_pid)
{
    GArray *inherited = find_process(symbols, parent_pid);

    if (inherited)
        g_hash_table_insert(symbols->processes, GINT_TO_POINTER(pid), g_array_copy(inherited));
    else
        tl_symbols_forget_process(symbols, pid);
}

bool tl_symbols_know_process(const struct tl_symbols *symbols, int32_t pid)
{
    return find_process(symbols, pid) != NULL;
}

void tl_symbols_map(struct tl_symbols *symbols, int32_t pid, const struct tl_mapping *mapping)
{
    struct mapped added = {mapping->start, mapping->end, mapping->bias,
                           tl_module_intern(symbols, mapping->path, mapping->build_id)};
    GArray *process = find_process(symbols, pid);

    if (!process) {
        process = g_array_new(false, false, sizeof(struct mapped));
        g_hash_table_insert(symbols->processes, GINT_TO_POINTER(pid), process);
    }
    for (guint i = process->len; i-- > 0;) {
        const struct mapped *old = &g_array_index(process, struct mapped, i);

        if (old->start < added.end && added.start < old->end)
            g_array_remove_index_fast(process, i);
    }
    g_array_append_val(process, added);
}

static const struct mapped *find_mapped(const struct tl_symbols *symbols, int32_t pid,
                                        uint64_t address)
{
    const GArray *process = find_process(symbols, pid);

    for (guint i = 0; process && i < process->len; i++) {
        const struct mapped *mapped = &g_array_index(process, struct mapped, i);

        if (mapped->start <= address && address < mapped->end)
            return mapped;
    }
    return NULL;
}

void tl_symbols_define_frame(struct tl_symbols *symbols, uint64_t id, struct tl_frame frame)
{
    frame.function = g_string_chunk_insert_const(symbols->texts, frame.function);
    frame.file = *frame.file ? g_string_chunk_insert_const(symbols->texts, frame.file) : NULL;
    frame.module = g_string_chunk_insert_const(symbols->texts, frame.module);
    frame.named = frame.language = true;
    g_hash_table_insert(symbols->frames, GSIZE_TO_POINTER(id), g_memdup2(&frame, sizeof frame));
}

void tl_symbols_add_frames(struct tl_symbols *symbols, int32_t pid, uint64_t return_address,
                           GArray *frames)
{
    /* Generated code that no perf map names has only a run-time address, which is no name. */
    static const struct tl_frame unknown = {.function = "[unknown]", .module = "[unknown]"};
    /* A return address can be the first byte of the next line, or of the next function. */
    uint64_t call = return_address - 1;
    const struct mapped *mapped = find_mapped(symbols, pid, call);

    if (return_address & TL_FRAME_ID_BIT) {
        g_array_append_vals(
            frames,
            g_hash_table_lookup(symbols->frames, GSIZE_TO_POINTER(return_address)) ?: &unknown, 1);
        return;
    }
    if (mapped) {
        const struct tl_code *code = tl_module_code(symbols, mapped->module, call - mapped->bias);

        /* If the call led straight into a library or a wrapper, its callee has jumped there. */
        if (code->tail_call && code->tail_call != code->offset &&
            (!frames->len || g_array_index(frames, struct tl_frame, frames->len - 1).system)) {
            const struct tl_code *callee = tl_module_code(symbols, mapped->module, code->tail_call);

            g_array_append_vals(frames, callee->frames, callee->depth);
        }
        g_array_append_vals(frames, code->frames, code->depth);
        return;
    }

    const struct tl_code *generated = tl_module_generated_code(symbols, ABS(pid), call);

    if (generated)
        g_array_append_vals(frames, generated->frames, generated->depth);
    else if (!frames->len ||
             g_array_index(frames, struct tl_frame, frames->len - 1).module != unknown.module)
        g_array_append_val(frames, unknown);
}

struct tl_variable tl_symbols_find_variable(struct tl_symbols *symbols, int32_t pid,
                                            uint64_t address)
{
    const struct mapped *mapped = find_mapped(symbols, pid, address);

    return mapped ? tl_module_variable(symbols, mapped->module, address - mapped->bias)
                  : (struct tl_variable){0};
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(((const struct tl_module_coverage *)a)->path,
                  ((const struct tl_module_coverage *)b)->path);
}

GArray *tl_symbols_coverage(const struct tl_symbols *symbols)
{
    GArray *list = g_array_new(false, false, sizeof(struct tl_module_coverage));

    for (guint i = 0; i < symbols->modules->len; i++) {
        const struct tl_symbol_module *module = symbols->modules->pdata[i];
        struct tl_module_coverage coverage = {
            .path = module->path,
            .build_id = module->build_id,
            .download = tl_finder_download_outcome(symbols->finder, module->build_id)};
        const struct tl_code *code;
        GHashTableIter walk;

        for (g_hash_table_iter_init(&walk, module->code);
             g_hash_table_iter_next(&walk, (void **)&code, NULL); coverage.addresses++) {
            coverage.named += code->frames[0].named;
            coverage.with_lines += code->frames[0].line != 0;
        }
        if (coverage.addresses > 0 && module->path[0] != '[')
            g_array_append_val(list, coverage);
    }
    g_array_sort(list, compare_paths);
    return list;
}
