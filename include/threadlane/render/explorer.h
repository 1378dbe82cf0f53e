/* The page that explores one recording: its findings, a timeline to zoom and pan, and every view.
 */
#pragma once

#include <stdio.h>

#include <threadlane/analyzer/results.h>
#include <threadlane/render/html.h>

#define TL_EXPLORER_DEFAULT_DETAIL 2000000
#define TL_EXPLORER_MIN_DETAIL 100
/* A browser's strings end at 512 MiB, and the page's data is one of them. */
#define TL_EXPLORER_MAX_DETAIL 10000000

struct tl_explorer_options {
    uint32_t max_lanes; /* beyond them, like threads start out folded */
    /* The most segments that the page holds. It holds half as many waits, holds and spans. */
    uint32_t detail;
    /* For the commands that it offers: the recording and its filters but the range, for a shell. */
    const char *source;
};

void tl_explorer_write(FILE *out, struct tl_results *results,
                       const struct tl_explorer_options *options);

/* Adds the same timeline to a plain document, with several runs on one axis. */
void tl_html_timelines(struct tl_html *html, const char *const *names,
                       struct tl_results *const *runs, uint32_t count, uint32_t max_lanes);
