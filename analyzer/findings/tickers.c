#include "tickers.h"

static bool is_tick(const struct tl_wait *wait)
{
    return wait->kind == TL_WAIT_SLEEP ||
           (tl_wait_is_for_signal(wait) && !wait->endless && !wait->call &&
            wait->outcome != TL_OUTCOME_DONE && wait->outcome != TL_OUTCOME_FAILED);
}

/* Between its ticks it may write a log, but it awaits no input and no other thread. */
static bool only_ticks(const struct tl_thread *thread, const struct tl_standstill *standstill)
{
    bool ticks = false;

    if (thread->tid == thread->process->pid ||
        tl_thread_is_busy(thread, standstill->start_ns, standstill->end_ns))
        return false;
    for (uint32_t i = tl_thread_find_wait(thread, standstill->start_ns); i < thread->wait_count;
         i++) {
        struct tl_wait wait = tl_thread_wait(thread, i);
        enum tl_state state = tl_wait_kind_state(wait.kind);

        if (is_tick(&wait))
            ticks = true;
        else if (wait.kind == TL_WAIT_READ || state == TL_STATE_POLL || state == TL_STATE_WAIT)
            return false;
    }
    return ticks;
}

static bool woke_any(GHashTable *tickers, const struct tl_thread *thread)
{
    for (uint32_t i = 0; i < thread->wait_count; i++) {
        struct tl_wait wait = tl_thread_wait(thread, i);

        if (tl_wait_is_for_signal(&wait) && g_hash_table_contains(tickers, wait.waker))
            return true;
    }
    return false;
}

static const struct tl_stuck_thread *find_stuck(GHashTable *by_tid, int32_t tid)
{
    return g_hash_table_lookup(by_tid, GINT_TO_POINTER(tid));
}

/* The stuck thread that its process's main thread is, or joins in the end; or NULL. */
static const struct tl_stuck_thread *find_lead(GHashTable *by_tid, const struct tl_process *process)
{
    const struct tl_stuck_thread *lead = find_stuck(by_tid, process->pid);

    for (guint left = g_hash_table_size(by_tid); lead && lead->wait.kind == TL_WAIT_JOIN; left--)
        lead = left ? find_stuck(by_tid, lead->wait.joined_tid) : NULL;
    return lead;
}

/* Whether a thread that used to wake it here now waits for something else itself. */
static bool lost_its_partner(GHashTable *by_tid, const struct tl_stuck_thread *lead)
{
    for (uint32_t i = 0; i < lead->thread->wait_count; i++) {
        struct tl_wait wait = tl_thread_wait(lead->thread, i);
        const struct tl_stuck_thread *partner = wait.waker && wait.stack == lead->wait.stack
                                                    ? find_stuck(by_tid, wait.waker->tid)
                                                    : NULL;

        if (partner && partner->wait.kind != TL_WAIT_JOIN && partner->wait.stack != wait.stack)
            return true;
    }
    return false;
}

static uint32_t own_depth(const struct tl_stack *stack)
{
    return stack->depth - stack->caller_depth;
}

/* A task of Python's pool that awaits a future. */
static bool awaits_a_future(const struct tl_stack *stack)
{
    bool awaits = false;

    for (uint32_t depth = 0; depth < stack->depth; depth++) {
        const char *function = stack->frames[depth]->function;

        awaits |= strcmp(function, "Future.result") == 0;
        if (awaits && strcmp(function, "_WorkItem.run") == 0)
            return true;
    }
    return false;
}

/*
 * Whether it is stuck inside a task: in a deeper stack than the wait in which it last received
 * work.
 */
static bool is_inside_a_task(const struct tl_stuck_thread *one)
{
    if (awaits_a_future(one->wait.stack))
        return true;
    for (uint32_t i = one->thread->wait_count; i-- > 0;) {
        struct tl_wait wait = tl_thread_wait(one->thread, i);

        if (tl_wait_is_for_signal(&wait) && wait.waker && wait.stack != one->wait.stack)
            return wait.stack->depth && own_depth(wait.stack) < own_depth(one->wait.stack);
    }
    return false;
}

bool tl_has_starved_pool(const GArray *stuck)
{
    const struct tl_stuck_thread *all = (const void *)stuck->data;
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL); /* by role; NULL if several */

    for (guint i = 0; i < stuck->len; i++) {
        void *role = (void *)all[i].thread->role, *place = (void *)all[i].wait.stack, *known;
        bool differs = g_hash_table_lookup_extended(places, role, NULL, &known) && known != place;

        g_hash_table_insert(places, role, differs ? NULL : place);
    }
    for (guint i = 0; i < stuck->len; i++) {
        if (all[i].thread->tid != all[i].thread->process->pid &&
            tl_wait_is_for_signal(&all[i].wait) &&
            g_hash_table_lookup(places, all[i].thread->role) && is_inside_a_task(&all[i]))
            return true;
    }
    return false;
}

bool tl_tickers_are_bystanders(struct tl_thread *const *threads, guint count,
                               const struct tl_standstill *standstill)
{
    g_autoptr(GHashTable) tickers = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_tid = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < standstill->tickers->len; i++) {
        if (!only_ticks(standstill->tickers->pdata[i], standstill))
            return false;
        g_hash_table_add(tickers, standstill->tickers->pdata[i]);
    }
    for (guint i = 0; i < count; i++) {
        if (woke_any(tickers, threads[i]))
            return false;
    }
    for (guint i = 0; i < standstill->stuck->len; i++) {
        struct tl_stuck_thread *one = &g_array_index(standstill->stuck, struct tl_stuck_thread, i);

        /*
         * A lock wait may still end, since its holder may be one of the threads that wake on a
         * timer.
         */
        if (tl_wait_kind_state(one->wait.kind) == TL_STATE_LOCK)
            return false;
        g_hash_table_insert(by_tid, GINT_TO_POINTER(one->thread->tid), one);
    }

    const struct tl_stuck_thread *lead = find_lead(by_tid, threads[0]->process);

    return lead && tl_wait_is_for_signal(&lead->wait) &&
           (lost_its_partner(by_tid, lead) || tl_has_starved_pool(standstill->stuck));
}
