#include "input.h"

#include "progress.h"

#include <threadlane/analyzer/units.h>

#include <sys/stat.h>

#define CACHE_SIZE_VARIABLE "THREADLANE_CACHE_SIZE"
#define DEFAULT_CACHE_SIZE "4G"
#define LARGEST_CACHE_BYTES 0x1p60
/* About 100,000 events, which are read in a tenth of a second. */
#define LEAST_CACHED_BYTES (4 << 20)

GOptionGroup *tl_input_options(struct tl_input *input)
{
    const GOptionEntry entries[] = {
        {"from", 0, 0, G_OPTION_ARG_FILENAME, &input->from,
         "Start at this time in the recording, such as 1.5s, 200ms or 14:03:07.250", "TIME"},
        {"to", 0, 0, G_OPTION_ARG_FILENAME, &input->to, "End at this time", "TIME"},
        {"thread", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &input->threads,
         "Keep threads with this id, name or role; may be repeated", "ID|GLOB"},
        {"process", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &input->processes,
         "Keep processes with this pid or name", "PID|GLOB"},
        {"lock", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &input->locks,
         "Keep waits for locks with this id or name", "ID|GLOB"},
        {"module", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &input->modules,
         "Keep waits and samples whose stack passes through this binary or library", "GLOB"},
        {"function", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &input->functions,
         "Keep those whose stack passes through this function", "GLOB"},
        {"just-my-code", 0, 0, G_OPTION_ARG_NONE, &input->just_my_code,
         "Fold system libraries out of all stacks", NULL},
        {"min-percent", 0, 0, G_OPTION_ARG_FILENAME, &input->min_percent,
         "Leave out rows and stacks with a smaller share", "PERCENT"},
        {"skip-frame", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &input->skip_frames,
         "Name this function's caller in its place", "GLOB"},
        {"symbol-path", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &input->symbol_paths,
         "Also look for debug files in this folder", "DIR"},
        {0},
    };
    GOptionGroup *group = g_option_group_new(NULL, NULL, NULL, NULL, NULL);

    g_option_group_add_entries(group, entries);
    return group;
}

char *tl_input_find_newest(GError **error)
{
    g_autoptr(GDir) here = g_dir_open(".", 0, error);
    char *newest = NULL;
    int64_t newest_ns = 0;

    if (!here)
        return NULL;
    for (const char *name; (name = g_dir_read_name(here));) {
        g_autofree char *manifest = g_build_filename(name, TL_MANIFEST_FILE, NULL);
        g_autofree char *trace = g_build_filename(name, TL_RECORDER_TRACE_DIR, NULL);
        struct stat status;

        /* Many other kinds of folder hold a file of the manifest's name. */
        if (stat(manifest, &status) != 0 || !g_file_test(trace, G_FILE_TEST_IS_DIR))
            continue;

        int64_t written_ns = status.st_mtim.tv_sec * INT64_C(1000000000) + status.st_mtim.tv_nsec;

        if (!newest || written_ns > newest_ns) {
            g_free(newest);
            newest = g_strdup(name);
            newest_ns = written_ns;
        }
    }
    if (!newest)
        g_set_error(error, TL_ERROR, TL_ERROR_FAILED,
                    "there is no recording in this folder; name one, or make one with "
                    "'threadlane record -- PROGRAM'");
    return newest;
}

static void unload(struct tl_input *input)
{
    g_clear_pointer(&input->results, tl_results_destroy);
    g_clear_pointer(&input->selection, tl_selection_destroy);
    g_clear_pointer(&input->model, tl_model_destroy);
    g_clear_pointer(&input->path, g_free);
}

static struct tl_model *load_model(const struct tl_input *input, GError **error)
{
    const char *size = g_getenv(CACHE_SIZE_VARIABLE);
    double cache_bytes = tl_parse_bytes(size && *size ? size : DEFAULT_CACHE_SIZE);

    if (!(cache_bytes >= 0 && cache_bytes <= LARGEST_CACHE_BYTES)) {
        g_set_error(error, TL_ERROR, TL_ERROR_USAGE,
                    CACHE_SIZE_VARIABLE
                    " is '%s', which is not a size such as 500M, or 0 for no cache",
                    size);
        return NULL;
    }

    g_autofree char *cache = g_build_filename(g_get_user_cache_dir(), "threadlane", NULL);
    struct tl_progress progress = tl_progress_begin("Reading the recording");
    const struct tl_model_options options = {
        .read = {.symbol_paths = (const char *const *)input->symbol_paths,
                 .progress = tl_progress_update,
                 .progress_context = &progress},
        .cache = {cache, (uint64_t)cache_bytes, LEAST_CACHED_BYTES},
        .skip_frames = (const char *const *)input->skip_frames,
        .just_my_code = input->just_my_code,
    };
    struct tl_model *model = tl_model_load(input->path, &options, error);

    tl_progress_end(&progress);
    return model;
}

bool tl_input_load(struct tl_input *input, const char *path, GError **error)
{
    const struct tl_filter filter = {
        .from = input->from,
        .to = input->to,
        .threads = (const char *const *)input->threads,
        .processes = (const char *const *)input->processes,
        .locks = (const char *const *)input->locks,
        .modules = (const char *const *)input->modules,
        .functions = (const char *const *)input->functions,
        .min_percent = input->min_percent,
    };

    unload(input);
    input->path = path ? g_strdup(path) : tl_input_find_newest(error);
    if (input->path)
        input->model = load_model(input, error);
    if (input->model)
        input->selection = tl_selection_create(input->model, &filter, error);
    if (input->selection)
        input->results = tl_results_create(input->selection);
    return input->results != NULL;
}

void tl_input_clear(struct tl_input *input)
{
    unload(input);
    g_free(input->from);
    g_free(input->to);
    g_strfreev(input->threads);
    g_strfreev(input->processes);
    g_strfreev(input->locks);
    g_strfreev(input->modules);
    g_strfreev(input->functions);
    g_free(input->min_percent);
    g_strfreev(input->skip_frames);
    g_strfreev(input->symbol_paths);
}
