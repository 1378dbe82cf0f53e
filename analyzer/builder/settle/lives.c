/* Fixes each thread's life, process and place in the list, and leaves out the tracer's threads. */
#include "analyzer/builder/estimate/estimate.h"
#include "settle.h"

/* A thread still runs for a moment after its exit record. No id is reused that soon. */
#define EXIT_GRACE_NS 100000000

/* The thread that waited for the tracer's start-up ran before it and after it, so it runs on. */
static void drop_startup_sched_events(const struct tl_builder *builder,
                                      struct tl_stored_thread *thread)
{
    struct tl_rows *sched_events = thread->draft->sched_events;
    struct tl_sched_event *stay = NULL;
    guint first = 0, end;

    for (; first < sched_events->len &&
           tl_builder_instant(builder, tl_sched_at(thread, first)->time_ns) < builder->cut_at_ns;
         first++) {
        if (tl_sched_at(thread, first)->type == TL_SCHED_IN)
            stay = &TL_ROW(sched_events, struct tl_sched_event, first);
    }
    for (end = first;
         end < sched_events->len &&
         tl_builder_instant(builder, tl_sched_at(thread, end)->time_ns) == builder->cut_at_ns;
         end++) {
        if (stay && tl_sched_at(thread, end)->type == TL_SCHED_IN)
            stay->detail = tl_sched_at(thread, end)->detail;
    }
    if (stay)
        tl_rows_remove(sched_events, first, end - first);
}

/* Puts its scheduler events on the run's clock, and drops those from before and after the thread's
 * life. */
static void settle_sched_events(const struct tl_builder *builder, struct tl_stored_thread *thread)
{
    struct tl_thread *life = &thread->base;
    struct tl_rows *sched_events = thread->draft->sched_events;
    int64_t exit_ns = life->end_ns, previous_ns = life->start_ns;
    int64_t limit_ns = MIN(exit_ns + EXIT_GRACE_NS, builder->model->base.duration_ns);
    guint kept = 0;

    for (; kept < sched_events->len; kept++) {
        struct tl_sched_event *sched_event = &TL_ROW(sched_events, struct tl_sched_event, kept);
        int64_t time_ns = MAX(tl_builder_instant(builder, sched_event->time_ns), previous_ns);

        if (time_ns > limit_ns)
            break;
        sched_event->time_ns = previous_ns = time_ns;
        if (time_ns >= exit_ns && sched_event->type == TL_SCHED_BLOCK) {
            /* The last switch-out starts a segment of 1 ns, so that it is counted. */
            life->end_ns = MIN(time_ns + 1, builder->model->base.duration_ns);
            tl_rows_resize(sched_events, kept + 1);
            return;
        }
    }
    while (kept && TL_ROW(sched_events, struct tl_sched_event, kept - 1).time_ns > exit_ns)
        kept--;
    tl_rows_resize(sched_events, kept);
}

/* A program with tracepoints of its own starts LTTng's listeners itself. */
static void recognise_listener(const struct tl_builder *builder, struct tl_thread_draft *draft)
{
    const struct tl_stack *routine = tl_stacks_find(builder, draft->routine);
    const char *module = routine->depth ? routine->frames[0]->module : NULL;

    draft->tracer |= module && g_str_has_prefix(module, "liblttng-ust.so");
}

