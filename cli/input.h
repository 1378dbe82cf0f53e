/*
 * What the commands that read a recording share: the filter and symbol options, and loading.
 *
 *     g_auto(tl_input) input = {0};
 *     if (!tl_cli_parse(&usage, tl_input_options(&input), &argc, &argv, &error) ||
 *         !tl_input_load(&input, argc > 1 ? argv[1] : NULL, &error))
 *         return tl_cli_fail(error);
 */
#pragma once

#include <threadlane/analyzer/results.h>

typedef struct tl_input {
    /* As typed. */
    char *from, *to, *min_percent;
    gboolean just_my_code;
    GStrv threads, processes, locks, modules, functions, skip_frames, symbol_paths;
    /* Once loaded. */
    char *path;
    struct tl_model *model;
    struct tl_selection *selection;
    struct tl_results *results;
} tl_input;

/* The options that fill `input`, for tl_cli_parse. */
GOptionGroup *tl_input_options(struct tl_input *input);

/*
 * Loads and filters the recording at `path`, or the newest one here if that is NULL, and shows
 * progress on a terminal. Loading again drops the recording before.
 */
bool tl_input_load(struct tl_input *input, const char *path, GError **error);

/* The newest recording in the working directory. */
char *tl_input_find_newest(GError **error);

void tl_input_clear(struct tl_input *input);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tl_input, tl_input_clear)
