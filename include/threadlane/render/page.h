/*
 * A document for people, as terminal text or as markdown: headings, paragraphs and tables. Any
 * text is safe to pass, since the page disarms control codes and markup.
 */
#pragma once

#include <stdio.h>

#include <threadlane/render/table.h>

enum tl_markup {
    TL_MARKUP_TEXT,
    TL_MARKUP_MARKDOWN,
};

struct tl_page {
    FILE *out;
    enum tl_markup markup;
    unsigned width; /* in terminal columns */
    bool styled;    /* bold and dim text, for a terminal */
    bool started;   /* something was written; the page keeps this */
};

void tl_page_heading(struct tl_page *page, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* A paragraph, wrapped to the page. */
void tl_page_text(struct tl_page *page, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* A paragraph that hangs from a short label, such as "1." or "-". A label of "" continues one. */
void tl_page_item(struct tl_page *page, const char *label, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/*
 * The first `top` rows of a list, and how many are left out; SIZE_MAX gives all. Each row's own
 * lists follow the table. For a tree, `top` limits the children of each node.
 */
void tl_page_list(struct tl_page *page, struct tl_table *list, size_t top);
/* A record's figures, one a line, and then its lists. */
void tl_page_record(struct tl_page *page, struct tl_table *record, size_t top);
