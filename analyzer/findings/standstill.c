#include "standstill.h"

#include "analyzer/common/activity.h"
#include "analyzer/waits/pipes.h"
#include "tickers.h"

/* A process takes a moment to die, and a wait that has only just begun proves nothing. */
#define LEAST_STANDSTILL_NS 100000000
/* A shorter wait may have been about to end by a post that was under way. */
#define SETTLED_WAIT_NS 10000000

/* A signal ends these with EINTR, so its handler can be what they wait for. */
static bool is_interruptible(const struct tl_wait *wait)
{
    return wait->kind == TL_WAIT_SEMAPHORE || wait->kind == TL_WAIT_FUTEX;
}

/* When the process at one end of a pipe is killed, the call at the other comes back empty. */
static bool is_cut_short(const struct tl_wait *wait)
{
    return wait->object && wait->object->kind == TL_OBJECT_PIPE && wait->bytes == 0;
}

bool tl_final_wait(const struct tl_thread *thread, int64_t end_ns, struct tl_wait *wait)
{
    uint32_t index = tl_thread_find_wait(thread, end_ns - LEAST_STANDSTILL_NS);

    if (index == thread->wait_count)
        return false;
    *wait = tl_thread_wait(thread, index);
    /*
     * A handler that prints its last words makes the wait that it interrupts fail. One that only
     * the kernel saw seems done, since a thread that is killed runs again to die.
     */
    return wait->begin_ns <= end_ns - LEAST_STANDSTILL_NS &&
           (wait->outcome == TL_OUTCOME_UNFINISHED || wait->call || is_cut_short(wait) ||
            (wait->outcome == TL_OUTCOME_FAILED && !is_interruptible(wait)));
}

/* By a signal's handler, or by a process that is not traced. */
static bool was_woken_from_outside(const struct tl_thread *thread, const struct tl_wait *last)
{
    for (uint32_t i = 0; i < thread->wait_count && is_interruptible(last); i++) {
        struct tl_wait wait = tl_thread_wait(thread, i);

        if (wait.object == last->object && wait.begin_ns < last->begin_ns && !wait.waker &&
            wait.end_ns - wait.begin_ns >= SETTLED_WAIT_NS &&
            (wait.outcome == TL_OUTCOME_DONE || wait.outcome == TL_OUTCOME_FAILED))
            return true;
    }
    return false;
}

/* An OpenMP barrier runs tasks, and a wait that longjmp() left stays open. */
static bool works_inside(const struct tl_model *model, const struct tl_thread *thread,
                         const struct tl_wait *wait)
{
    if (model->run->scheduler == TL_SCHEDULER_NONE)
        return wait->kind == TL_WAIT_BARRIER;

    /*
     * Only the third quarter of the wait is tested: a waiter may spin at first, and a killed thread
     * runs at the end.
     */
    int64_t margin_ns = (wait->end_ns - wait->begin_ns) / 4;
    struct tl_segment_cursor cursor =
        tl_segments_in(thread, wait->end_ns - 2 * margin_ns, wait->end_ns - margin_ns);
    struct tl_segment segment;
    bool sleeps = tl_segment_next(&cursor, &segment) && tl_state_blocks(segment.state);

    return tl_wait_kind_state(wait->kind) != TL_STATE_LOCK &&
           (!sleeps || tl_thread_is_busy(thread, wait->end_ns - 2 * margin_ns, wait->end_ns));
}

/*
 * The C library's own locks pass no wrapper, and have no timeout. In a process that has only ever
 * had one thread, no runtime is at work that could have made the call instead.
 */
static bool awaits_hidden_lock(const struct tl_model *model, const struct tl_thread *thread,
                               const struct tl_wait *wait)
{
    const GPtrArray *threads = model->threads;
    const struct tl_thread *next =
        thread->index + 1 < threads->len ? threads->pdata[thread->index + 1] : NULL;

    return g_strcmp0(wait->call, "futex") == 0 && thread->process->wrapped && thread->creator &&
           thread->tid == thread->process->pid && !(next && next->process == thread->process);
}

