/* Tells threadlane's own work in a sampled stack from the program's. */
#pragma once

#include "tracer/record/unwind/unwind.h"

bool tl_is_wrapper_code(const struct tl_code_region *region);

/* How many of the innermost frames are the wrappers at work, with what they call for themselves. */
unsigned tl_tracer_frames_count(struct tl_space *space, const struct tl_unwound *unwound);
