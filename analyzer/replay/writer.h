/* Turns each thread's time and cues into its script. */
#pragma once

#include "holdings.h"
#include "scene.h"
#include "tags.h"

/* Returns the last instant that a script covers; after it, every thread waits for good. */
int64_t tl_scripts_write(struct tl_scene *scene, const struct tl_holdings *holdings,
                         struct tl_tags *tags);
