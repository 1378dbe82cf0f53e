/* The options that `report` and `diff` share. */
#pragma once

#include <threadlane/render/report.h>

/* The format that the ending of `path` stands for, or -1. */
int tl_cli_format_of(const char *path);

/* --format; without a `name`, as `path` ends, else text. Either may be NULL. */
bool tl_cli_parse_format(const char *name, const char *path, enum tl_report_format *format,
                         GError **error);

/* --top: 0 where `text` is NULL, and SIZE_MAX for "all". */
bool tl_cli_parse_top(const char *text, size_t *top, GError **error);
