#include "progress.h"

#include <glib.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#define FIRST_DELAY_US 400000
#define REDRAW_US 100000
#define CLEAR_LINE "\r\033[K"

struct tl_progress tl_progress_begin(const char *label)
{
    bool wanted = isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;

    return (struct tl_progress){
        .label = label,
        .begin_us = g_get_monotonic_time(),
        .next_us = wanted ? g_get_monotonic_time() + FIRST_DELAY_US : INT64_MAX,
    };
}

void tl_progress_update(double done, void *progress)
{
    struct tl_progress *line = progress;
    int64_t now_us = g_get_monotonic_time();

    if (now_us < line->next_us)
        return;
    if (isnan(done))
        fprintf(stderr, CLEAR_LINE "%s: %.1f s so far", line->label,
                (double)(now_us - line->begin_us) / G_USEC_PER_SEC);
    else
        fprintf(stderr, CLEAR_LINE "%s: %.0f%%", line->label, done * 100);
    line->next_us = now_us + REDRAW_US;
    line->drawn = true;
}

void tl_progress_end(struct tl_progress *progress)
{
    if (progress->drawn)
        fputs(CLEAR_LINE, stderr);
    progress->drawn = false;
}
