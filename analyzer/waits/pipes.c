#include "pipes.h"

static void note_call(GHashTable *pipes, const struct tl_thread *thread,
                      const struct tl_object *object, enum tl_wait_kind kind)
{
    if (!object || object->kind != TL_OBJECT_PIPE ||
        (kind != TL_WAIT_READ && kind != TL_WAIT_WRITE))
        return;
    struct tl_pipe_ends *ends = g_hash_table_lookup(pipes, object->family);

    if (!ends) {
        ends = g_new0(struct tl_pipe_ends, 1);
        g_hash_table_insert(pipes, (void *)object->family, ends);
    }

    const struct tl_thread **end = kind == TL_WAIT_READ ? &ends->reader : &ends->writer;

    ends->crowded |= *end && *end != thread;
    *end = thread;
}

GHashTable *tl_find_pipe_ends(const struct tl_model *model)
{
    GHashTable *pipes = g_hash_table_new_full(NULL, NULL, NULL, g_free);

    for (guint i = 0; i < model->tallies->len; i++) {
        const struct tl_tally *tally = &g_array_index(model->tallies, struct tl_tally, i);

        note_call(pipes, tally->thread, tally->object, tally->kind);
    }
    for (guint i = 0; i < model->threads->len; i++) {
        const struct tl_thread *thread = model->threads->pdata[i];

        for (uint32_t j = 0; j < thread->wait_count; j++) {
            struct tl_wait wait = tl_thread_wait(thread, j);

            note_call(pipes, thread, wait.object, wait.kind);
        }
    }
    return pipes;
}

static void *route(const struct tl_thread *from, const struct tl_thread *to)
{
    return GSIZE_TO_POINTER((gsize)from->index * TL_MAX_THREADS + to->index);
}

GHashTable *tl_find_reply_pipes(const struct tl_model *model)
{
    g_autoptr(GHashTable) pipes = tl_find_pipe_ends(model);
    g_autoptr(GHashTable) routes = g_hash_table_new(NULL, NULL);
    GHashTable *reply_pipes = g_hash_table_new(NULL, NULL);
    GHashTableIter entries;
    void *family, *value;

    for (g_hash_table_iter_init(&entries, pipes);
         g_hash_table_iter_next(&entries, &family, &value);) {
        const struct tl_pipe_ends *ends = value;

        if (ends->reader && ends->writer)
            g_hash_table_add(routes, route(ends->writer, ends->reader));
        else
            g_hash_table_iter_remove(&entries);
    }
    for (g_hash_table_iter_init(&entries, pipes);
         g_hash_table_iter_next(&entries, &family, &value);) {
        const struct tl_pipe_ends *ends = value;

        if (g_hash_table_contains(routes, route(ends->reader, ends->writer)))
            g_hash_table_add(reply_pipes, family);
    }
    return reply_pipes;
}