/* Both ends of a pipe without a name are in the program that made it. */
static bool awaits_own_pipe(const struct tl_run *run, const struct tl_wait *wait)
{
    return (wait->kind == TL_WAIT_READ || wait->kind == TL_WAIT_WRITE) && wait->object &&
           g_str_has_prefix(wait->object->name, "pipe:") && run->outside_pipes &&
           !g_strv_contains((const char *const *)run->outside_pipes, wait->object->name);
}

/*
 * A signal's handler may be what writes to a pipe that is being read. That is not to be expected of
 * one that another process has written to, nor while a second pipe is full.
 */
static bool may_await_a_handler(struct tl_results *results, const GArray *stuck)
{
    bool may = false;

    for (guint i = 0; i < stuck->len; i++) {
        const struct tl_stuck_thread *one = &g_array_index(stuck, struct tl_stuck_thread, i);

        if (one->wait.kind == TL_WAIT_WRITE)
            return false;
        if (one->wait.kind != TL_WAIT_READ)
            continue;

        const struct tl_pipe_ends *ends =
            &tl_pipe_ends_of(results)[one->wait.object->family->index];

        may |= !ends->writer || ends->writer->process == one->thread->process;
    }
    return may;
}

static bool is_stuck(const struct tl_model *model, const struct tl_thread *thread,
                     const struct tl_wait *wait, bool is_whole_run)
{
    if (wait->kind == TL_WAIT_CHILD || awaits_own_pipe(model->run, wait))
        return is_whole_run && (wait->outcome == TL_OUTCOME_UNFINISHED || is_cut_short(wait));
    return (wait->endless || awaits_hidden_lock(model, thread, wait)) &&
           (is_whole_run || !wait->object || !wait->object->shared) &&
           !works_inside(model, thread, wait) && !was_woken_from_outside(thread, wait);
}

static bool was_woken_on(const struct tl_thread *thread, const struct tl_object *object)
{
    for (uint32_t i = 0; i < thread->wait_count; i++) {
        struct tl_wait wait = tl_thread_wait(thread, i);

        if (wait.object == object && wait.waker)
            return true;
    }
    return false;
}

/*
 * A shared object may be where a server awaits clients that are not traced. Processes wait for
 * each other if they await different ones, or one on which they have woken each other.
 */
static bool awaits_only_its_own(const GArray *stuck)
{
    const struct tl_stuck_thread *first = NULL;
    bool awaits_threads = false;

    for (guint i = 0; i < stuck->len; i++) {
        const struct tl_stuck_thread *one = &g_array_index(stuck, struct tl_stuck_thread, i);

        awaits_threads |= one->wait.kind != TL_WAIT_CHILD;
        if (!one->wait.object || !one->wait.object->shared)
            continue;
        first = first ?: one;
        if ((one->wait.object != first->wait.object &&
             one->thread->process != first->thread->process) ||
            was_woken_on(one->thread, one->wait.object))
            return true;
    }
    return awaits_threads && !first;
}

static bool is_all_runtime(const struct tl_stack *stack)
{
    for (uint32_t depth = 0; depth < stack->depth; depth++) {
        if (!tl_frame_is_runtime(stack->frames[depth]))
            return false;
    }
    return stack->depth > 0;
}

static bool awaits_a_lock(const GArray *stuck)
{
    for (guint i = 0; i < stuck->len; i++) {
        if (tl_wait_kind_state(g_array_index(stuck, struct tl_stuck_thread, i).wait.kind) ==
            TL_STATE_LOCK)
            return true;
    }
    return false;
}

/*
 * A main thread that has no company but a runtime's idle workers, and waits for a signal that it
 * never got, waits as pause() does: the program has no thread that could have failed to send it.
 */
