/* The lines of a section that are worth a reader's time, as tables. */
#pragma once

#include <threadlane/render/diff.h>

/* One struct tl_table for each unit that has a line. With `all`, no line is left out. */
GPtrArray *tl_diff_tables(const struct tl_diff *diff, const struct tl_diff_section *section,
                          bool all);
