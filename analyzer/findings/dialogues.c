#include "dialogues.h"

#include "analyzer/pipes.h"

static void *route(const struct tl_thread *from, const struct tl_thread *to)
{
    return GSIZE_TO_POINTER((gsize)from->index * TL_MAX_THREADS + to->index);
}

GHashTable *tl_find_dialogues(const struct tl_model *model)
{
    g_autoptr(GHashTable) pipes = tl_find_pipe_ends(model);
    g_autoptr(GHashTable) routes = g_hash_table_new(NULL, NULL);
    GHashTable *dialogues = g_hash_table_new(NULL, NULL);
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
            g_hash_table_add(dialogues, family);
    }
    return dialogues;
}
