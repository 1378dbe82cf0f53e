/* From some instant on, no thread of a process could be woken by time or input. */
#include "diagnosis.h"
#include "standstill.h"

#include <string.h>

#include "analyzer/replay/population.h"

#define MOST_NAMED_GROUPS 2

static struct tl_stuck_thread *stuck_at(const GArray *stuck, guint index)
{
    return &g_array_index(stuck, struct tl_stuck_thread, index);
}

/* Adds a standstill of these threads, if there is one that the selection includes. */
static bool gather(struct tl_results *results, struct tl_thread *const *threads, guint count,
                   struct tl_standstill *hang)
{
    const struct tl_selection *selection = results->selection;
    struct tl_standstill found;
    bool chosen = false;

    if (!tl_standstill_find(results, threads, count, &found))
        return false;
    for (guint i = 0; i < found.stuck->len; i++) {
        const struct tl_stuck_thread *one = stuck_at(found.stuck, i);

        chosen |= selection->has_thread[one->thread->index] &&
                  tl_selection_admits(selection, one->wait.object, one->wait.stack);
    }
    if (chosen && found.start_ns < selection->to_ns && found.end_ns > selection->from_ns) {
        hang->start_ns = MIN(hang->start_ns, found.start_ns);
        hang->end_ns = MAX(hang->end_ns, found.end_ns);
        g_array_append_vals(hang->stuck, found.stuck->data, found.stuck->len);
        g_ptr_array_extend(hang->tickers, found.tickers, NULL, NULL);
    }
    tl_standstill_clear(&found);
    return true;
}

/* A thread that forked a process which hangs, and awaits a child, hangs with it. */
static void add_parents(struct tl_standstill *hang)
{
    g_autoptr(GHashTable) added = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < hang->stuck->len; i++) {
        const struct tl_stuck_thread child = *stuck_at(hang->stuck, i);
        struct tl_stuck_thread parent = {.thread = child.thread->creator};

        if (parent.thread && parent.thread->process != child.thread->process &&
            tl_final_wait(parent.thread, parent.thread->end_ns, &parent.wait) &&
            parent.wait.kind == TL_WAIT_CHILD && parent.wait.begin_ns < child.wait.end_ns &&
            g_hash_table_add(added, (void *)parent.thread))
            g_array_append_val(hang->stuck, parent);
    }
}

static bool is_named_after(const struct tl_family *family, const struct tl_frame *caller)
{
    return family->named_by_code && caller && family->key == caller->function;
}

static const char *name_awaited(const struct tl_wait *wait)
{
    const struct tl_object *object = wait->object;
    const char *kind = object ? tl_object_kind_name(object->kind) : tl_wait_kind_name(wait->kind);
    g_autofree char *text = NULL;

    if (tl_wait_kind_state(wait->kind) == TL_STATE_LOCK && strchr(kind, '_'))
        kind = "lock";
    if (wait->kind == TL_WAIT_CHILD)
        return "a child process";
    if (wait->kind == TL_WAIT_WRITE)
        return "room in a full pipe";
    if (wait->kind == TL_WAIT_READ)
        return "input from a pipe";
    if (wait->call && !object)
        return "a lock inside the C library";
    if (wait->kind == TL_WAIT_JOIN)
        text = g_strdup_printf("the end of %s", object ? object->name : "a thread");
    else if (!object || is_named_after(object->family, wait->stack->caller))
        text = g_strdup_printf("a %s", kind);
    else
        text = g_strdup_printf(object->family->named_by_code ? "the %s of %s" : "%s %s", kind,
                               object->name);
    return g_intern_string(text);
}

static bool was_woken_there(const struct tl_stuck_thread *one)
{
    for (uint32_t i = 0; i < one->thread->wait_count; i++) {
        struct tl_wait wait = tl_thread_wait(one->thread, i);

        if (wait.stack == one->wait.stack && wait.outcome == TL_OUTCOME_DONE)
            return true;
    }
    return false;
}

/* With none of the program's code on its stack, as a worker of Java's pools has between tasks. */
static bool is_idle_in_library(const struct tl_stuck_thread *one)
{
    return one->thread->process->runtime.kind == TL_RUNTIME_JAVA &&
           tl_wait_is_for_signal(&one->wait) && one->wait.stack->caller &&
           one->wait.stack->caller->runtime;
}

static uint32_t family_of(const struct tl_stuck_thread *one)
{
    return one->wait.object ? one->wait.object->family->index + 1 : 0;
}

static int compare_places(const void *left, const void *right)
{
    const struct tl_stuck_thread *a = left, *b = right;

    return TL_COMPARE(a->wait.stack->index, b->wait.stack->index)
               ?: TL_COMPARE(family_of(a), family_of(b));
}

