/* Threads that were still waiting at the end, each for the next, or for one that is gone. */
#include "diagnosis.h"

/* A cycle of timed waits undoes itself, so one that has only just formed proves nothing. */
#define LEAST_HANG_NS 100000000
#define MOST_NAMED_THREADS 4

enum visit {
    UNSEEN,
    ON_CHAIN,
    FINISHED,
};

/* A thread that another waits for, and the hold by which it makes that one wait, if any. */
struct edge {
    const struct tl_thread *thread;
    const struct tl_stack *taken_at;
};

struct node {
    bool stuck;
    struct tl_wait wait;
    GArray *edges; /* struct edge; shared by those that wait for the same lock */
    guint next_edge;
    enum visit visit;
};

struct graph {
    struct tl_diagnosis *diagnosis;
    struct node *nodes;     /* by thread */
    GHashTable *edge_lists; /* by lock, or by joining thread */
    GHashTable *by_tid;     /* the latest thread with each */
    GHashTable *reported;   /* the locks that ended threads hold */
};

static bool find_last_wait(const struct tl_thread *thread, struct tl_wait *wait)
{
    for (uint32_t index = thread->wait_count; index > 0; index--) {
        *wait = tl_thread_wait(thread, index - 1);
        if (wait->kind != TL_WAIT_OTHER)
            return wait->outcome == TL_OUTCOME_UNFINISHED &&
                   wait->end_ns - wait->begin_ns >= LEAST_HANG_NS;
    }
    return false;
}

/*
 * Read and write modes are ignored: a reader that hangs behind readers is queued behind a writer
 * that those keep out.
 */
static GArray *edges_of(struct graph *graph, const struct tl_thread *thread,
                        const struct tl_wait *wait)
{
    const void *key = wait->kind == TL_WAIT_JOIN ? (const void *)thread : wait->object;
    GArray *edges = g_hash_table_lookup(graph->edge_lists, key);

    if (edges)
        return edges;
    edges = g_array_new(false, false, sizeof(struct edge));
    g_hash_table_insert(graph->edge_lists, (void *)key, edges);
    if (wait->kind == TL_WAIT_JOIN) {
        struct edge edge = {g_hash_table_lookup(graph->by_tid, GINT_TO_POINTER(wait->joined_tid)),
                            NULL};

        return edge.thread ? g_array_append_val(edges, edge) : edges;
    }
    for (uint32_t i = 0; i < wait->object->hold_count; i++) {
        struct tl_hold hold = tl_object_hold(wait->object, i);
        struct edge edge = {hold.thread, hold.stack};

        if (hold.unfinished)
            g_array_append_val(edges, edge);
    }
    return edges;
}

static void describe_link(GString *message, const struct tl_deadlock_link *link)
{
    g_string_append_printf(message, " Thread %d (%s)", link->thread->tid, link->thread->name);
    if (link->holds) {
        g_autofree char *taker = tl_caller_describe(link->taken_at);

        g_string_append_printf(message, " holds %s, taken in %s, and", link->holds->name, taker);
    }
    if (!link->stack) {
        g_string_append(message, " has ended.");
        return;
    }

    g_autofree char *caller = tl_caller_describe(link->stack);

    g_string_append_printf(message, " waits for %s in %s.",
                           link->wants ? link->wants->name : "the next one to end", caller);
}

static bool wants_futex(const struct tl_deadlock_link *link)
{
    return link->wants && link->wants->kind == TL_OBJECT_FUTEX;
}

static const char *advise(const GArray *cycle)
{
    const struct tl_deadlock_link *links = (const void *)cycle->data;

    if (wants_futex(&links[0]) || wants_futex(&links[cycle->len - 1]))
        return "Look above these stacks for the locks that each thread holds: take them in one "
               "order, and never twice.";
    if (cycle->len == 1)
        return "Do not take a lock that the thread already holds.";
    for (guint i = 0; i < cycle->len; i++) {
        if (!links[i].stack)
            return "Release the lock on every path out of the thread.";
        if (!links[i].wants)
            return "Release the lock before joining a thread that needs it.";
    }
    return "Take these locks in the same order everywhere.";
}

