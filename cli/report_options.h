/* The options that `report`, `diff` and `predict` share. */
#pragma once

#include <threadlane/render/chart.h>
#include <threadlane/render/report.h>

struct tl_picture_format {
    const char *suffix;
    GBytes *(*encode)(const struct tl_chart *chart, GError **error);
    bool in_page;
};

/*
 * For an -o that takes a picture or the report: sets `picture` as `path` ends, or to NULL. Fails
 * where neither that ending nor --format tells what to write. Either may be NULL.
 */
bool tl_cli_choose_picture(const char *path, const char *format,
                           const struct tl_picture_format **picture, GError **error);

/* --format; without a `name`, as `path` ends, else text. Either may be NULL. */
bool tl_cli_parse_format(const char *name, const char *path, enum tl_report_format *format,
                         GError **error);

/* --top: 0 where `text` is NULL, and SIZE_MAX for "all". */
bool tl_cli_parse_top(const char *text, size_t *top, GError **error);
