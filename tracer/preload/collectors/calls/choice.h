/* Which functions are timed: --instrument, --include-function and --exclude-function. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Under the guard. Slow the first time for each module, so callers remember the answer. */
bool tl_choice_includes(const void *function);

/* Whether this address, which was asked about by that generation, still means the same. */
bool tl_choice_has_stayed(const void *function, uint32_t generation);

void tl_choice_forget_unloaded(void);
