/* Makes and frees the builder, and interns its contexts and texts. */
#include "drafts.h"

#include <string.h>

static guint hash_context(const void *pointer)
{
    const struct tl_context_key *key = pointer;
    const uint32_t members[] = {key->thread,      key->object, key->stack,
                                key->released_at, key->call,   key->kind << 16 | key->flags};
    uint32_t hash = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(members); i++)
        hash = (hash + members[i]) * 0x9e3779b1U;
    return hash;
}

static gboolean equal_contexts(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct tl_context_key)) == 0;
}

static void resolve_context(struct tl_builder *builder, struct tl_context *context)
{
    context->thread = builder->threads_by_serial->pdata[context->key.thread];
    context->object = tl_objects_require(builder, context->key.object, context->key.kind);
    context->stack = tl_stacks_find(builder, context->key.stack);
    context->call = g_quark_to_string(context->key.call);
    context->released_at = tl_stacks_find(builder, context->key.released_at);
}

struct tl_context *tl_builder_context(struct tl_builder *builder, struct tl_context_key key)
{
    struct tl_context **recent =
        &builder->recent_contexts[hash_context(&key) >> (32 - TL_RECENT_BITS)];

    if (*recent && equal_contexts(*recent, &key))
        return *recent;

    struct tl_context *context = g_hash_table_lookup(builder->context_set, &key);

    if (!context) {
        context = g_new(struct tl_context, 1);
        *context = (struct tl_context){.key = key, .index = builder->model->contexts->len};
        resolve_context(builder, context);
        g_ptr_array_add(builder->model->contexts, context);
        g_hash_table_add(builder->context_set, context);
    }
    return *recent = context;
}

void tl_builder_change_context(struct tl_builder *builder, struct tl_context *context,
                               enum tl_wait_kind kind)
{
    if (g_hash_table_lookup(builder->context_set, context) == context)
        g_hash_table_remove(builder->context_set, context);
    builder->recent_contexts[hash_context(context) >> (32 - TL_RECENT_BITS)] = NULL;
    context->key.kind = kind;
}

void tl_builder_resolve_contexts(struct tl_builder *builder)
{
    for (guint i = 0; i < builder->model->contexts->len; i++)
        resolve_context(builder, tl_builder_context_at(builder, i));
}

const char *tl_builder_text(struct tl_builder *builder, const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;

    return valid ? g_string_chunk_insert_const(builder->model->text, valid) : NULL;
}

GQuark tl_builder_quark(const char *text)
{
    g_autofree char *valid = text && *text ? g_utf8_make_valid(text, -1) : NULL;

    return g_quark_from_string(valid);
}

struct tl_builder *tl_builder_create(const struct tl_model_options *options)
{
    struct tl_builder *builder = g_new(struct tl_builder, 1);

    *builder = (struct tl_builder){
        .model = tl_stored_model_create(),
        .skip_frames = options ? options->skip_frames : NULL,
        .just_my_code = options && options->just_my_code,
        .last_ns = INT64_MIN,
        .cut_at_ns = INT64_MIN,
        .threads_by_serial = g_ptr_array_new(),
        .threads_by_tid = g_hash_table_new(NULL, NULL),
        .processes_by_pid = g_hash_table_new(NULL, NULL),
        .stacks_by_id = g_hash_table_new(NULL, NULL),
        .objects_by_id = g_hash_table_new(NULL, NULL),
        .context_set = g_hash_table_new(hash_context, equal_contexts),
        .tallies_by_context = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .transfers = g_array_new(false, false, sizeof(struct tl_raw_transfer)),
        .pause_requests = g_array_new(false, false, sizeof(struct tl_pause_request)),
        .counters_by_context = g_hash_table_new(NULL, NULL),
        .skipped_functions = g_hash_table_new(NULL, NULL),
    };
    g_ptr_array_add(builder->threads_by_serial, NULL);
    tl_stacks_start(builder);
    tl_builder_context(builder, (struct tl_context_key){0});
    return builder;
}

static uint32_t find_wait_kinds(const struct tl_stored_thread *thread)
{
    uint32_t kinds = 0;

    for (uint32_t i = 0; i < thread->waits->len; i++)
        kinds |=
            1U << tl_context_at(thread->contexts, tl_stored_wait_at(thread, i)->context)->key.kind;
    return kinds;
}

struct tl_model *tl_builder_dismantle(struct tl_builder *builder)
{
    struct tl_model *model = &builder->model->base;

    for (guint i = 0; i < model->threads->len; i++) {
        struct tl_stored_thread *thread = model->threads->pdata[i];

        thread->base.wait_count = thread->waits->len;
        thread->absent_waits = ~find_wait_kinds(thread);
        g_clear_pointer(&thread->draft, tl_thread_draft_destroy);
    }
    for (guint i = 0; i < model->objects->len; i++) {
        struct tl_stored_object *object = model->objects->pdata[i];

        object->base.hold_count = TL_LENGTH(object->holds);
        g_clear_pointer(&object->draft, tl_object_draft_destroy);
    }
    for (guint i = 0; i < model->processes->len; i++)
        g_clear_slist(&((struct tl_process_draft *)model->processes->pdata[i])->threads, NULL);
    g_clear_error(&builder->error);
    g_ptr_array_unref(builder->threads_by_serial);
    g_hash_table_unref(builder->threads_by_tid);
    g_hash_table_unref(builder->processes_by_pid);
    g_hash_table_unref(builder->stacks_by_id);
    g_hash_table_unref(builder->stack_set);
    g_hash_table_unref(builder->objects_by_id);
    g_hash_table_unref(builder->context_set);
    g_hash_table_unref(builder->tallies_by_context);
    g_array_unref(builder->transfers);
    g_clear_pointer(&builder->samples, g_array_unref);
    g_clear_pointer(&builder->positions, g_array_unref);
    g_clear_pointer(&builder->hold_samples, tl_rows_destroy);
    g_clear_pointer(&builder->sums, g_array_unref);
    g_array_unref(builder->pause_requests);
    g_hash_table_unref(builder->counters_by_context);
    g_hash_table_unref(builder->skipped_functions);
    g_free(builder);
    return model;
}

bool tl_is_in_wrapped_wait(const struct tl_builder *builder, const struct tl_stored_thread *thread,
                           int64_t time_ns)
{
    uint32_t i;

    TL_BISECT(i, thread->waits->len, tl_stored_wait_at(thread, i)->end_ns > time_ns);
    return i < thread->waits->len && tl_stored_wait_at(thread, i)->begin_ns <= time_ns &&
           !tl_builder_context_at(builder, tl_stored_wait_at(thread, i)->context)->call;
}
