/* A page's lines, for the code that lays tables out on it. */
#pragma once

#include <threadlane/render/page.h>

enum tl_style {
    TL_STYLE_PLAIN,
    TL_STYLE_BOLD,
    TL_STYLE_DIM,
};

/* One indented line, of text that is already printable and has its markup. */
void tl_page_line(struct tl_page *page, enum tl_style style, const char *text);

/* The columns that a line has after the indent. */
unsigned tl_page_room(const struct tl_page *page);

/* Remembers the modules whose code the stack shows without names, for the footnotes. */
void tl_page_note_stack(struct tl_page *page, const struct tl_stack *stack);

/* Printable text that markdown shows as it is. */
char *tl_markdown_escape(const char *text);
