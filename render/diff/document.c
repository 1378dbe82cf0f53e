/* A comparison for people: the same parts on a terminal, in markdown and in HTML. */
#include "lines.h"
#include "parts.h"

#include <threadlane/render/explorer.h>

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

/* Where the parts go: to `html`, or else to `page`. */
struct document {
    struct tl_page *page;
    struct tl_html *html;
};

static void write_text(struct document document, const char *opening, const GString *list)
{
    if (list->len && document.html)
        tl_html_text(document.html, "%s: %s.", opening, list->str);
    else if (list->len)
        tl_page_text(document.page, "%s: %s.", opening, list->str);
}

static void write_section(struct document document, const char *title, const GPtrArray *tables,
                          size_t top)
{
    if (document.html)
        tl_html_heading(document.html, "%s", title);
    else
        tl_page_heading(document.page, "%s", title);
    for (guint i = 0; i < tables->len; i++) {
        if (document.html) {
            tl_html_list(document.html, tables->pdata[i]);
            continue;
        }
        if (i)
            tl_page_gap(document.page);
        tl_page_list(document.page, tables->pdata[i], top);
    }
}

static void write_sections(struct document document, const struct tl_diff *diff, size_t top)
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
        write_section(document, section->title, tables, top);
    }
    if (document.page)
        tl_page_gap(document.page);
    write_text(document, "No change that counts", unchanged);
    write_text(document, "Not compared, since only one side has such data", one_sided);
}

static void link_picture(struct tl_page *page, const char *path)
{
    g_autofree char *address = g_uri_escape_string(path, "/", false);
    g_autofree char *lower = g_ascii_strdown(path, -1);

    tl_page_gap(page);
    fprintf(page->out, "%s[Both timelines](%s)\n\n", g_str_has_suffix(lower, ".html") ? "" : "!",
            address);
}

static void write_page(struct tl_page *page, const struct tl_diff *diff, size_t top,
                       const char *picture)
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
    if (picture && page->markup == TL_MARKUP_MARKDOWN)
        link_picture(page, picture);
    write_sections((struct document){.page = page}, diff, top);
    if (page->too_narrow)
        tl_page_text(page, "Some columns did not fit; a wider terminal or '| less -S' shows them.");
    if (top != SIZE_MAX && page->markup == TL_MARKUP_TEXT)
        tl_page_text(page, "--top all shows every row and measure.");
}

void tl_diff_write(struct tl_page *page, const struct tl_diff *diff, enum tl_report_format format,
                   size_t top, const char *picture)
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
        write_page(page, diff, top, picture);
}

void tl_diff_write_html(FILE *out, const struct tl_diff *diff,
                        struct tl_results *const runs[TL_SIDES],
                        const struct tl_chart_options *options, size_t top)
{
    g_autofree char *title = g_strjoin(" → ", diff->paths[TL_BEFORE], diff->paths[TL_AFTER], NULL);
    g_autofree char *sides = describe_sides(diff), *method = tl_diff_describe_method(diff);
    g_autoptr(tl_chart) locks = tl_diff_draw_locks(diff, options->width);
    g_autoptr(GBytes) svg = locks ? tl_chart_to_svg(locks, NULL) : NULL;
    struct tl_html *html = tl_html_begin(out, title);

    tl_html_verdict(html, "%s", diff->message);
    for (guint i = 0; i < diff->notes->len; i++)
        tl_html_text(html, "%s", (const char *)diff->notes->pdata[i]);
    tl_html_text(html, "%s %s", sides, method);
    for (guint i = 0; i < diff->warnings->len; i++)
        tl_html_warning(html, "%s", (const char *)diff->warnings->pdata[i]);
    if (diff->runs[TL_BEFORE]->len + diff->runs[TL_AFTER]->len > TL_SIDES)
        tl_html_text(html, "The lanes show the runs of median duration.");
    tl_html_timelines(html, (const char *[]){"Before", "After"}, runs, TL_SIDES,
                      options->max_lanes);
    if (svg)
        tl_html_chart(html, svg);
    write_sections((struct document){.html = html}, diff, top);
    tl_html_end(html);
}
