#include "diff_runs.h"

#include "filter_words.h"

static bool is_recording(const char *path)
{
    g_autofree char *manifest = g_build_filename(path, TL_MANIFEST_FILE, NULL);

    return g_file_test(manifest, G_FILE_TEST_EXISTS);
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* The recordings in a folder. Anything else stands for itself, and loading says what it is. */
static GPtrArray *list_runs(const char *path)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) folder = is_recording(path) ? NULL : g_dir_open(path, 0, NULL);

    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *inner = g_build_filename(path, name, NULL);

        if (is_recording(inner))
            g_ptr_array_add(paths, g_steal_pointer(&inner));
    }
    if (!paths->len)
        g_ptr_array_add(paths, g_strdup(path));
    g_ptr_array_sort(paths, by_text);
    return paths;
}

static bool load(struct tl_input *input, const char *path, GError **error)
{
    if (tl_input_load(input, path, error)) {
        const struct tl_selection *selection = input->selection;

        if (selection->threads->len && selection->collected_ns)
            return true;
        /* Its totals of 0 would pass for a great improvement. */
        g_set_error(error, TL_ERROR, TL_ERROR_FAILED, "%s has nothing to compare: %s", path,
                    selection->threads->len ? "collection was paused throughout"
                                            : "no thread was recorded");
    }
    if (!strstr((*error)->message, path))
        g_prefix_error(error, "%s: ", path);
    return false;
}

static struct tl_input take_loaded(struct tl_input *input)
{
    return (struct tl_input){.model = g_steal_pointer(&input->model),
                             .selection = g_steal_pointer(&input->selection),
                             .results = g_steal_pointer(&input->results)};
}

bool tl_diff_runs_compare(struct tl_diff_runs *runs, struct tl_input *input,
                          char *const paths[TL_SIDES], bool keep_typical, GError **error)
{
    g_autofree char *filter = tl_filter_words(input, true);

    runs->diff = tl_diff_create(paths[TL_BEFORE], paths[TL_AFTER]);
    runs->diff->filter =
        *filter ? g_string_chunk_insert(runs->diff->texts, g_strchug(filter)) : NULL;
    runs->diff->timed = input->from || input->to;
    for (int side = 0; side < TL_SIDES; side++) {
        g_autoptr(GPtrArray) members = list_runs(paths[side]);

        for (guint i = 0; i < members->len; i++) {
            if (!load(input, members->pdata[i], error))
                return false;
            tl_diff_add_views(runs->diff, side, members->pdata[i], input->results);
        }
        if (keep_typical && members->len == 1)
            runs->typical[side] = take_loaded(input);
    }
    tl_diff_finish(runs->diff);
    for (int side = 0; keep_typical && side < TL_SIDES; side++) {
        unsigned number = tl_diff_typical_run(runs->diff, side);

        if (runs->typical[side].results)
            continue;
        if (!load(input, tl_diff_run_at(runs->diff, side, number)->path, error))
            return false;
        runs->typical[side] = take_loaded(input);
    }
    return true;
}

void tl_diff_runs_clear(struct tl_diff_runs *runs)
{
    for (int side = 0; side < TL_SIDES; side++)
        tl_input_clear(&runs->typical[side]);
    tl_diff_destroy(runs->diff);
}
