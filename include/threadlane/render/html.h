/*
 * One self-contained HTML file that works offline, with light and dark themes and sortable tables.
 * Any text is safe to pass: it stays text.
 *
 *     struct tl_html *html = tl_html_begin(out, "bank");
 *     tl_html_heading(html, "Locks");
 *     tl_html_list(html, locks);
 *     tl_html_end(html);
 */
#pragma once

#include <stdio.h>

#include <threadlane/render/table.h>

struct tl_html;

/* The stacks in its tables must outlive the document. */
struct tl_html *tl_html_begin(FILE *out, const char *title);
/* Completes the file and frees the document. */
void tl_html_end(struct tl_html *html);

void tl_html_heading(struct tl_html *html, const char *format, ...) G_GNUC_PRINTF(2, 3);
void tl_html_text(struct tl_html *html, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The sentence that the reader should take away. */
void tl_html_verdict(struct tl_html *html, const char *format, ...) G_GNUC_PRINTF(2, 3);
void tl_html_warning(struct tl_html *html, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A very long list is cut short, and says so. */
void tl_html_list(struct tl_html *html, struct tl_table *list);

/* What tl_chart_to_svg gave. */
void tl_html_chart(struct tl_html *html, GBytes *svg);
