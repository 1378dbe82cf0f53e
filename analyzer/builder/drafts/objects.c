/* The things that threads wait for. */
#include "drafts.h"

#include <string.h>

struct tl_stored_object *tl_objects_require(struct tl_builder *builder, uint32_t id,
                                            enum tl_wait_kind use)
{
    GPtrArray *objects = builder->model->base.objects;
    struct tl_stored_object *object =
        g_hash_table_lookup(builder->objects_by_id, GUINT_TO_POINTER(id));

    if (!id)
        return NULL;
    if (!object) {
        object = g_new(struct tl_stored_object, 1);
        *object = (struct tl_stored_object){
            .base = {.index = objects->len, .made_at = tl_stacks_find(builder, 0)},
            .contexts = builder->model->contexts,
            .draft = g_new0(struct tl_object_draft, 1),
        };
        object->draft->id = id;
        g_ptr_array_add(objects, object);
        g_hash_table_insert(builder->objects_by_id, GUINT_TO_POINTER(id), object);
    }
    if (object->base.kind == TL_OBJECT_UNKNOWN)
        object->base.kind = tl_wait_kind_object(use);
    return object;
}

struct tl_stored_object *tl_objects_make_up(struct tl_builder *builder, enum tl_wait_kind use)
{
    while (g_hash_table_contains(builder->objects_by_id,
                                 GUINT_TO_POINTER(UINT32_MAX - builder->made_up_objects)))
        builder->made_up_objects++;
    return tl_objects_require(builder, UINT32_MAX - builder->made_up_objects, use);
}

void tl_object_draft_destroy(struct tl_object_draft *draft)
{
    g_clear_pointer(&draft->wakes, tl_rows_destroy);
    g_free(draft);
}

static const char *text_unless_empty(struct tl_builder *builder, const char *text)
{
    return text && *text ? tl_builder_text(builder, text) : NULL;
}

/* A variable that a compiler or a standard library made up means nothing to the program's author.
 */
static void adapt_runtime_name(struct tl_builder *builder, struct tl_stored_object *object)
{
    static const char critical_prefix[] = ".gomp_critical_user_";
    const char *variable = object->draft->variable;

    if (variable && g_str_has_prefix(variable, "std::__detail::")) {
        object->base.name = object->draft->variable = NULL;
    } else if (variable && g_str_has_prefix(variable, critical_prefix)) {
        /* Clang adds ".var", and has a variable for the section without a name too. */
        const char *section = variable + strlen(critical_prefix);
        g_autofree char *name =
            g_strdup_printf("critical(%.*s)", (int)strcspn(section, "."), section);

        object->base.name = object->draft->variable = tl_builder_text(builder, name);
    }
}

void tl_objects_feed(struct tl_builder *builder, const struct tl_event *event)
{
    struct tl_stored_object *object = tl_objects_require(builder, event->object.id, TL_WAIT_OTHER);

    if (!object)
        return;
    if (event->type == TL_EVENT_OBJECT_LABEL) {
        object->draft->label = text_unless_empty(builder, event->object.name);
        return;
    }
    if (event->object.kind != TL_OBJECT_UNKNOWN &&
        (unsigned)event->object.kind < TL_OBJECT_KIND_COUNT)
        object->base.kind = event->object.kind;
    object->base.name = text_unless_empty(builder, event->object.name);
    object->draft->variable = text_unless_empty(builder, event->object.variable);
    adapt_runtime_name(builder, object);
    object->draft->made_at = event->object.made_at;
    object->draft->shared_key = event->object.shared_key;
    object->base.shared = event->object.shared_key != 0;
}

static void move_elements(struct tl_rows **to, struct tl_rows **from)
{
    if (!*to)
        *to = g_steal_pointer(from);
    else if (*from)
        tl_rows_append(*to, (*from)->data, (*from)->len);
}

static void absorb(struct tl_builder *builder, struct tl_stored_object *kept,
                   struct tl_stored_object *twin)
{
    move_elements(&kept->holds, &twin->holds);
    move_elements(&kept->draft->wakes, &twin->draft->wakes);
    if (!kept->draft->made_at)
        kept->draft->made_at = twin->draft->made_at;
    if (!kept->draft->label)
        kept->draft->label = twin->draft->label;
    if (!kept->base.name) {
        kept->base.name = twin->base.name;
        kept->draft->variable = twin->draft->variable;
    }
    g_hash_table_insert(builder->objects_by_id, GUINT_TO_POINTER(twin->draft->id), kept);
    g_clear_pointer(&twin->draft, tl_object_draft_destroy);
}

/* Each process defines its own id for an object in shared memory. They become one. */
void tl_objects_merge_shared(struct tl_builder *builder)
{
    GPtrArray *objects = builder->model->base.objects;
    g_autoptr(GHashTable) by_key = g_hash_table_new(g_int64_hash, g_int64_equal);
    guint kept = 0;

    for (guint i = 0; i < objects->len; i++) {
        struct tl_stored_object *object = objects->pdata[i];
        uint64_t *key = &object->draft->shared_key;
        struct tl_stored_object *first = *key ? g_hash_table_lookup(by_key, key) : NULL;

        if (first && first->base.kind == object->base.kind) {
            absorb(builder, first, object);
            continue;
        }
        if (*key)
            g_hash_table_replace(by_key, key, object);
        objects->pdata[i] = objects->pdata[kept];
        object->base.index = kept;
        objects->pdata[kept++] = object;
    }
    g_ptr_array_set_size(objects, (gint)kept);
    for (guint i = 0; i < objects->len; i++) {
        struct tl_stored_object *object = objects->pdata[i];

        object->base.made_at = tl_stacks_find(builder, object->draft->made_at);
        if (object->draft->label) {
            object->draft->variable = object->draft->label;
            object->base.name = NULL;
        }
    }
}
