#include "rounds.h"

#include "analyzer/common/activity.h"
#include "analyzer/model/bisect.h"
#include "analyzer/waits/hold_times.h"

/* By thread: the instants at which it woke another, in order. */
static void *list_wakes(struct tl_results *results)
{
    const GPtrArray *threads = results->model->threads;
    GPtrArray *lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);

    for (guint i = 0; i < threads->len; i++)
        g_ptr_array_add(lists, g_array_new(false, false, sizeof(int64_t)));
    for (guint i = 0; i < threads->len; i++) {
        const struct tl_thread *thread = threads->pdata[i];

        if (thread->creator)
            g_array_append_val(lists->pdata[thread->creator->index], thread->start_ns);
        for (uint32_t j = 0; j < thread->wait_count; j++) {
            struct tl_wait wait = tl_thread_wait(thread, j);

            if (wait.waker && tl_wait_kind_state(wait.kind) != TL_STATE_LOCK &&
                wait.kind != TL_WAIT_JOIN)
                g_array_append_val(lists->pdata[wait.waker->index], wait.wake_ns);
        }
    }
    for (guint i = 0; i < lists->len; i++)
        g_array_sort(lists->pdata[i], tl_compare_instants);
    return lists;
}

static bool woke_in(struct tl_results *results, const struct tl_thread *thread, int64_t from_ns,
                    int64_t to_ns)
{
    static const struct tl_analysis analysis = {list_wakes, (GDestroyNotify)g_ptr_array_unref};
    const GArray *wakes =
        ((const GPtrArray *)tl_results_get(results, &analysis))->pdata[thread->index];
    uint32_t first;

    TL_BISECT(first, wakes->len, g_array_index(wakes, int64_t, first) >= from_ns);
    return first < wakes->len && g_array_index(wakes, int64_t, first) <= to_ns;
}

struct tl_round tl_round_after(struct tl_results *results, const struct tl_thread *thread,
                               uint32_t index)
{
    int64_t from_ns = tl_thread_wait(thread, index).end_ns;
    struct tl_round round = {0};

    while (!round.has_next && ++index < thread->wait_count) {
        round.next = tl_thread_wait(thread, index);
        round.has_next = tl_wait_kind_state(round.next.kind) != TL_STATE_LOCK &&
                         round.next.kind != TL_WAIT_TRACER;
    }

    int64_t to_ns = round.has_next ? round.next.begin_ns : MAX(thread->own_to_ns, from_ns);

    round.work_ns = tl_thread_work_ns(thread, from_ns, to_ns);
    round.woke = woke_in(results, thread, from_ns, to_ns);
    return round;
}

/* Each wait ends by taking the mutex again, which is counted there. */
const struct tl_object *tl_find_mutex_of(const struct tl_model *model, const char *role,
                                         const struct tl_stack *stack)
{
    for (guint i = 0; i < model->tallies->len; i++) {
        const struct tl_tally *tally = &g_array_index(model->tallies, struct tl_tally, i);

        if (tally->kind == TL_WAIT_LOCK && tally->thread->role == role &&
            tally->stack->caller == stack->caller)
            return tally->object;
    }
    return NULL;
}

bool tl_step_has_work(const struct tl_step *step)
{
    const struct tl_thread *thread = step->thread;

    if (step->wait || !tl_state_queues(step->state))
        return !step->wait && tl_state_computes(step->state);

    uint32_t next = tl_thread_find_wait(thread, step->to_ns);

    return next == thread->wait_count ||
           tl_thread_wait(thread, next).begin_ns > step->to_ns + TL_TRIFLE_NS;
}
