/* A report: the summary that fits a screen, or whole views, in any format. */
#pragma once

#include <threadlane/render/view.h>

#define TL_JSON_SCHEMA 1
#define TL_DEFAULT_TOP 40

enum tl_report_format {
    TL_REPORT_TEXT,
    TL_REPORT_JSON,
    TL_REPORT_CSV,
    TL_REPORT_MARKDOWN,
};

struct tl_report_options {
    enum tl_report_format format;
    /* NULL-terminated names. With NULL, people get the summary, JSON all, and CSV the locks. */
    const char *const *views;
    const char *table; /* for CSV: the key of a section, or of a list within one; or NULL */
    const char *sort;  /* the key of a column of the first view's list; or NULL */
    size_t top;        /* rows for people: 0 for the default, SIZE_MAX for all */
};

/* Finds what is wrong with the options themselves, before a long load. */
bool tl_report_check(const struct tl_report_options *options, GError **error);

/* `page` gives the stream, and the layout for text. Nothing is written on an error. */
bool tl_report_write(struct tl_page *page, struct tl_results *results,
                     const struct tl_report_options *options, GError **error);

/* The names of the views, each once. Free only the array. */
const char **tl_view_names(void);
