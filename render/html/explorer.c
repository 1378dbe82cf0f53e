#include <threadlane/render/explorer.h>

#include "scene.h"

#include "render/views/views.h"

#include <threadlane/render/predict.h>

/* Of a view that is too long for a whole report. */
#define MAX_ROWS_ON_REQUEST 500

static json_object *describe_views(struct tl_html *html, struct tl_results *results)
{
    json_object *list = json_object_new_array();

    for (const struct tl_view *const *each = tl_views; *each; each++) {
        const struct tl_view *view = *each;
        g_autoptr(tl_table) table = tl_view_build(view, results);
        size_t max_rows = view->on_request ? MAX_ROWS_ON_REQUEST : TL_HTML_MAX_ROWS;
        json_object *described = tl_append_object(list);

        tl_put_text(described, "name", view->name);
        tl_put_text(described, "key", view->key);
        tl_put_text(described, "title", view->title);
        tl_put_text(described, "needs", view->needs);
        tl_put_boolean(described, "untimed", view->untimed);
        json_object_object_add(described, "table",
                               table ? tl_html_describe_table(html, table, view->record, max_rows)
                                     : NULL);
    }
    return list;
}

/* The opening of the text report, unwrapped: the title, facts, and warnings that start with "! ".
 */
static GStrv opening_lines(struct tl_results *results)
{
    char *text = NULL;
    size_t size = 0;
    struct tl_page page = {.out = open_memstream(&text, &size), .width = 2000};

    tl_recording_view.summarize(&page, results);
    fclose(page.out);

    GStrv lines = g_strsplit(g_strchomp(text), "\n", -1);

    free(text);
    return lines;
}

void tl_explorer_write(FILE *out, struct tl_results *results,
                       const struct tl_explorer_options *options)
{
    g_auto(GStrv) lines = opening_lines(results);
    struct tl_html *html = tl_html_begin(out, lines[0]);

    for (char **line = lines + 1; *line; line++) {
        if (g_str_has_prefix(*line, "! "))
            tl_html_warning(html, "%s", *line + 2);
        else
            tl_html_text(html, "%s", *line);
    }
    html->entry = "explorer.js";
    fputs("<section id=\"view-findings\" aria-label=\"Findings\"></section>\n", out);
    tl_html_asset(html, "timeline/timeline.html");
    tl_html_asset(html, "explorer.html");
    fputs("<section id=\"predictions\" class=\"view\">\n", out);
    tl_html_outlook(html, results);
    fputs("</section>\n", out);
    tl_html_data(html, "views", describe_views(html, results));
    tl_html_data(html, "source", json_object_new_string(options->source ?: ""));
    tl_html_scene(html, "", results, options);
    tl_html_end(html);
}

void tl_html_timelines(struct tl_html *html, const char *const *names,
                       struct tl_results *const *runs, uint32_t count, uint32_t max_lanes)
{
    const struct tl_explorer_options options = {MAX(max_lanes / count, 1),
                                                TL_EXPLORER_DEFAULT_DETAIL / count};

    html->entry = "comparison.js";
    tl_html_asset(html, "timeline/timeline.html");
    for (uint32_t i = 0; i < count; i++)
        tl_html_scene(html, names[i], runs[i], &options);
}