/* Takes ownership of `cycle`. */
static void report(struct graph *graph, GArray *cycle)
{
    const struct tl_selection *selection = graph->diagnosis->selection;
    g_autoptr(GString) subject = g_string_new(NULL);
    g_autoptr(GString) links = g_string_new(NULL);
    struct tl_finding finding = {TL_FINDING_DEADLOCK, .cost_ns = TL_UNMEASURED,
                                 .low_ns = TL_UNMEASURED, .high_ns = TL_UNMEASURED, .cycle = cycle};
    int64_t formed_ns = 0;
    bool chosen = false;

    for (guint i = 0; i < cycle->len; i++) {
        const struct tl_deadlock_link *link = &g_array_index(cycle, struct tl_deadlock_link, i);
        const struct tl_object *lock = wants_futex(link) ? link->wants : link->holds;

        /* Of those who want a lock, the last to come closed the cycle. */
        if (link->stack && link->wants && (!finding.place || link->since_ns >= formed_ns))
            finding.place = link->stack->caller;
        formed_ns = MAX(formed_ns, link->since_ns);
        if (link->stack) {
            finding.thread_ns += MAX(MIN(link->thread->end_ns, selection->to_ns) -
                                         MAX(link->since_ns, selection->from_ns),
                                     0);
            chosen |= selection->has_thread[link->thread->index] &&
                      tl_selection_admits(selection, link->wants, link->stack);
        }
        if (lock && !finding.family)
            finding.family = lock->family;
        if (lock && i < MOST_NAMED_THREADS)
            g_string_append_printf(subject, subject->len ? ", %s" : "%s", lock->name);
        if (i < MOST_NAMED_THREADS)
            describe_link(links, link);
    }
    if (!chosen || formed_ns >= selection->to_ns) {
        g_array_unref(cycle);
        return;
    }
    finding.subject = g_strdup(subject->len ? subject->str : "joins");
    finding.message =
        g_strdup_printf("It hung %s into the run.%s%s", TL_TIME(formed_ns), links->str,
                        cycle->len > MOST_NAMED_THREADS ? " More follow." : "");
    finding.advice = g_strdup(advise(cycle));
    graph->diagnosis->deadlocked = true;
    tl_diagnosis_add(graph->diagnosis, finding);
}

static struct tl_deadlock_link link_of(const struct graph *graph, const struct tl_thread *thread,
                                       const struct tl_thread *previous)
{
    const struct node *node = &graph->nodes[thread->index],
                      *before = &graph->nodes[previous->index];
    const struct edge *edge = &g_array_index(before->edges, struct edge, before->next_edge - 1);

    return (struct tl_deadlock_link){
        .thread = thread,
        .holds = edge->taken_at ? before->wait.object : NULL,
        .taken_at = edge->taken_at,
        .wants = node->stuck && node->wait.kind != TL_WAIT_JOIN ? node->wait.object : NULL,
        .stack = node->stuck ? node->wait.stack : NULL,
        .since_ns = node->stuck ? node->wait.begin_ns : thread->end_ns,
    };
}

static void report_cycle(struct graph *graph, const GPtrArray *chain, const struct tl_thread *first)
{
    GArray *cycle = g_array_new(false, false, sizeof(struct tl_deadlock_link));
    guint start = chain->len - 1;

    while (chain->pdata[start] != first)
        start--;
    for (guint i = start; i < chain->len; i++) {
        struct tl_deadlock_link link =
            link_of(graph, chain->pdata[i], chain->pdata[i > start ? i - 1 : chain->len - 1]);

        g_array_append_val(cycle, link);
    }
    report(graph, cycle);
}

static void report_orphan(struct graph *graph, const struct tl_thread *waiter,
                          const struct tl_thread *holder)
{
    const struct tl_wait *wait = &graph->nodes[waiter->index].wait;
    struct tl_deadlock_link links[] = {
        {waiter, .wants = wait->object, .stack = wait->stack, .since_ns = wait->begin_ns},
        link_of(graph, holder, waiter),
    };

    if (g_hash_table_add(graph->reported, (void *)wait->object))
        report(graph, g_array_append_vals(g_array_new(false, false, sizeof *links), links, 2));
}

