/* A comparison of runs, as a report in any format and as a picture. */
#pragma once

#include <threadlane/analyzer/diff.h>
#include <threadlane/render/chart_view.h>
#include <threadlane/render/report.h>

#define TL_DIFF_DEFAULT_TOP 10

/* Adds a run, with every column of every view that declares how it compares. */
void tl_diff_add_views(struct tl_diff *diff, enum tl_side side, const char *path,
                       struct tl_results *results);

/*
 * People get `top` rows of each table; SIZE_MAX gives all, and those that did not change too.
 * Markdown links to the path `picture`, unless that is NULL.
 */
void tl_diff_write(struct tl_page *page, const struct tl_diff *diff, enum tl_report_format format,
                   size_t top, const char *picture);

/* `runs` holds each side's tl_diff_typical_run. */
struct tl_chart *tl_diff_draw(const struct tl_diff *diff, struct tl_results *const runs[TL_SIDES],
                              const struct tl_chart_options *options);

void tl_diff_write_html(FILE *out, const struct tl_diff *diff,
                        struct tl_results *const runs[TL_SIDES],
                        const struct tl_chart_options *options, size_t top);
