#include "scene.h"

#include <threadlane/analyzer/time_of_day.h>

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

void tl_html_scene(struct tl_html *html, const char *name, struct tl_results *results,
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

    tl_put_text(scene.data, "name", name);
    tl_put_text(scene.data, "startedAt", start);
    tl_put_integer(scene.data, "from", results->selection->from_ns);
    tl_put_integer(scene.data, "to", results->selection->to_ns);
    tl_put_integer(scene.data, "duration", results->model->duration_ns);
    tl_put_text(scene.data, "scheduler", tl_scheduler_describe(results->model->run->scheduler));
    put_pauses(scene.data, results->selection->pauses);
    tl_scene_add_threads(&scene, options->max_lanes);
    tl_scene_add_segments(&scene);
    tl_scene_add_waits(&scene);
    tl_scene_add_causes(&scene);
    tl_scene_add_flames(&scene);
    tl_scene_add_spans(&scene);
    tl_scene_add_levels(&scene);
    json_object_object_add(scene.data, "sheets", scene.sheets);
    json_object_object_add(scene.data, "objects",
                           tl_pool_describe(&scene.objects, describe_object, &scene.families));
    json_object_object_add(scene.data, "families",
                           tl_pool_describe(&scene.families, describe_family, NULL));
    json_object_object_add(scene.data, "texts",
                           tl_pool_describe(&scene.texts, tl_describe_text, NULL));
    tl_html_data(html, "scene", scene.data);
}