static int compare_groups(const void *left, const void *right)
{
    return TL_COMPARE(((const struct tl_stuck_thread *)left)->group,
                      ((const struct tl_stuck_thread *)right)->group);
}

/*
 * The likeliest culprit comes first, which a full pipe always is. One that awaits another's end
 * only follows it, and one that has been woken in this place before may just be idle. Of the rest,
 * the last to stop is to blame.
 */
static int compare_suspects(const void *left, const void *right)
{
    const struct tl_stuck_thread *a = left, *b = right;

    return TL_COMPARE(a->group, b->group) ?: TL_COMPARE(b->wait.begin_ns, a->wait.begin_ns) ?: TL_COMPARE(b->thread->index, a->thread->index);
}

static void form_groups(GArray *stuck)
{
    for (guint i = 0; i < stuck->len; i++) {
        struct tl_stuck_thread *one = stuck_at(stuck, i);

        one->awaits = name_awaited(&one->wait);
        one->group = one->wait.kind == TL_WAIT_WRITE ? 0
                     : tl_wait_is_join(&one->wait)
                         ? 3
                         : 1 + (is_idle_in_library(one) || was_woken_there(one));
    }
    g_array_sort(stuck, compare_suspects);
    for (guint i = 0; i < stuck->len; i++)
        stuck_at(stuck, i)->group = i;
    g_array_sort(stuck, compare_places);
    for (guint i = 1; i < stuck->len; i++) {
        if (compare_places(stuck_at(stuck, i - 1), stuck_at(stuck, i)) == 0)
            stuck_at(stuck, i)->group = stuck_at(stuck, i - 1)->group;
    }
    g_array_sort(stuck, compare_groups);
}

/* A forked child has its parent's locks as they stood, and only the thread that forked. */
static bool inherited_its_lock(const struct tl_stuck_thread *one)
{
    const struct tl_thread *thread = one->thread;
    const struct tl_object *lock = one->wait.object;

    while (thread->creator && thread->creator->process == thread->process)
        thread = thread->creator;
    return thread->creator &&
           (tl_wait_kind_state(one->wait.kind) == TL_STATE_LOCK || one->wait.call) &&
           (!lock || (!lock->shared && lock->hold_count == 0));
}

static const char *advise(const GArray *stuck)
{
    const struct tl_stuck_thread *first = stuck_at(stuck, 0);
    bool is_joined = false, is_awaited = false, other_semaphore = false;

    for (guint i = 0; i < stuck->len; i++) {
        const struct tl_stuck_thread *one = stuck_at(stuck, i);

        is_joined |= one->wait.kind == TL_WAIT_JOIN;
        is_awaited |= one->group != first->group && tl_wait_is_for_signal(&one->wait);
        other_semaphore |= one->wait.object && one->wait.object != first->wait.object &&
                           one->wait.object->kind == TL_OBJECT_SEMAPHORE;
    }
    if (first->wait.kind == TL_WAIT_WRITE)
        return "Read this pipe while its writer runs: before waiting for the writer's end, and "
               "together with its other pipes, by poll or by a thread for each.";
    if (first->wait.kind == TL_WAIT_READ)
        return "Flush what the reader awaits, or close the pipe's writing end in every process "
               "that has it, so that the reader sees its end.";
    if (inherited_its_lock(first))
        return "Another thread held this lock when the process was forked, and is not in the "
               "child: take it around the fork with pthread_atfork, or only exec in the child.";
    if (other_semaphore && first->wait.object && first->wait.object->kind == TL_OBJECT_SEMAPHORE)
        return "Take these semaphores in the same order everywhere, and post each on every path.";
    if (tl_wait_kind_state(first->wait.kind) == TL_STATE_LOCK)
        return "Release this lock on every path, and before waiting for a thread that needs it.";
    if (first->wait.kind == TL_WAIT_BARRIER)
        return "Make the barrier's count that of the threads that reach it, on every path.";
    if (is_idle_in_library(first))
        return "Shut down this executor or timer, whose threads keep the JVM from exiting.";
    if (is_joined && !is_awaited && was_woken_there(first))
        return "Before joining these threads, set their stop flag under the lock and wake them "
               "all.";
    if (stuck->len > 1 && stuck_at(stuck, 1)->group == first->group)
        return "If these workers await tasks of their own pool, have them run queued tasks while "
               "they wait; otherwise wake all of them, and test the condition under its lock.";
    return "Test the condition under its lock before each wait, and signal it on every path that "
           "makes it true; a worker must not await a task of its own pool.";
}

