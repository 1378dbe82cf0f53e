/* Untrusted text on a terminal: made harmless, measured in columns, and cut to fit. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Whether text is all visible ASCII and spaces, with none of the `special` characters. */
bool tl_text_is_plain(const char *text, const char *special);

/* Valid UTF-8 in which control codes and direction overrides are spelled out, as "\x1b". */
char *tl_text_printable(const char *text);

/* The same with JSON's spelling, "\u001b". */
char *tl_text_escape(const char *text);

/* The terminal columns that printable text takes. */
unsigned tl_text_width(const char *text);

/*
 * Printable text within `width` columns. A name loses its template arguments, then its outer
 * scopes, and then its middle.
 */
char *tl_text_shorten(const char *text, unsigned width);

/* Printable text as lines within `width` columns, broken at spaces. A longer word stays whole. */
GStrv tl_text_wrap(const char *text, unsigned width);
