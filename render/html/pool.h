/* Things that many rows refer to by their place, so that each is described once. */
#pragma once

#include <glib.h>
#include <json.h>

/* Empty when zeroed. The items must outlive it. */
struct tl_page_pool {
    GPtrArray *items;
    GHashTable *places; /* by the item's address */
};

/* -1 for NULL. */
int64_t tl_pool_place(struct tl_page_pool *pool, const void *item);

/* These two leave the pool empty. The items come in the order of their places. */
GPtrArray *tl_pool_take(struct tl_page_pool *pool);
typedef json_object *tl_describer(const void *item, void *context);
json_object *tl_pool_describe(struct tl_page_pool *pool, tl_describer *describe, void *context);

/* Any bytes as a string that is fit to be shown, or NULL as null. */
json_object *tl_shown_text(const char *text);
/* The same as a tl_describer. */
json_object *tl_describe_text(const void *text, void *unused);
