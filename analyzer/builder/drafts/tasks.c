/* Tells which thread and process an id means, given that the kernel reuses ids. */
#include "drafts.h"

/* On a crowded machine, from the wrappers' last word to the kernel's. */
#define LONGEST_EXIT_NS 1000000000

static struct tl_stored_thread *latest(const struct tl_builder *builder, int32_t tid)
{
    return g_hash_table_lookup(builder->threads_by_tid, GINT_TO_POINTER(tid));
}

struct tl_stored_thread *tl_tasks_find(const struct tl_builder *builder, int32_t tid,
                                       int64_t time_ns)
{
    struct tl_stored_thread *thread = tid ? latest(builder, tid) : NULL;

    while (thread && thread->base.start_ns > time_ns && thread->draft->earlier)
        thread = thread->draft->earlier;
    return thread;
}

static void end_thread(struct tl_stored_thread *thread, int64_t time_ns)
{
    thread->base.end_ns = time_ns;
    thread->draft->ended = true;
}

static struct tl_stored_thread *start_thread(struct tl_builder *builder, int32_t tid,
                                             int64_t time_ns)
{
    struct tl_stored_thread *earlier = latest(builder, tid);

    if (builder->threads_by_serial->len > TL_MAX_THREADS) {
        g_set_error(&builder->error, TL_ERROR, TL_ERROR_FAILED,
                    "the recording has more threads than the limit of %d", TL_MAX_THREADS);
        return NULL;
    }
    struct tl_stored_thread *thread = g_new(struct tl_stored_thread, 1);

    *thread = (struct tl_stored_thread){
        .base = {.tid = tid, .start_ns = time_ns, .cpu_ns = TL_UNMEASURED},
        .contexts = builder->model->contexts,
        .segments = tl_rows_create(sizeof(struct tl_stored_segment)),
        .waits = tl_rows_create(sizeof(struct tl_stored_wait)),
        .draft = g_new(struct tl_thread_draft, 1),
    };
    *thread->draft = (struct tl_thread_draft){
        .serial = builder->threads_by_serial->len,
        .earlier = earlier,
        .sched_events = tl_rows_create(sizeof(struct tl_sched_event)),
    };
    if (earlier && !earlier->draft->ended)
        end_thread(earlier, time_ns);
    g_ptr_array_add(builder->model->base.threads, thread);
    g_ptr_array_add(builder->threads_by_serial, thread);
    g_hash_table_insert(builder->threads_by_tid, GINT_TO_POINTER(tid), thread);
    return thread;
}

void tl_thread_draft_destroy(struct tl_thread_draft *draft)
{
    g_clear_pointer(&draft->sched_events, tl_rows_destroy);
    g_clear_pointer(&draft->readings, g_array_unref);
    g_slist_free(draft->open_spans);
    g_free(draft);
}

struct tl_stored_thread *tl_tasks_require(struct tl_builder *builder, int32_t tid, int64_t time_ns)
{
    struct tl_stored_thread *thread =
        tid ? tl_tasks_find(builder, tid, time_ns) : latest(builder, 0);

    return thread ? thread : start_thread(builder, tid, time_ns);
}

struct tl_process_draft *tl_tasks_process(struct tl_builder *builder, int32_t pid, bool anew)
{
    GPtrArray *processes = builder->model->base.processes;
    struct tl_process_draft *process =
        g_hash_table_lookup(builder->processes_by_pid, GINT_TO_POINTER(pid));

    if (process && !anew)
        return process;
    process = g_new(struct tl_process_draft, 1);
    *process = (struct tl_process_draft){.base.pid = pid, .index = processes->len};
    g_ptr_array_add(processes, process);
    g_hash_table_insert(builder->processes_by_pid, GINT_TO_POINTER(pid), process);
    return process;
}

static void join_process(struct tl_stored_thread *thread, struct tl_process_draft *process)
{
    thread->draft->process = process;
    process->threads = g_slist_prepend(process->threads, thread);
}

/* Adds what is not known yet: the kernel and the wrappers may both introduce a thread. */
static void introduce(struct tl_builder *builder, struct tl_stored_thread *thread, int32_t pid,
                      int32_t creator_tid)
{
    struct tl_thread *base = &thread->base;
    const struct tl_stored_thread *creator = tl_tasks_find(builder, creator_tid, base->start_ns);

    if (pid && !thread->draft->process) {
        bool reused_pid = base->tid == pid && thread->draft->earlier;

        join_process(thread, tl_tasks_process(builder, pid, reused_pid));
    }
    /* An older creator keeps the chain of creators free of cycles. */
    if (creator && !base->creator && creator->draft->serial < thread->draft->serial) {
        base->creator = &creator->base;
        /* /proc can tell its name before the wrappers tell whose that was. */
        thread->draft->named &= base->name != creator->base.name;
    }
    if (base->creator && !base->name)
        base->name = base->creator->name;
}

/* /proc lists a thread for as long as it takes to exit, which may be the first that it is seen. */
static bool is_exiting(const struct tl_stored_thread *thread, const struct tl_event *begin)
{
    return begin->task.preexisting && !thread->draft->begun &&
           begin->time_ns - thread->base.end_ns < LONGEST_EXIT_NS;
}

