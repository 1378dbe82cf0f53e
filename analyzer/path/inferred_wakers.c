#include "inferred_wakers.h"

#include "analyzer/common/activity.h"
#include "analyzer/model/bisect.h"
#include "analyzer/waits/pipes.h"

/* A child signals its parent shortly before it ends, and the parent may have to await a core. */
#define SIGNAL_LEAD_NS 1000000
#define MOST_SIGNAL_LAG_NS 5000000
#define MOST_CHILDREN_SEARCHED 16

struct tl_waker_clues {
    const struct tl_model *model;
    const struct tl_pipe_ends *pipes; /* by family; NULL where the kernel names wakers */
    GPtrArray *children; /* struct tl_thread: the main ones of child processes, by their ends */
};

static void *gather(struct tl_results *results)
{
    const struct tl_model *model = results->model;
    struct tl_waker_clues clues = {model, NULL, g_ptr_array_new()};

    if (tl_model_scheduler_in(model, 0, model->duration_ns) != TL_SCHEDULER_TRACEPOINTS)
        clues.pipes = tl_pipe_ends_of(results);
    for (guint i = 0; i < model->threads->len; i++) {
        struct tl_thread *thread = model->threads->pdata[i];

        if (thread->tid == thread->process->pid && thread->creator)
            g_ptr_array_add(clues.children, thread);
    }
    g_ptr_array_sort(clues.children, tl_compare_thread_ends);
    return g_memdup2(&clues, sizeof clues);
}

static void destroy(void *result)
{
    struct tl_waker_clues *clues = result;

    g_ptr_array_unref(clues->children);
    g_free(clues);
}

const struct tl_waker_clues *tl_waker_clues_of(struct tl_results *results)
{
    static const struct tl_analysis analysis = {gather, destroy};

    return tl_results_get(results, &analysis);
}

static void link_to_pipe(const struct tl_waker_clues *clues, const struct tl_thread *thread,
                         struct tl_wait *wait)
{
    const struct tl_pipe_ends *ends = &clues->pipes[wait->object->family->index];
    const struct tl_thread *peer = ends->crowded                 ? NULL
                                   : wait->kind == TL_WAIT_READ  ? ends->writer
                                   : wait->kind == TL_WAIT_WRITE ? ends->reader
                                                                 : NULL;

    if (!peer || peer == thread || peer->end_ns < wait->begin_ns)
        return;

    struct tl_segment_cursor cursor = tl_segments_in(thread, wait->begin_ns, wait->end_ns);

    for (struct tl_segment segment; tl_segment_next(&cursor, &segment);) {
        if (tl_state_blocks(segment.state) && segment.end_ns > peer->start_ns) {
            wait->waker = peer;
            wait->wake_ns = segment.end_ns;
        }
    }
}

/* To the last child of the thread's process that ended in the wait, after that instant. */
static void link_to_child(const struct tl_waker_clues *clues, const struct tl_thread *thread,
                          struct tl_wait *wait, int64_t after_ns)
{
    const struct tl_thread *const *children = (const void *)clues->children->pdata;
    uint32_t end;

    TL_BISECT(end, clues->children->len, children[end]->end_ns > wait->end_ns + SIGNAL_LEAD_NS);
    for (uint32_t i = end; i-- > 0 && end - i <= MOST_CHILDREN_SEARCHED &&
                           children[i]->end_ns > MAX(after_ns, wait->begin_ns);) {
        if (children[i]->creator->process == thread->process) {
            wait->waker = children[i];
            wait->wake_ns = MIN(children[i]->end_ns, wait->end_ns);
            return;
        }
    }
}

void tl_infer_waker(const struct tl_waker_clues *clues, const struct tl_thread *thread,
                    struct tl_wait *wait)
{
    if (!clues->pipes || wait->waker ||
        (wait->outcome != TL_OUTCOME_DONE && wait->outcome != TL_OUTCOME_FAILED) ||
        tl_model_scheduler_in(clues->model, wait->begin_ns, wait->end_ns) ==
            TL_SCHEDULER_TRACEPOINTS)
        return;
    if (wait->object && wait->object->kind == TL_OBJECT_PIPE && wait->outcome == TL_OUTCOME_DONE)
        link_to_pipe(clues, thread, wait);
    if (!wait->waker && (wait->kind == TL_WAIT_POLL || wait->kind == TL_WAIT_SIGNAL))
        link_to_child(clues, thread, wait, wait->end_ns - MOST_SIGNAL_LAG_NS);
}

void tl_infer_awaited_child(const struct tl_waker_clues *clues, const struct tl_thread *thread,
                            struct tl_wait *wait)
{
    if (wait->follows_try && !wait->waker)
        link_to_child(clues, thread, wait, wait->begin_ns);
}
