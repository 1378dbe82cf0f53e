#include "pool.h"

#include <threadlane/render/text.h>

int64_t tl_pool_place(struct tl_page_pool *pool, const void *item)
{
    if (!item)
        return -1;
    if (!pool->items)
        *pool = (struct tl_page_pool){g_ptr_array_new(), g_hash_table_new(NULL, NULL)};

    guint ordinal = GPOINTER_TO_UINT(g_hash_table_lookup(pool->places, item));

    if (!ordinal) {
        g_ptr_array_add(pool->items, (void *)item);
        ordinal = pool->items->len;
        g_hash_table_insert(pool->places, (void *)item, GUINT_TO_POINTER(ordinal));
    }
    return (int64_t)ordinal - 1;
}

GPtrArray *tl_pool_take(struct tl_page_pool *pool)
{
    g_clear_pointer(&pool->places, g_hash_table_unref);
    return pool->items ? g_steal_pointer(&pool->items) : g_ptr_array_new();
}

json_object *tl_pool_describe(struct tl_page_pool *pool, tl_describer *describe, void *context)
{
    g_autoptr(GPtrArray) items = tl_pool_take(pool);
    json_object *list = json_object_new_array();

    for (guint i = 0; i < items->len; i++)
        json_object_array_add(list, describe(items->pdata[i], context));
    return list;
}

json_object *tl_shown_text(const char *text)
{
    g_autofree char *printable = text ? tl_text_printable(text) : NULL;

    return printable ? json_object_new_string(printable) : NULL;
}

json_object *tl_describe_text(const void *text, G_GNUC_UNUSED void *unused)
{
    return tl_shown_text(text);
}
