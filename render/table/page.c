#include "lines.h"

#include <string.h>
#include <threadlane/render/text.h>

#define MIN_ROOM 20

void tl_page_line(struct tl_page *page, enum tl_style style, const char *text)
{
    static const char *const codes[] = {[TL_STYLE_BOLD] = "\033[1m", [TL_STYLE_DIM] = "\033[2m"};
    bool styled = page->styled && style != TL_STYLE_PLAIN;
    int indent = page->markup == TL_MARKUP_TEXT && text[0] ? (int)page->indent : 0;

    fprintf(page->out, "%*s%s%s%s\n", indent, "", styled ? codes[style] : "", text,
            styled ? "\033[0m" : "");
    page->lines++;
    page->parted = !text[0];
}

void tl_page_gap(struct tl_page *page)
{
    if (page->lines > 0 && !page->parted)
        tl_page_line(page, TL_STYLE_PLAIN, "");
}

unsigned tl_page_room(const struct tl_page *page)
{
    return MAX(page->width, page->indent + MIN_ROOM) - page->indent;
}

static bool is_markup(const char *text, const char *at)
{
    if (*at == '_')
        return at == text || !g_ascii_isalnum(at[-1]) || !g_ascii_isalnum(at[1]);
    /* These begin a list or underline a heading. */
    if (strchr("-+=", *at))
        return at == text;
    if (strchr(".)", *at))
        return at == text + strspn(text, "0123456789") && at[1] == ' ';
    return strchr("\\`*[]<>&|~#$", *at);
}

char *tl_markdown_escape(const char *text)
{
    GString *escaped = g_string_new(NULL);

    text += strspn(text, " ");
    for (const char *at = text; *at; at++) {
        if (is_markup(text, at))
            g_string_append_c(escaped, '\\');
        g_string_append_c(escaped, *at);
    }
    return g_string_free(escaped, false);
}

static void write_markdown_block(struct tl_page *page, const char *marker, const char *text)
{
    g_autofree char *escaped = tl_markdown_escape(text);
    g_autofree char *line = g_strconcat(marker, marker[0] ? " " : "", escaped, NULL);

    tl_page_gap(page);
    tl_page_line(page, TL_STYLE_PLAIN, line);
}

static void write_wrapped(struct tl_page *page, enum tl_style style, const char *label,
                          unsigned hang, const char *text)
{
    g_auto(GStrv) lines = tl_text_wrap(text, MAX(tl_page_room(page), hang + MIN_ROOM) - hang);

    for (size_t i = 0; lines[i]; i++) {
        g_autofree char *line = g_strdup_printf("%-*s%s", (int)hang, i ? "" : label, lines[i]);

        tl_page_line(page, style, line);
    }
}

G_GNUC_PRINTF(1, 0) static char *printable_vprintf(const char *format, va_list arguments)
{
    g_autofree char *text = g_strdup_vprintf(format, arguments);

    return tl_text_printable(text);
}

void tl_page_heading(struct tl_page *page, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = printable_vprintf(format, arguments);
    va_end(arguments);

    tl_page_gap(page);
    if (page->markup == TL_MARKUP_MARKDOWN)
        write_markdown_block(page, page->indent ? "###" : "##", text);
    else
        write_wrapped(page, TL_STYLE_BOLD, "", 0, text);
}

void tl_page_text(struct tl_page *page, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = printable_vprintf(format, arguments);
    va_end(arguments);

    if (page->markup == TL_MARKUP_MARKDOWN)
        write_markdown_block(page, "", text);
    else
        write_wrapped(page, TL_STYLE_PLAIN, "", 0, text);
}

void tl_page_item(struct tl_page *page, const char *label, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = printable_vprintf(format, arguments);
    va_end(arguments);

    if (label[0])
        page->hang = strlen(label) + 1;

    g_autofree char *marker = g_strdup_printf("%-*s", (int)MAX(page->hang, 1) - 1, label);

    if (page->markup == TL_MARKUP_MARKDOWN)
        write_markdown_block(page, marker, text);
    else
        write_wrapped(page, TL_STYLE_PLAIN, label, page->hang, text);
}

void tl_page_note_stack(struct tl_page *page, const struct tl_stack *stack)
{
    for (uint32_t i = 0; i < stack->depth; i++) {
        const struct tl_frame *frame = stack->frames[i];

        for (size_t j = 0; !frame->named && frame->build_id && j < TL_PAGE_MAX_MODULES; j++) {
            if (!page->stripped[j])
                page->stripped[j] = frame;
            if (g_str_equal(page->stripped[j]->build_id, frame->build_id))
                break;
        }
    }
}

void tl_page_footnotes(struct tl_page *page)
{
    if (page->stripped[0] || page->cut_short || page->too_narrow)
        tl_page_gap(page);
    for (size_t i = 0; i < TL_PAGE_MAX_MODULES && page->stripped[i]; i++)
        tl_page_text(page, "The build id of %s is %s.", page->stripped[i]->module,
                     page->stripped[i]->build_id);
    if (page->cut_short)
        tl_page_text(page, "--top N or --top all shows more rows, and whole stacks.");
    if (page->too_narrow)
        tl_page_text(page, "Some columns did not fit; a wider terminal or '| less -S' shows them.");
}
