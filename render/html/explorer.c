#include <threadlane/analyzer/time_of_day.h>
#include <threadlane/render/explorer.h>

#include "scene.h"

#include "render/views/views.h"

#include <threadlane/render/predict.h>

/* Of a view that is too long for a whole report. */
#define MAX_ROWS_ON_REQUEST 500

static json_object *describe_family(const void *item, G_GNUC_UNUSED void *context)
{
    static const char *const classes[] = {
        [TL_FAMILY_LOCK] = "lock", [TL_FAMILY_SIGNAL] = "signal", [TL_FAMILY_FILE] = "file"};
    const struct tl_family *family = item;
    json_object *described = json_object_new_object();

    tl_put_integer(described, "id", family->index);
    tl_put_text(described, "name", family->name);
    tl_put_text(described, "kind", tl_object_kind_name(family->kind));
    tl_put_text(described, "class", classes[family->class]);
    return described;
}

static json_object *describe_object(const void *item, void *families)
{
    const struct tl_object *object = item;
    json_object *described = json_object_new_object();

    tl_put_text(described, "name", object->name);
    tl_put_integer(described, "family", tl_pool_place(families, object->family));
    return described;
}

static void put_pauses(json_object *data, const GArray *pauses)
{
    json_object *list = tl_put_list(data, "pauses");

    for (guint i = 0; pauses && i < pauses->len; i++) {
        json_object *described = tl_append_object(list);

        tl_put_integer(described, "from", g_array_index(pauses, struct tl_pause, i).begin_ns);
        tl_put_integer(described, "to", g_array_index(pauses, struct tl_pause, i).end_ns);
    }
}

/* By more than its range. */
static bool is_filtered(const struct tl_selection *selection)
{
    for (guint i = 0; i < selection->model->threads->len; i++) {
        const struct tl_thread *thread = selection->model->threads->pdata[i];

        if (!selection->has_thread[i] && thread->start_ns < selection->to_ns &&
            thread->end_ns > selection->from_ns)
            return true;
    }
    return selection->has_object || selection->has_stack || selection->min_share > 0;
}

static json_object *describe_scene(struct tl_html *html, struct tl_results *results,
                                   const struct tl_explorer_options *options)
{
    struct tl_page_scene scene = {
        .html = html,
        .results = results,
        .detail = options->detail,
        .data = json_object_new_object(),
        .sheets = json_object_new_object(),
    };
    g_autofree char *start = tl_run_format_start(results->model->run);

    tl_put_text(scene.data, "startedAt", start);
    tl_put_integer(scene.data, "from", results->selection->from_ns);
    tl_put_integer(scene.data, "to", results->selection->to_ns);
    tl_put_integer(scene.data, "duration", results->model->duration_ns);
    tl_put_text(scene.data, "scheduler", tl_scheduler_describe(results->model->run->scheduler));
    tl_put_boolean(scene.data, "filtered", is_filtered(results->selection));
    put_pauses(scene.data, results->selection->pauses);
    tl_scene_add_cast(&scene, options->max_lanes);
    tl_scene_add_segments(&scene);
    tl_scene_add_waits(&scene);
    tl_scene_add_spans(&scene);
    tl_scene_add_levels(&scene);
    json_object_object_add(scene.data, "sheets", scene.sheets);
    json_object_object_add(scene.data, "objects",
                           tl_pool_describe(&scene.objects, describe_object, &scene.families));
    json_object_object_add(scene.data, "families",
                           tl_pool_describe(&scene.families, describe_family, NULL));
    json_object_object_add(scene.data, "texts",
                           tl_pool_describe(&scene.texts, tl_describe_text, NULL));
    return scene.data;
}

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
    tl_html_asset(html, "explorer.html");
    fputs("<section id=\"predictions\" class=\"view\">\n", out);
    tl_html_outlook(html, results);
    fputs("</section>\n", out);
    tl_html_data(html, "views", describe_views(html, results));
    tl_html_data(html, "scene", describe_scene(html, results, options));
    tl_html_end(html);
}
