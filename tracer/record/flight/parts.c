#include "parts.h"

#include "tracer/record/system/failure.h"

#include <pthread.h>
#include <unistd.h>

struct tl_parts {
    char *folder;
    GArray *list; /* struct tl_trace_part */
    int64_t bytes;
    GPtrArray *doomed; /* the paths that `remover` is removing, or NULL */
    pthread_t remover;
};

static void clear_part(void *part)
{
    g_ptr_array_unref(((struct tl_trace_part *)part)->files);
}

struct tl_parts *tl_parts_create(const char *trace_folder)
{
    struct tl_parts *parts = g_new0(struct tl_parts, 1);

    parts->folder = g_strdup(trace_folder);
    parts->list = g_array_new(false, false, sizeof(struct tl_trace_part));
    g_array_set_clear_func(parts->list, clear_part);
    return parts;
}

void tl_parts_destroy(struct tl_parts *parts)
{
    tl_parts_await_removal(parts);
    g_array_unref(parts->list);
    g_free(parts->folder);
    g_free(parts);
}

void tl_parts_add(struct tl_parts *parts, struct tl_trace_part part)
{
    g_array_append_val(parts->list, part);
    parts->bytes += part.bytes;
}

const struct tl_trace_part *tl_parts_at(const struct tl_parts *parts, unsigned index)
{
    return index < parts->list->len ? &g_array_index(parts->list, struct tl_trace_part, index)
                                    : NULL;
}

int64_t tl_parts_bytes(const struct tl_parts *parts)
{
    return parts->bytes;
}

static void *remove_files(void *doomed)
{
    const GPtrArray *paths = doomed;

    for (unsigned i = 0; i < paths->len; i++)
        unlink(paths->pdata[i]);
    return NULL;
}

void tl_parts_drop_oldest(struct tl_parts *parts, unsigned count)
{
    tl_parts_await_removal(parts);
    parts->doomed = g_ptr_array_new_with_free_func(g_free);
    for (unsigned i = 0; i < count; i++) {
        const struct tl_trace_part *part = tl_parts_at(parts, i);

        for (unsigned k = 0; k < part->files->len; k++)
            g_ptr_array_add(parts->doomed,
                            g_build_filename(parts->folder, part->files->pdata[k], NULL));
        parts->bytes -= part->bytes;
    }
    g_array_remove_range(parts->list, 0, count);
    if (pthread_create(&parts->remover, NULL, remove_files, parts->doomed) != 0) {
        remove_files(parts->doomed);
        g_clear_pointer(&parts->doomed, g_ptr_array_unref);
    }
}

void tl_parts_await_removal(struct tl_parts *parts)
{
    if (parts->doomed)
        pthread_join(parts->remover, NULL);
    g_clear_pointer(&parts->doomed, g_ptr_array_unref);
}

bool tl_parts_link(const struct tl_parts *parts, const char *folder, GError **error)
{
    for (unsigned i = 0; i < parts->list->len; i++) {
        const GPtrArray *files = tl_parts_at(parts, i)->files;

        for (unsigned k = 0; k < files->len; k++) {
            g_autofree char *from = g_build_filename(parts->folder, files->pdata[k], NULL);
            g_autofree char *to = g_build_filename(folder, files->pdata[k], NULL);

            if (link(from, to) != 0)
                return tl_fail_errno(error, "cannot make a hard link to %s", from);
        }
    }
    return true;
}
