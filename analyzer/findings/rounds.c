#include "rounds.h"

#include "analyzer/common/activity.h"
#include "analyzer/model/bisect.h"
#include "analyzer/model/layout.h"
#include "analyzer/model/rows.h"
#include "analyzer/waits/hold_times.h"

struct waker {
    struct tl_rows *instants_ns; /* at which it woke or started another, in order */
};

struct wakers {
    GArray *by_thread; /* struct waker */
};

static void *list_wakes(struct tl_results *results)
{
    const GPtrArray *threads = results->model->threads;
    GArray *by_thread =
        g_array_set_size(g_array_new(false, false, sizeof(struct waker)), threads->len);
    struct waker *wakers = (void *)by_thread->data;

    for (guint i = 0; i < threads->len; i++)
        wakers[i].instants_ns = tl_rows_create(sizeof(int64_t));
    for (guint i = 0; i < threads->len; i++) {
        const struct tl_thread *thread = threads->pdata[i];

        if (thread->creator)
            tl_rows_append(wakers[thread->creator->index].instants_ns, &thread->start_ns, 1);
        for (uint32_t j = 0; j < thread->wait_count; j++) {
            struct tl_wait wait = tl_thread_wait(thread, j);

            if (wait.waker && tl_wait_kind_state(wait.kind) != TL_STATE_LOCK &&
                wait.kind != TL_WAIT_JOIN)
                tl_rows_append(wakers[wait.waker->index].instants_ns, &wait.wake_ns, 1);
        }
    }
    for (guint i = 0; i < threads->len; i++)
        tl_rows_sort(wakers[i].instants_ns, tl_compare_instants);
    return g_memdup2(&(struct wakers){by_thread}, sizeof(struct wakers));
}

static const struct tl_data_layout waker_layout =
    TL_LAYOUT(waker, TL_MEMBER(ROWS, waker, instants_ns));
static const struct tl_data_layout layout =
    TL_LAYOUT(wakers, TL_MEMBER(ARRAY, wakers, by_thread, &waker_layout));

static bool woke_in(struct tl_results *results, const struct tl_thread *thread, int64_t from_ns,
                    int64_t to_ns)
{
    static const struct tl_stored_analysis analysis = {"wakes", list_wakes, &layout,
                                                       .ignores_selection = true};
    static _Thread_local uint32_t hint;
    const struct wakers *wakers = tl_results_get_stored(results, &analysis);
    const struct tl_rows *wakes =
        g_array_index(wakers->by_thread, struct waker, thread->index).instants_ns;
    uint32_t first;

    TL_BISECT_NEAR(first, wakes->len, hint, TL_ROW(wakes, int64_t, first) >= from_ns);
    return first < wakes->len && TL_ROW(wakes, int64_t, first) <= to_ns;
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

    struct tl_wait next;

    return !tl_thread_wait_after(thread, step->to_ns, &next) ||
           next.begin_ns > step->to_ns + TL_TRIFLE_NS;
}
