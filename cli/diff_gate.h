/* --fail-above and --fail-on, which turn a comparison into an exit status. */
#pragma once

#include <threadlane/analyzer/diff.h>

/* The limits that the two options set. Either may be NULL. */
GArray *tl_gate_parse(const char *fail_above, char *const *fail_on, GError **error);

/* Says on standard error which limits were passed, and returns the exit status. */
int tl_gate_apply(const GArray *limits, const struct tl_diff *diff);
