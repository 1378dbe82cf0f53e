/* A line on standard error that tells how far a long step is. Only a terminal gets it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct tl_progress {
    const char *label;
    int64_t begin_us, next_us; /* when to draw again, on the monotonic clock */
    bool drawn;
};

/* A step that ends quickly shows nothing. */
struct tl_progress tl_progress_begin(const char *label);
/* `done` runs from 0 to 1, or is NAN. It fits `progress` in struct tl_read_options. */
void tl_progress_update(double done, void *progress);
void tl_progress_end(struct tl_progress *progress);
