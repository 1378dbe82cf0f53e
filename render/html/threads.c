/* The names and colours of what appears on the timeline. */
#include "scene.h"

#include <threadlane/analyzer/threads.h>
#include <threadlane/render/lanes.h>
#include <threadlane/render/palette.h>

static void add_palette(json_object *data, const struct tl_run *run)
{
    json_object *states = tl_put_list(data, "states"), *order = tl_put_list(data, "stateOrder");
    json_object *categories = tl_put_list(data, "categoryColors");

    for (enum tl_state state = 0; state < TL_STATE_COUNT; state++) {
        json_object *described = tl_append_object(states);

        tl_put_text(described, "name", tl_state_name(state));
        tl_put_integer(described, "color", tl_state_paint(state).color);
        tl_put_boolean(described, "hatched", tl_state_paint(state).hatched);
        tl_put_boolean(described, "measured", tl_state_is_measured(run, state));
        json_object_array_add(order, json_object_new_int(tl_state_order[state]));
    }
    for (uint32_t i = 0; i < TL_CATEGORY_COLORS; i++)
        json_object_array_add(categories, json_object_new_int64(tl_category_color(i)));
}

static void add_kinds(json_object *data)
{
    json_object *kinds = tl_put_list(data, "waitKinds"), *outcomes = tl_put_list(data, "outcomes");

    for (enum tl_wait_kind kind = 0; kind < TL_WAIT_KIND_COUNT; kind++) {
        json_object *described = tl_append_object(kinds);

        tl_put_text(described, "name", tl_wait_kind_name(kind));
        tl_put_integer(described, "state", tl_wait_kind_state(kind));
    }
    for (enum tl_outcome outcome = 0; outcome < TL_OUTCOME_COUNT; outcome++)
        json_object_array_add(outcomes, tl_shown_text(tl_outcome_name(outcome)));
}

/* Those that the filters left out are listed too, since they may be holders and wakers. */
static void add_threads(json_object *data, const struct tl_selection *selection)
{
    json_object *list = tl_put_list(data, "threads");

    for (guint i = 0; i < selection->model->threads->len; i++) {
        const struct tl_thread *thread = selection->model->threads->pdata[i];
        json_object *described = tl_append_object(list);
        g_autofree char *label = tl_thread_label(thread);

        tl_put_integer(described, "id", thread->index);
        tl_put_integer(described, "tid", thread->tid);
        tl_put_text(described, "name", thread->name);
        tl_put_text(described, "label", label);
        tl_put_text(described, "role", thread->role);
        tl_put_integer(described, "start", MAX(thread->start_ns, selection->from_ns));
        tl_put_integer(described, "end", MIN(thread->end_ns, selection->to_ns));
        tl_put_boolean(described, "selected", selection->has_thread[i]);
    }
}

static void add_lanes(json_object *data, const GPtrArray *lanes)
{
    json_object *list = tl_put_list(data, "lanes");

    for (guint i = 0; i < lanes->len; i++) {
        const struct tl_lane *lane = lanes->pdata[i];
        json_object *described = tl_append_object(list);
        json_object *threads = tl_put_list(described, "threads");

        tl_put_text(described, "name", lane->name);
        tl_put_text(described, "section", lane->section);
        for (guint t = 0; t < lane->threads->len; t++) {
            const struct tl_thread *thread = lane->threads->pdata[t];

            json_object_array_add(threads, json_object_new_int64(thread->index));
        }
    }
}

void tl_scene_add_threads(struct tl_page_scene *scene, uint32_t max_lanes)
{
    g_autoptr(GPtrArray) lanes = tl_lanes_create(scene->results, max_lanes);

    add_palette(scene->data, scene->results->model->run);
    add_kinds(scene->data);
    add_threads(scene->data, scene->results->selection);
    add_lanes(scene->data, lanes);
}
