/* The names of recordings, from a saved pattern such as "runs/{target}-{n}.threadlane". */
#pragma once

#include "target.h"

bool tl_output_pattern_check(const char *pattern, GError **error);

/* The path for a target's pattern, which has passed the check. Makes the folders above it. */
char *tl_output_pattern_expand(const struct tl_target *target, GError **error);
