/* Turns each thread's time and points into its script. */
#pragma once

#include "excerpt.h"
#include "holdings.h"
#include "tags.h"

/* Returns the last instant that a script covers; after it, every thread waits for good. */
int64_t tl_scripts_write(struct tl_excerpt *excerpt, const struct tl_holdings *holdings,
                         struct tl_tags *tags);
