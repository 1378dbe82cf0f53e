/*
 * glibc carries out POSIX AIO on threads of its own, and the wrappers learn of a completion only
 * when the program asks. It cannot have come later than the last moment at which one of them ran.
 */
#include "states.h"

struct run {
    int64_t start_ns, end_ns;
};

/* glibc starts its helpers without passing the wrapper of pthread_create. */
static bool is_helper(const struct tl_stored_thread *thread)
{
    return thread->base.tid != thread->base.process->pid && !thread->draft->routine;
}

static int compare_runs(const void *a, const void *b)
{
    return TL_COMPARE(((const struct run *)a)->start_ns, ((const struct run *)b)->start_ns);
}

/* When any helper of the process ran or may have, in order. Each ends no sooner than the last. */
static GArray *gather_runs(const struct tl_model *model, const struct tl_process *process)
{
    GArray *runs = g_array_new(false, false, sizeof(struct run));

    for (guint i = 0; i < model->threads->len; i++) {
        const struct tl_stored_thread *thread = model->threads->pdata[i];

        if (thread->base.process != process || !is_helper(thread))
            continue;
        for (uint32_t j = 0; j < thread->base.segment_count; j++) {
            struct tl_segment segment = tl_thread_segment(&thread->base, j);
            struct run run = {segment.start_ns, segment.end_ns};

            if (segment.state == TL_STATE_RUNNING || segment.state >= TL_STATE_PAUSED)
                g_array_append_val(runs, run);
        }
    }
    g_array_sort(runs, compare_runs);
    for (guint i = 1; i < runs->len; i++) {
        struct run *run = &g_array_index(runs, struct run, i);

        run->end_ns = MAX(run->end_ns, run[-1].end_ns);
    }
    return runs;
}

/* The end of the last run that began before this instant, or 0. */
static int64_t last_end_ns(const GArray *runs, int64_t time_ns)
{
    guint low = 0;

    for (guint high = runs->len; low < high;) {
        guint middle = low + (high - low) / 2;

        if (g_array_index(runs, struct run, middle).start_ns < time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? g_array_index(runs, struct run, low - 1).end_ns : 0;
}

void tl_aio_find_completions(struct tl_builder *builder)
{
    const struct tl_model *model = &builder->model->base;
    g_autoptr(GHashTable) by_process =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);

    for (guint i = 0; i < model->transfers->len; i++) {
        struct tl_transfer *transfer = &g_array_index(model->transfers, struct tl_transfer, i);
        const struct tl_process *process = transfer->thread->process;

        if (transfer->interface != TL_TRANSFER_POSIX_AIO)
            continue;
        if (!g_hash_table_contains(by_process, process))
            g_hash_table_insert(by_process, (void *)process, gather_runs(model, process));
        int64_t end_ns = last_end_ns(g_hash_table_lookup(by_process, process), transfer->end_ns);

        if (end_ns > transfer->begin_ns)
            transfer->end_ns = MIN(transfer->end_ns, end_ns);
    }
    for (guint i = 0; i < model->threads->len; i++) {
        struct tl_stored_thread *thread = model->threads->pdata[i];
        const struct tl_stored_thread *creator = (const void *)thread->base.creator;

        /* What a helper starts runs the program's own notification function. */
        thread->base.serves_aio = g_hash_table_contains(by_process, thread->base.process) &&
                                  is_helper(thread) && !(creator && is_helper(creator));
    }
}
