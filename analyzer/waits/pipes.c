#include "pipes.h"

#include "analyzer/model/layout.h"

#define PIPE_WAITS (1U << TL_WAIT_READ | 1U << TL_WAIT_WRITE)

struct pipes {
    GArray *by_family; /* struct tl_pipe_ends */
};

static void note_call(struct tl_pipe_ends *pipes, const struct tl_thread *thread,
                      const struct tl_object *object, enum tl_wait_kind kind)
{
    if (!object || object->kind != TL_OBJECT_PIPE ||
        (kind != TL_WAIT_READ && kind != TL_WAIT_WRITE))
        return;

    struct tl_pipe_ends *ends = &pipes[object->family->index];
    const struct tl_thread **end = kind == TL_WAIT_READ ? &ends->reader : &ends->writer;

    ends->crowded |= *end && *end != thread;
    *end = thread;
}

static void *route(const struct tl_thread *from, const struct tl_thread *to)
{
    return GSIZE_TO_POINTER((gsize)from->index * TL_MAX_THREADS + to->index);
}

static void find_answered(struct tl_pipe_ends *pipes, guint count)
{
    g_autoptr(GHashTable) routes = g_hash_table_new(NULL, NULL);

    for (struct tl_pipe_ends *ends = pipes; ends < pipes + count; ends++) {
        if (ends->reader && ends->writer)
            g_hash_table_add(routes, route(ends->writer, ends->reader));
    }
    for (struct tl_pipe_ends *ends = pipes; ends < pipes + count; ends++)
        ends->is_answered = ends->reader && ends->writer &&
                            g_hash_table_contains(routes, route(ends->reader, ends->writer));
}

static void *analyze(struct tl_results *results)
{
    const struct tl_model *model = results->model;
    GArray *by_family = g_array_set_size(g_array_new(false, true, sizeof(struct tl_pipe_ends)),
                                         model->families->len + 1);
    struct tl_pipe_ends *pipes = (void *)by_family->data;

    for (guint i = 0; i < model->tallies->len; i++) {
        const struct tl_tally *tally = &g_array_index(model->tallies, struct tl_tally, i);

        note_call(pipes, tally->thread, tally->object, tally->kind);
    }
    for (guint i = 0; i < model->threads->len; i++) {
        const struct tl_thread *thread = model->threads->pdata[i];

        for (uint32_t j = 0;
             (j = tl_thread_skip_waits(thread, j, PIPE_WAITS, INT64_MAX)) != TL_NO_WAIT; j++) {
            struct tl_wait wait = tl_thread_wait(thread, j);

            note_call(pipes, thread, wait.object, wait.kind);
        }
    }
    find_answered(pipes, model->families->len);
    return g_memdup2(&(struct pipes){by_family}, sizeof(struct pipes));
}

static const struct tl_data_layout ends_layout = TL_LAYOUT(
    tl_pipe_ends, TL_MEMBER(LINK, tl_pipe_ends, reader), TL_MEMBER(LINK, tl_pipe_ends, writer));
static const struct tl_data_layout layout =
    TL_LAYOUT(pipes, TL_MEMBER(ARRAY, pipes, by_family, &ends_layout));

const struct tl_pipe_ends *tl_pipe_ends_of(struct tl_results *results)
{
    static const struct tl_stored_analysis analysis = {"pipes", analyze, &layout,
                                                       .ignores_selection = true};
    const struct pipes *pipes = tl_results_get_stored(results, &analysis);

    return (const void *)pipes->by_family->data;
}
