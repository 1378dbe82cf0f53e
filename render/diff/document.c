/* A comparison for people: the same parts on a terminal, in markdown and in HTML. */
#include "lines.h"
#include "parts.h"

#include <threadlane/render/html.h>

static char *describe_sides(const struct tl_diff *diff)
{
    g_autofree char *before = tl_diff_describe_side(diff, TL_BEFORE);
    g_autofree char *after = tl_diff_describe_side(diff, TL_AFTER);

    return g_strdup_printf("Before: %s. After: %s.", before, after);
}

static bool is_comparable(const struct tl_diff_section *section)
{
    return section->runs[TL_BEFORE]->len && section->runs[TL_AFTER]->len;
}

/* A list within a view is no news by itself. */
static void list_section(GString *list, const struct tl_diff_section *section)
{
    if (!strchr(section->key, '.') &&
        (section->runs[TL_BEFORE]->len || section->runs[TL_AFTER]->len))
        g_string_append_printf(list, "%s%s", list->len ? "; " : "", section->title);
}

static void write_sections(struct tl_page *page, const struct tl_diff *diff, size_t top)
{
    g_autoptr(GPtrArray) sections = tl_diff_ordered_sections(diff);
    g_autoptr(GString) unchanged = g_string_new(NULL), one_sided = g_string_new(NULL);

    for (guint i = 0; i < sections->len; i++) {
        const struct tl_diff_section *section = sections->pdata[i];
        g_autoptr(GPtrArray) tables = tl_diff_tables(diff, section, top == SIZE_MAX);

        if (!tables->len || !is_comparable(section)) {
            list_section(is_comparable(section) ? unchanged : one_sided, section);
            continue;
        }
        tl_page_heading(page, "%s", section->title);
        for (guint k = 0; k < tables->len; k++) {
            if (k)
                tl_page_gap(page);
            tl_page_list(page, tables->pdata[k], top);
        }
    }
    tl_page_gap(page);
    if (unchanged->len)
        tl_page_text(page, "No change that counts: %s.", unchanged->str);
    if (one_sided->len)
        tl_page_text(page, "Not compared, since only one side has such data: %s.", one_sided->str);
}

static void write_page(struct tl_page *page, const struct tl_diff *diff, size_t top)
{
    g_autofree char *sides = describe_sides(diff), *method = tl_diff_describe_method(diff);

    tl_page_heading(page, "%s", diff->message);
    for (guint i = 0; i < diff->notes->len; i++)
        tl_page_item(page, "-", "%s", (const char *)diff->notes->pdata[i]);
    tl_page_gap(page);
    tl_page_text(page, "%s", sides);
    tl_page_text(page, "%s", method);
    for (guint i = 0; i < diff->warnings->len; i++)
        tl_page_item(page, "Warning:", "%s", (const char *)diff->warnings->pdata[i]);
    write_sections(page, diff, top);
    if (page->too_narrow)
        tl_page_text(page, "Some columns did not fit; a wider terminal or '| less -S' shows them.");
    if (top != SIZE_MAX && page->markup == TL_MARKUP_TEXT)
        tl_page_text(page, "--top all shows every row and measure.");
}

void tl_diff_write(struct tl_page *page, const struct tl_diff *diff, enum tl_report_format format,
                   size_t top)
{
    if (format == TL_REPORT_MARKDOWN) {
        page->markup = TL_MARKUP_MARKDOWN;
        page->styled = false;
    }
    if (format == TL_REPORT_JSON)
        tl_diff_write_json(page->out, diff);
    else if (format == TL_REPORT_CSV)
        tl_diff_write_csv(page->out, diff);
    else
        write_page(page, diff, top);
}

void tl_diff_write_html(FILE *out, const struct tl_diff *diff, GBytes *svg)
{
    g_autofree char *title = g_strjoin(" → ", diff->paths[TL_BEFORE], diff->paths[TL_AFTER], NULL);
    g_autofree char *sides = describe_sides(diff), *method = tl_diff_describe_method(diff);
    g_autoptr(GPtrArray) sections = tl_diff_ordered_sections(diff);
    struct tl_html *html = tl_html_begin(out, title);

    tl_html_verdict(html, "%s", diff->message);
    for (guint i = 0; i < diff->notes->len; i++)
        tl_html_text(html, "%s", (const char *)diff->notes->pdata[i]);
    tl_html_text(html, "%s %s", sides, method);
    for (guint i = 0; i < diff->warnings->len; i++)
        tl_html_warning(html, "%s", (const char *)diff->warnings->pdata[i]);
    tl_html_chart(html, svg);
    for (guint i = 0; i < sections->len; i++) {
        const struct tl_diff_section *section = sections->pdata[i];
        g_autoptr(GPtrArray) tables = tl_diff_tables(diff, section, false);

        for (guint k = 0; k < tables->len && is_comparable(section); k++) {
            if (!k)
                tl_html_heading(html, "%s", section->title);
            tl_html_list(html, tables->pdata[k]);
        }
    }
    tl_html_end(html);
}
