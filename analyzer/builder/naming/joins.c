/* Gives joins an object for each role of the threads that were joined. */
#include "naming.h"

static uint32_t join_object(struct tl_builder *builder, GHashTable *by_role,
                            const struct tl_stored_thread *joined)
{
    const char *role = joined ? joined->base.role : "a thread";
    struct tl_stored_object *object = g_hash_table_lookup(by_role, role);

    if (!object) {
        object = tl_objects_make_up(builder, TL_WAIT_JOIN);
        object->base.name = role;
        object->draft->variable = joined ? joined->base.role_key : role;
        g_hash_table_insert(by_role, (void *)role, object);
    }
    return object->draft->id;
}

void tl_objects_make_up_joins(struct tl_builder *builder)
{
    GPtrArray *threads = builder->model->base.threads;
    g_autoptr(GHashTable) by_role = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; i < threads->len; i++) {
        const struct tl_stored_thread *thread = threads->pdata[i];

        for (guint j = 0; j < thread->waits->len; j++) {
            struct tl_stored_wait *wait = tl_stored_wait_at(thread, j);
            struct tl_context_key key = tl_builder_context_at(builder, wait->context)->key;

            if (key.kind != TL_WAIT_JOIN)
                continue;
            const struct tl_stored_thread *joined =
                tl_tasks_find(builder, (int32_t)wait->value, wait->end_ns);

            key.object = join_object(builder, by_role, joined);
            wait->context = tl_builder_context(builder, key)->index;
        }
    }
}
