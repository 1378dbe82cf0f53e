/* Finds and loads the runs that `diff` compares. */
#pragma once

#include "input.h"

#include <threadlane/render/diff.h>

typedef struct tl_diff_runs {
    struct tl_diff *diff;
    /* Each side's run of median duration, where they were asked for; only the loaded part is set.
     */
    struct tl_input typical[TL_SIDES];
} tl_diff_runs;

/* Holds one run at a time, apart from the typical ones. `input` gives the filters. */
bool tl_diff_runs_compare(struct tl_diff_runs *runs, struct tl_input *input,
                          char *const paths[TL_SIDES], bool keep_typical, GError **error);

void tl_diff_runs_clear(struct tl_diff_runs *runs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tl_diff_runs, tl_diff_runs_clear)