static bool is_parked_on_purpose(const GArray *stuck, guint thread_count)
{
    const struct tl_process *process =
        g_array_index(stuck, struct tl_stuck_thread, 0).thread->process;

    /* Java's main thread is the second, and the launcher's awaits it. */
    if (process->runtime.kind == TL_RUNTIME_JAVA)
        return thread_count == 2 && !awaits_a_lock(stuck);
    for (guint i = 0; i < stuck->len; i++) {
        const struct tl_stuck_thread *one = &g_array_index(stuck, struct tl_stuck_thread, i);
        const struct tl_thread *thread = one->thread;
        /* A child that still runs its parent's program may miss the threads that it had there. */
        bool is_forked = thread->creator && thread->creator->process->name == thread->process->name;

        if (!tl_wait_is_for_signal(&one->wait) || !one->wait.endless)
            return false;
        if (thread->tid != thread->process->pid
                ? !is_all_runtime(one->wait.stack)
                : is_forked || was_woken_on(thread, one->wait.object))
            return false;
    }
    return stuck->len == thread_count;
}

/*
 * A handler may post a semaphore, and nothing else, so that is how many a main thread awaits its
 * end. The others must then be at rest: no lock is awaited, and no pool stands inside its tasks.
 */
static bool awaits_a_signal(const struct tl_run *run, const GArray *stuck)
{
    bool awaits = false;

    for (guint i = 0; run->handled_signals && i < stuck->len; i++) {
        const struct tl_stuck_thread *one = &g_array_index(stuck, struct tl_stuck_thread, i);

        if (!tl_wait_is_for_signal(&one->wait))
            return false;
        awaits |= one->thread->tid == run->pid && is_interruptible(&one->wait) &&
                  !was_woken_on(one->thread, one->wait.object);
    }
    return awaits && !tl_has_starved_pool(stuck);
}

/* The JVM's own threads end no wait of the program's. On SIGTERM, one starts the shutdown hooks. */
static bool is_started_by_jvm(const struct tl_thread *thread)
{
    return thread->serves_runtime || (thread->creator && thread->creator->serves_runtime);
}

bool tl_standstill_find(struct tl_results *results, struct tl_thread *const *threads, guint count,
                        struct tl_standstill *standstill)
{
    const struct tl_model *model = results->model;
    g_autoptr(GArray) stuck = g_array_new(false, false, sizeof(struct tl_stuck_thread));
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    bool is_whole_run = count == model->threads->len;
    int64_t last_ns = 0, start_ns = 0, end_ns = INT64_MAX;
    guint own_count = 0;

    for (guint i = 0; i < count; i++)
        last_ns = MAX(last_ns, threads[i]->end_ns);
    for (guint i = 0; i < count; i++) {
        struct tl_stuck_thread one = {.thread = threads[i]};

        if (is_started_by_jvm(threads[i]))
            continue;
        own_count++;
        if (threads[i]->end_ns <= last_ns - LEAST_STANDSTILL_NS) {
            start_ns = MAX(start_ns, threads[i]->end_ns);
        } else if (tl_final_wait(threads[i], last_ns, &one.wait) &&
                   is_stuck(model, threads[i], &one.wait, is_whole_run)) {
            start_ns = MAX(start_ns, one.wait.begin_ns);
            end_ns = MIN(end_ns, one.wait.end_ns);
            g_array_append_val(stuck, one);
        } else {
            g_ptr_array_add(others, threads[i]);
        }
    }

    struct tl_standstill found = {start_ns, end_ns, stuck, others};

    if (!stuck->len || end_ns - start_ns < LEAST_STANDSTILL_NS || !awaits_only_its_own(stuck) ||
        is_parked_on_purpose(stuck, own_count) || may_await_a_handler(results, stuck) ||
        awaits_a_signal(model->run, stuck) ||
        (others->len && !tl_tickers_are_bystanders(threads, count, &found)))
        return false;
    *standstill =
        (struct tl_standstill){start_ns, end_ns, g_steal_pointer(&stuck), g_steal_pointer(&others)};
    return true;
}

void tl_standstill_clear(struct tl_standstill *standstill)
{
    g_array_unref(standstill->stuck);
    g_ptr_array_unref(standstill->tickers);
}
