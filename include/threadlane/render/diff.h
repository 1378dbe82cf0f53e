/* A comparison of runs, as a report in any format and as a picture. */
#pragma once

#include <threadlane/analyzer/diff.h>
#include <threadlane/render/chart_view.h>
#include <threadlane/render/report.h>

#define TL_DIFF_DEFAULT_TOP 10

/* Adds a run, with every column of every view that declares how it compares. */
void tl_diff_add_views(struct tl_diff *diff, enum tl_side side, const char *path,
                       struct tl_results *results);

/* People get `top` rows of each table; SIZE_MAX gives all, and those that did not change too. */
void tl_diff_write(struct tl_page *page, const struct tl_diff *diff, enum tl_report_format format,
                   size_t top);

/* `runs` holds each side's tl_diff_typical_run. A page has no need of a `headed` chart. */
struct tl_chart *tl_diff_draw(const struct tl_diff *diff, struct tl_results *const runs[TL_SIDES],
                              const struct tl_chart_options *options, bool headed);

void tl_diff_write_html(FILE *out, const struct tl_diff *diff, GBytes *svg);
