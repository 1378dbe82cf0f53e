/* Turns the requests to pause and resume into each thread's pauses. */
#include "settle.h"

void tl_pauses_feed(struct tl_builder *builder, const struct tl_event *event)
{
    struct tl_pause_request request = {event->pause.at_ns, builder->pause_requests->len, event->tid,
                                       event->pause.scope, event->pause.paused};

    if ((unsigned)request.scope < TL_PAUSE_SCOPE_COUNT)
        g_array_append_val(builder->pause_requests, request);
}

/* Groups the requests by what they are for: NULL for the run, a process, or a thread. */
static GHashTable *group_requests(struct tl_builder *builder)
{
    GHashTable *lists = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);

    for (guint i = 0; i < builder->pause_requests->len; i++) {
        struct tl_pause_request *request =
            &g_array_index(builder->pause_requests, struct tl_pause_request, i);

        request->at_ns = tl_builder_clamped(builder, request->at_ns);
        const struct tl_stored_thread *thread =
            tl_tasks_find(builder, request->tid, request->at_ns);

        if (request->scope != TL_PAUSE_RUN && !thread)
            continue;
        const void *target = request->scope == TL_PAUSE_RUN ? NULL
                             : request->scope == TL_PAUSE_PROCESS
                                 ? (const void *)thread->base.process
                                 : thread;

        if (!g_hash_table_contains(lists, target))
            g_hash_table_insert(lists, (void *)target, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(lists, target), request);
    }
    return lists;
}

/* Takes whichever request was written first from the lists, of which any may be NULL. */
static const struct tl_pause_request *take_next(const GPtrArray *const lists[TL_PAUSE_SCOPE_COUNT],
                                                guint next[TL_PAUSE_SCOPE_COUNT])
{
    const struct tl_pause_request *first = NULL;

    for (int scope = 0; scope < TL_PAUSE_SCOPE_COUNT; scope++) {
        const struct tl_pause_request *request = lists[scope] && next[scope] < lists[scope]->len
                                                     ? lists[scope]->pdata[next[scope]]
                                                     : NULL;

        if (request && (!first || request->place < first->place))
            first = request;
    }
    if (first)
        next[first->scope]++;
    return first;
}

/* Between the run and a process the last request counts. A thread's own comes on top. */
static GArray *follow_requests(const GPtrArray *const lists[TL_PAUSE_SCOPE_COUNT], int64_t start_ns,
                               int64_t end_ns)
{
    guint next[TL_PAUSE_SCOPE_COUNT] = {0};
    bool with_process = false, by_itself = false;
    GArray *pauses = NULL;

    for (int64_t now_ns = start_ns; now_ns < end_ns;) {
        const struct tl_pause_request *request = take_next(lists, next);
        int64_t until_ns = request ? CLAMP(request->at_ns, now_ns, end_ns) : end_ns;

        if (with_process || by_itself)
            tl_pauses_append(&pauses, (struct tl_pause){now_ns, until_ns});
        if (request)
            *(request->scope == TL_PAUSE_THREAD ? &by_itself : &with_process) = request->paused;
        now_ns = until_ns;
    }
    return pauses;
}

void tl_pauses_settle(struct tl_builder *builder)
{
    struct tl_model *model = &builder->model->base;
    g_autoptr(GHashTable) lists = group_requests(builder);
    const GPtrArray *run_requests = g_hash_table_lookup(lists, NULL);

    int64_t last_end_ns = 0;

    if (!builder->pause_requests->len)
        return;
    for (guint i = 0; i < model->threads->len; i++) {
        struct tl_thread *thread = model->threads->pdata[i];

        thread->pauses = follow_requests(
            (const GPtrArray *[]){run_requests, g_hash_table_lookup(lists, thread->process),
                                  g_hash_table_lookup(lists, thread)},
            thread->start_ns, thread->end_ns);
        last_end_ns = MAX(last_end_ns, thread->end_ns);
    }
    g_autoptr(GArray) run_pauses =
        follow_requests((const GPtrArray *[]){run_requests, NULL, NULL}, 0, model->duration_ns);

    model->pauses = tl_pauses_shared_by(model->threads, run_pauses);
    /* A program that ends paused stays so for the moment that the recorder takes to notice. */
    if (tl_pauses_contain(model->pauses, last_end_ns - 1))
        tl_pauses_append(&model->pauses, (struct tl_pause){last_end_ns, model->duration_ns});
}
