/* Levels over time: the recorded counters, and the cores that other programs used. */
#include "scene.h"

#include <math.h>
#include <threadlane/analyzer/utilization.h>

/* By counter, and then by time. */
static const struct tl_sheet_column reading_columns[] = {
    {"counter", true}, {"time", true}, {"value", true}, {0}};

/* The mean of each of the equal bins that divide the range; no rows where that is unknown. */
static const struct tl_sheet_column others_columns[] = {{"millicores"}, {0}};

/* With the readings just outside the range, which give the level at its edges. */
static void add_readings(struct tl_sheet *sheet, int64_t place, const GArray *list,
                         const struct tl_selection *selection)
{
    const struct tl_reading *readings = (const struct tl_reading *)list->data;

    for (guint i = 0; i < list->len; i++) {
        bool early = i + 1 < list->len && readings[i + 1].time_ns <= selection->from_ns;
        bool late = i > 0 && readings[i - 1].time_ns >= selection->to_ns;

        if (!early && !late)
            TL_SHEET_ADD(sheet, place, readings[i].time_ns, readings[i].value);
    }
}

static void add_counters(struct tl_scene *scene)
{
    const struct tl_selection *selection = scene->results->selection;
    struct tl_sheet *sheet = tl_sheet_create(reading_columns);
    json_object *list = tl_put_list(scene->data, "counters");

    for (guint i = 0; i < selection->model->counters->len; i++) {
        const struct tl_counter *counter = selection->model->counters->pdata[i];

        /* The machine's load is drawn as the other programs' use of the cores. */
        if (g_str_equal(counter->name, "machine.busy_ns") ||
            (counter->thread && !selection->has_thread[counter->thread->index]))
            continue;
        add_readings(sheet, (int64_t)json_object_array_length(list), counter->readings, selection);

        json_object *described = tl_append_object(list);

        tl_put_text(described, "name", counter->name);
        tl_put_integer(described, "thread", counter->thread ? (int64_t)counter->thread->index : -1);
    }
    json_object_object_add(scene->sheets, "readings", tl_sheet_finish(sheet));
}

void tl_scene_add_levels(struct tl_scene *scene)
{
    const struct tl_utilization *utilization = tl_utilization_of(scene->results);
    struct tl_sheet *others = tl_sheet_create(others_columns);

    for (size_t i = 0; utilization->others && i < TL_SERIES_BINS; i++)
        TL_SHEET_ADD(others, llround(1000 * utilization->others->mean[i]));
    json_object_object_add(scene->sheets, "others", tl_sheet_finish(others));
    tl_put_integer(scene->data, "cpus", utilization->cpus);
    json_object_object_add(scene->data, "capacity", json_object_new_double(utilization->capacity));
    add_counters(scene);
}