static void settle_life(struct tl_builder *builder, struct tl_stored_thread *thread)
{
    struct tl_thread *life = &thread->base;
    const struct tl_stored_thread *creator = (const struct tl_stored_thread *)life->creator;

    life->start_ns = tl_builder_clamped(builder, life->start_ns);
    life->end_ns = thread->draft->ended
                       ? MAX(tl_builder_clamped(builder, life->end_ns), life->start_ns)
                       : builder->model->base.duration_ns;
    if (builder->model->base.run->scheduler == TL_SCHEDULER_CLOCKS)
        tl_readings_settle(builder, thread);
    drop_startup_sched_events(builder, thread);
    settle_sched_events(builder, thread);
    life->own_from_ns =
        life->own_from_ns && (!thread->draft->preexisting || creator)
            ? CLAMP(tl_builder_clamped(builder, life->own_from_ns), life->start_ns, life->end_ns)
            : life->start_ns;
    life->own_to_ns = life->own_to_ns ? CLAMP(tl_builder_clamped(builder, life->own_to_ns),
                                              life->own_from_ns, life->end_ns)
                                      : life->end_ns;
    life->created_at = tl_stacks_find(builder, thread->draft->created_at);
    if (creator && creator->draft->tracer)
        life->creator = NULL;
    while (thread->draft->earlier && thread->draft->earlier->draft->tracer)
        thread->draft->earlier = thread->draft->earlier->draft->earlier;
    if (!thread->draft->process)
        thread->draft->process = tl_tasks_process(builder, 0, false);
    life->process = &thread->draft->process->base;
}

static void drop_tracer_threads(struct tl_builder *builder)
{
    struct tl_model *model = &builder->model->base;

    for (guint i = model->counters->len; i-- > 0;) {
        const struct tl_counter *counter = model->counters->pdata[i];

        if (counter->thread && ((const struct tl_stored_thread *)counter->thread)->draft->tracer)
            g_ptr_array_remove_index(model->counters, i);
    }
    for (guint i = model->threads->len; i-- > 0;) {
        struct tl_stored_thread *thread = model->threads->pdata[i];
        void *tid = GINT_TO_POINTER(thread->base.tid);

        if (!thread->draft->tracer)
            continue;
        if (g_hash_table_lookup(builder->threads_by_tid, tid) == thread)
            g_hash_table_insert(builder->threads_by_tid, tid, thread->draft->earlier);
        builder->threads_by_serial->pdata[thread->draft->serial] = NULL;
        tl_thread_draft_destroy(thread->draft);
        g_ptr_array_remove_index_fast(model->threads, i);
    }
}

static int compare_threads(const void *left, const void *right)
{
    const struct tl_stored_thread *a = *(void *const *)left, *b = *(void *const *)right;

    if (a->draft->process != b->draft->process)
        return TL_COMPARE(a->draft->process->index, b->draft->process->index);
    if (a->base.start_ns != b->base.start_ns)
        return TL_COMPARE(a->base.start_ns, b->base.start_ns);
    return TL_COMPARE(a->draft->serial, b->draft->serial);
}

/* A process that never ran a new program is named after its first thread. */
static void name_process(struct tl_builder *builder, const struct tl_stored_thread *first)
{
    struct tl_process *process = &first->draft->process->base;
    const struct tl_run *run = builder->model->base.run;
    g_autofree char *program = process->pid == run->pid && run->command[0]
                                   ? g_path_get_basename(run->command[0])
                                   : g_strdup("unknown");

    process->name =
        process->pid && first->base.name ? first->base.name : tl_builder_text(builder, program);
}

void tl_lives_settle(struct tl_builder *builder)
{
    GPtrArray *threads = builder->model->base.threads;

    for (guint i = 0; i < threads->len; i++)
        recognise_listener(builder, ((struct tl_stored_thread *)threads->pdata[i])->draft);
    tl_jvm_threads_settle(builder);
    for (guint i = 0; i < threads->len; i++)
        settle_life(builder, threads->pdata[i]);
    drop_tracer_threads(builder);
    g_ptr_array_sort(threads, compare_threads);
    for (guint i = 0; i < threads->len; i++) {
        struct tl_stored_thread *thread = threads->pdata[i];

        thread->base.index = i;
        if (!thread->base.process->name)
            name_process(builder, thread);
        thread->base.name = thread->draft->label ?: thread->base.name ?: thread->base.process->name;
    }
    /* One whose only threads were the tracer's. */
    for (guint i = 0; i < builder->model->base.processes->len; i++) {
        struct tl_process *process = builder->model->base.processes->pdata[i];

        process->name = process->name ? process->name : "unknown";
    }
}