/* Whether the stuck threads look like an idle pool, which may have been left running on purpose. */
static bool only_awaits_work(const GArray *stuck)
{
    const struct tl_stuck_thread *first = stuck_at(stuck, 0);

    for (guint i = 0; i < stuck->len; i++) {
        if (!tl_wait_is_join(&stuck_at(stuck, i)->wait) &&
            stuck_at(stuck, i)->wait.stack != first->wait.stack)
            return false;
    }
    return tl_wait_is_for_signal(&first->wait);
}

static char *describe(const struct tl_standstill *hang)
{
    GString *message = g_string_new(NULL);
    guint first = 0;

    if (hang->start_ns > 0)
        g_string_printf(message, "It hung %s into the run", TL_TIME(hang->start_ns));
    else
        g_string_assign(message, "It was hung when the recording began");
    g_string_append_printf(message, ", and stayed so for %s.",
                           TL_TIME(hang->end_ns - hang->start_ns));
    for (guint named = 0, end = 0; named < MOST_NAMED_GROUPS && first < hang->stuck->len; named++) {
        const struct tl_stuck_thread *one = stuck_at(hang->stuck, first);
        g_autofree char *caller = tl_caller_describe(one->wait.stack);
        bool alike = true;

        for (; end < hang->stuck->len && stuck_at(hang->stuck, end)->group == one->group; end++)
            alike &= stuck_at(hang->stuck, end)->awaits == one->awaits;
        if (end - first > 1)
            g_string_append_printf(message, " %u threads wait", end - first);
        else
            g_string_append_printf(message, " Thread %d waits", one->thread->tid);
        g_string_append_printf(message, " for %s%s%s%s.", one->awaits, alike ? "" : " or its like",
                               one->wait.stack->caller ? " in " : "",
                               one->wait.stack->caller ? caller : "");
        first = end;
    }
    if (first < hang->stuck->len)
        g_string_append_printf(message, " %u more %s stuck too.", hang->stuck->len - first,
                               hang->stuck->len - first > 1 ? "are" : "is");
    if (only_awaits_work(hang->stuck))
        g_string_append(message, " If that is where they await work, and the program is meant to "
                                 "idle until it is killed, nothing is wrong.");
    if (hang->tickers->len)
        g_string_append_printf(message, " Only %s went on, by a timer, and never woke another.",
                               tl_figure_plural(hang->tickers->len, "thread").text);
    return g_string_free(message, false);
}

static void report(struct tl_diagnosis *diagnosis, const struct tl_standstill *hang)
{
    const struct tl_selection *selection = diagnosis->selection;
    const struct tl_wait *first = &stuck_at(hang->stuck, 0)->wait;
    struct tl_finding finding = {
        .kind = TL_FINDING_HANG,
        .subject = g_strdup(first->object ? first->object->family->name
                                          : stuck_at(hang->stuck, 0)->awaits),
        .message = describe(hang),
        .advice = g_strdup(advise(hang->stuck)),
        .cost_ns = TL_UNMEASURED,
        .low_ns = TL_UNMEASURED,
        .high_ns = TL_UNMEASURED,
        .place = first->stack->caller,
        .family = first->object ? first->object->family : NULL,
        .stuck = g_array_ref(hang->stuck),
        .start_ns = hang->start_ns,
        .end_ns = hang->end_ns,
    };

    for (guint i = 0; i < hang->stuck->len; i++) {
        const struct tl_wait *wait = &stuck_at(hang->stuck, i)->wait;

        finding.thread_ns +=
            MAX(MIN(wait->end_ns, selection->to_ns) - MAX(wait->begin_ns, selection->from_ns), 0);
    }
    diagnosis->hung = true;
    tl_diagnosis_add(diagnosis, finding);
}

void tl_find_hang(struct tl_diagnosis *diagnosis)
{
    const struct tl_selection *selection = diagnosis->selection;
    struct tl_thread *const *threads = (void *)selection->model->threads->pdata;
    guint count = selection->model->threads->len;

    if (diagnosis->deadlocked)
        return;

    struct tl_standstill hang = {
        INT64_MAX, 0, g_array_new(false, false, sizeof(struct tl_stuck_thread)), g_ptr_array_new()};

    if (!gather(diagnosis->results, threads, count, &hang)) {
        for (guint first = 0, end = 0; first < count; first = end) {
            while (end < count && threads[end]->process == threads[first]->process)
                end++;
            if (end - first < count)
                gather(diagnosis->results, threads + first, end - first, &hang);
        }
        add_parents(&hang);
    }
    if (hang.stuck->len) {
        form_groups(hang.stuck);
        report(diagnosis, &hang);
    }
    tl_standstill_clear(&hang);
}
