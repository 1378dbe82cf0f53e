/* Which functions are timed: --instrument, --include-function and --exclude-function. */
#pragma once

#include <stdbool.h>

/* Under the guard. Slow the first time for each module, so callers remember the answer. */
bool tl_choice_includes(const void *function);

void tl_choice_forget_unloaded(void);
