/* The page that explores one recording: its findings, a timeline to zoom and pan, and every view.
 */
#pragma once

#include <stdio.h>

#include <threadlane/analyzer/results.h>

#define TL_EXPLORER_DEFAULT_DETAIL 2000000
#define TL_EXPLORER_MIN_DETAIL 100
/* A browser's strings end at 512 MiB, and the page's data is one of them. */
#define TL_EXPLORER_MAX_DETAIL 10000000

struct tl_explorer_options {
    uint32_t max_lanes; /* beyond them, like threads start out folded */
    /* The most segments that the page holds. It holds half as many waits, holds and spans. */
    uint32_t detail;
};

void tl_explorer_write(FILE *out, struct tl_results *results,
                       const struct tl_explorer_options *options);