/* Depth first, with no recursion, since a chain can be as long as there are threads. */
static void explore(struct graph *graph, const struct tl_thread *root)
{
    g_autoptr(GPtrArray) chain = g_ptr_array_new();

    g_ptr_array_add(chain, (void *)root);
    while (chain->len > 0) {
        const struct tl_thread *thread = chain->pdata[chain->len - 1];
        struct node *node = &graph->nodes[thread->index];

        node->visit = node->next_edge < node->edges->len ? ON_CHAIN : FINISHED;
        if (node->visit == FINISHED) {
            g_ptr_array_set_size(chain, (int)chain->len - 1);
            continue;
        }

        const struct edge *edge = &g_array_index(node->edges, struct edge, node->next_edge++);
        const struct node *next = &graph->nodes[edge->thread->index];

        if (next->visit == ON_CHAIN)
            report_cycle(graph, chain, edge->thread);
        else if (next->stuck && next->visit == UNSEEN)
            g_ptr_array_add(chain, (void *)edge->thread);
        else if (!next->stuck && edge->taken_at &&
                 edge->thread->end_ns + LEAST_HANG_NS <= node->wait.end_ns)
            report_orphan(graph, thread, edge->thread);
    }
}

/* Whether every thread that lived to the end had been waiting for another for a while. */
static bool all_hang(const struct graph *graph, const struct tl_thread *witness, bool *signals)
{
    const GPtrArray *threads = graph->diagnosis->selection->model->threads;

    for (guint i = 0; i < threads->len; i++) {
        const struct tl_thread *thread = threads->pdata[i];
        struct tl_wait wait;

        if (thread->process != witness->process || graph->nodes[i].stuck ||
            thread->end_ns + LEAST_HANG_NS <= witness->end_ns)
            continue;
        if (!find_last_wait(thread, &wait) || tl_wait_kind_state(wait.kind) != TL_STATE_WAIT ||
            wait.kind == TL_WAIT_CHILD)
            return false;
        *signals = true;
    }
    return true;
}

static bool awaits_futex_lock(const struct node *node)
{
    return node->stuck && node->wait.kind != TL_WAIT_JOIN &&
           node->wait.object->kind == TL_OBJECT_FUTEX;
}

/*
 * A futex has no known holder while it is held, so no cycle can be followed. It is a deadlock all
 * the same if no thread is left to release it. One that awaits a signal may yet time out.
 */
static void report_standstill(struct graph *graph, const struct tl_thread *witness)
{
    const GPtrArray *threads = graph->diagnosis->selection->model->threads;
    g_autoptr(GArray) cycle = g_array_new(false, false, sizeof(struct tl_deadlock_link));
    bool signals = false, several_locks = false;

    if (!all_hang(graph, witness, &signals))
        return;
    for (guint i = 0; i < threads->len; i++) {
        const struct tl_wait *wait = &graph->nodes[i].wait;
        struct tl_deadlock_link link = {threads->pdata[i], .wants = wait->object,
                                        .stack = wait->stack, .since_ns = wait->begin_ns};

        if (link.thread->process != witness->process || !graph->nodes[i].stuck ||
            wait->kind == TL_WAIT_JOIN)
            continue;
        several_locks |= wait->object != graph->nodes[witness->index].wait.object;
        g_array_append_val(cycle, link);
    }
    if (several_locks || !signals)
        report(graph, g_steal_pointer(&cycle));
}

void tl_find_deadlocks(struct tl_diagnosis *diagnosis)
{
    const GPtrArray *threads = diagnosis->selection->model->threads;
    g_autofree struct node *nodes = g_new0(struct node, threads->len);
    g_autoptr(GHashTable) edge_lists =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    g_autoptr(GHashTable) by_tid = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) reported = g_hash_table_new(NULL, NULL);
    struct graph graph = {diagnosis, nodes, edge_lists, by_tid, reported};

    for (guint i = 0; i < threads->len; i++) {
        const struct tl_thread *thread = threads->pdata[i];

        g_hash_table_insert(by_tid, GINT_TO_POINTER(thread->tid), (void *)thread);
    }
    for (guint i = 0; i < threads->len; i++) {
        struct tl_wait *wait = &nodes[i].wait;

        nodes[i].stuck = find_last_wait(threads->pdata[i], wait) &&
                         (wait->kind == TL_WAIT_JOIN ||
                          (wait->object && wait->object->family->class == TL_FAMILY_LOCK));
        if (nodes[i].stuck)
            nodes[i].edges = edges_of(&graph, threads->pdata[i], wait);
    }
    for (guint i = 0; i < threads->len; i++) {
        if (nodes[i].stuck && nodes[i].visit == UNSEEN)
            explore(&graph, threads->pdata[i]);
    }
    const struct tl_process *examined = NULL;

    for (guint i = 0; i < threads->len; i++) {
        const struct tl_thread *thread = threads->pdata[i];

        if (awaits_futex_lock(&nodes[i]) && thread->process != examined) {
            examined = thread->process;
            report_standstill(&graph, thread);
        }
    }
}