static void feed_begin(struct tl_builder *builder, const struct tl_event *event)
{
    struct tl_stored_thread *thread = latest(builder, event->tid);

    if (!thread || (thread->draft->ended && !is_exiting(thread, event)) ||
        (thread->draft->begun && !event->task.preexisting))
        thread = start_thread(builder, event->tid, event->time_ns);
    if (!thread)
        return;
    if (!thread->draft->begun)
        thread->draft->preexisting = event->task.preexisting;
    thread->draft->begun = true;
    introduce(builder, thread, event->task.pid, event->task.parent_tid);
}

/* Without the kernel's records, only the wrappers can tell that an id has passed to a new thread.
 */
static bool has_lost_its_id(const struct tl_stored_thread *thread, int64_t begin_ns, bool to_tracer)
{
    const struct tl_thread_draft *draft = thread->draft;

    /* Nothing records the end of the tracer's threads. */
    if (draft->tracer && !to_tracer)
        return begin_ns > thread->base.start_ns;
    return (!draft->begun || draft->preexisting) && draft->ended && begin_ns > thread->base.end_ns;
}

static void feed_thread(struct tl_builder *builder, const struct tl_event *event)
{
    struct tl_stored_thread *thread = latest(builder, event->tid);
    int64_t begin_ns = event->thread.begin_ns ? event->thread.begin_ns : event->time_ns;

    if (!thread || has_lost_its_id(thread, begin_ns, event->thread.tracer))
        thread = start_thread(builder, event->tid, begin_ns);
    if (!thread)
        return;
    struct tl_thread_draft *draft = thread->draft;

    /* /proc may list a new thread before it has introduced itself. */
    if (!draft->begun || (draft->preexisting && event->thread.creator_tid))
        thread->base.start_ns = MIN(thread->base.start_ns, begin_ns);
    introduce(builder, thread, event->thread.pid, event->thread.creator_tid);
    draft->routine = event->thread.routine ? event->thread.routine : draft->routine;
    draft->created_at = event->thread.created_at ? event->thread.created_at : draft->created_at;
    draft->tracer |= event->thread.tracer;
    thread->base.own_from_ns = event->time_ns;
    if (draft->process)
        draft->process->base.wrapped = true;
}

/* One thread survives an exec, under the leader's id, even if it was not the leader before. */
static struct tl_stored_thread *survive_exec(struct tl_builder *builder,
                                             struct tl_stored_thread *leader, int64_t time_ns)
{
    struct tl_process_draft *process = leader->draft->process;

    if (leader->draft->ended && leader->draft->begun)
        leader = start_thread(builder, leader->base.tid, time_ns);
    if (!leader || !process)
        return leader;
    for (GSList *link = process->threads; link; link = link->next) {
        struct tl_stored_thread *thread = link->data;

        if (thread != leader && !thread->draft->ended)
            end_thread(thread, time_ns);
    }
    g_clear_slist(&process->threads, NULL);
    join_process(leader, process);
    leader->draft->ended = false;
    return leader;
}

static void feed_name(struct tl_builder *builder, struct tl_stored_thread *thread,
                      const struct tl_event *event)
{
    const char *name = tl_builder_text(builder, event->name.text);

    if (event->name.exec)
        thread = survive_exec(builder, thread, event->time_ns);
    if (!thread || !name || !*name)
        return;
    if (event->name.exec)
        thread->draft->label = NULL;
    if (event->name.exec && thread->draft->process)
        thread->draft->process->base.name = name;
    if (name != thread->base.name)
        thread->draft->named = !event->name.exec;
    thread->base.name = name;
}

/* A thread that was found in /proc is also missed there late, after the wrappers saw it end. */
static void feed_end(struct tl_stored_thread *thread, const struct tl_event *event)
{
    /* The wrappers tell of the end first, and the kernel when it has done its part. */
    if (!thread->draft->ended)
        thread->base.own_to_ns = event->time_ns;
    if (!thread->draft->ended || !thread->draft->preexisting)
        end_thread(thread, event->time_ns);
}

static void feed_runtime(struct tl_builder *builder, const struct tl_event *event)
{
    struct tl_process_draft *process =
        g_hash_table_lookup(builder->processes_by_pid, GINT_TO_POINTER(event->runtime.pid));

    if (process)
        process->base.runtime = (struct tl_runtime){
            event->runtime.kind, tl_builder_text(builder, event->runtime.version),
            *event->runtime.obstacle ? tl_builder_text(builder, event->runtime.obstacle) : NULL};
}

void tl_tasks_feed(struct tl_builder *builder, const struct tl_event *event)
{
    struct tl_stored_thread *thread = tl_tasks_find(builder, event->tid, event->time_ns);

    if (event->type == TL_EVENT_TASK_BEGIN)
        feed_begin(builder, event);
    else if (event->type == TL_EVENT_THREAD)
        feed_thread(builder, event);
    else if (thread && event->type == TL_EVENT_TASK_NAME)
        feed_name(builder, thread, event);
    else if (event->type == TL_EVENT_RUNTIME)
        feed_runtime(builder, event);
    else if (thread && event->type == TL_EVENT_THREAD_LABEL && *event->label.name)
        thread->draft->label = tl_builder_text(builder, event->label.name);
    else if (thread && event->type == TL_EVENT_TASK_END)
        feed_end(thread, event);
}
