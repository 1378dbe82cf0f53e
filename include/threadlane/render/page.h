/*
 * A document for people, as terminal text or as markdown: headings, paragraphs and tables. Any
 * text is safe to pass, since the page disarms control codes and markup.
 */
#pragma once

#include <stdio.h>

#include <threadlane/render/table.h>

#define TL_PAGE_MAX_MODULES 32

enum tl_markup {
    TL_MARKUP_TEXT,
    TL_MARKUP_MARKDOWN,
};

struct tl_page {
    FILE *out;
    enum tl_markup markup;
    unsigned width;   /* in terminal columns */
    bool wide_tables; /* a table may be wider than that, so that nothing in it is cut */
    bool styled;      /* bold and dim text, for a terminal */
    unsigned indent;  /* of what is written next */
    /* The page keeps the rest. */
    unsigned lines;                                       /* written so far */
    bool parted;                                          /* the last one was empty */
    bool cut_short;                                       /* rows were left out */
    bool too_narrow;                                      /* columns were left out */
    unsigned hang;                                        /* of the last item */
    const struct tl_frame *stripped[TL_PAGE_MAX_MODULES]; /* one for each module shown so */
};

/* Parts what follows from what came before, by an empty line. */
void tl_page_gap(struct tl_page *page);

void tl_page_heading(struct tl_page *page, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* A paragraph, wrapped to the page. */
void tl_page_text(struct tl_page *page, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* A paragraph that hangs from a short label, such as "1." or "-". A label of "" continues one. */
void tl_page_item(struct tl_page *page, const char *label, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/*
 * The first `top` rows of a list, and how many are left out; SIZE_MAX gives all. The first few
 * rows also get their stacks and their own lists. For a tree, `top` limits each node's children.
 * Columns whose titles are all empty get no header.
 */
void tl_page_list(struct tl_page *page, struct tl_table *list, size_t top);
/* A record's figures, one a line, and then its lists. */
void tl_page_record(struct tl_page *page, struct tl_table *record, size_t top);

/* Ends a page of tables: the build ids of its stripped code, and how to see what was left out. */
void tl_page_footnotes(struct tl_page *page);
