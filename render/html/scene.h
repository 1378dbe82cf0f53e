/* What the timeline shows, as page/recording.js reads it. Each part adds its members to `data`. */
#pragma once

#include "document.h"
#include "sheet.h"

#include <threadlane/analyzer/results.h>
#include <threadlane/render/explorer.h>

struct tl_page_scene {
    struct tl_html *html;
    struct tl_results *results;
    size_t detail;
    json_object *data, *sheets;
    struct tl_page_pool objects, families, texts;
};

/* Writes one run's scene. `name` tells it from another in the same page, or is empty. */
void tl_html_scene(struct tl_html *html, const char *name, struct tl_results *results,
                   const struct tl_explorer_options *options);

/* States, kinds and colours; threads and their lanes. */
void tl_scene_add_threads(struct tl_page_scene *scene, uint32_t max_lanes);
void tl_scene_add_segments(struct tl_page_scene *scene);
/* Waits, who held the locks meanwhile, and the critical path through them. */
void tl_scene_add_waits(struct tl_page_scene *scene);
/* The locks that get a lane, the place of the first finding, and who is stuck. After the waits. */
void tl_scene_add_causes(struct tl_page_scene *scene);
/* For the flame graph: each lock's wait by stack, and the samples. */
void tl_scene_add_flames(struct tl_page_scene *scene);
void tl_scene_add_spans(struct tl_page_scene *scene);
/* Counters, and the use of the cores by other programs. */
void tl_scene_add_levels(struct tl_page_scene *scene);

/* In a sheet, in place of a holder. */
enum {
    TL_SCENE_HANDOFF = -1,
    TL_SCENE_UNATTRIBUTED = -2,
};

static inline void tl_put_integer(json_object *object, const char *key, int64_t integer)
{
    json_object_object_add(object, key, json_object_new_int64(integer));
}

static inline void tl_put_text(json_object *object, const char *key, const char *text)
{
    json_object_object_add(object, key, tl_shown_text(text));
}

static inline void tl_put_boolean(json_object *object, const char *key, bool truth)
{
    json_object_object_add(object, key, json_object_new_boolean(truth));
}

/* These return what they add, for the caller to fill. */
static inline json_object *tl_put_list(json_object *object, const char *key)
{
    json_object *list = json_object_new_array();

    json_object_object_add(object, key, list);
    return list;
}

static inline json_object *tl_append_object(json_object *list)
{
    json_object *object = json_object_new_object();

    json_object_array_add(list, object);
    return object;
}
