#include "population.h"

#include <threadlane/analyzer/locks.h>
#include <threadlane/analyzer/queries.h>

#include "analyzer/common/activity.h"
#include "analyzer/path/inferred_wakers.h"
#include "analyzer/waits/hold_times.h"
#include "analyzer/waits/pipes.h"

/* Of the longest life. A wider spread of ends is what the findings call imbalance. */
#define TOGETHER_SHARE 0.2
/* Starting and stopping can take one thread this many more turns than another. */
#define STRAY_TURNS 2
#define LOOP_GAP_NS 20000
#define MOST_SEARCHED_THREADS 256
#define MOST_SAMPLED_HOLDS 15

bool tl_population_simulates(const struct tl_population *population, const struct tl_wait *wait)
{
    return wait->object && wait->object->family->class == TL_FAMILY_LOCK &&
           tl_wait_kind_state(wait->kind) == TL_STATE_LOCK &&
           !population->guards_idlers[wait->object->family->index];
}

/*
 * No call tells why a loop of yields or tries ended. Its waker is taken to be the thread that
 * worked last.
 */
static void link_to_work(const struct tl_population *population, const struct tl_thread *thread,
                         struct tl_wait *wait)
{
    int64_t latest_ns = wait->begin_ns;

    for (guint i = 0; i < population->threads->len; i++) {
        const struct tl_thread *other = population->threads->pdata[i];
        uint32_t index = tl_thread_find_wait(other, wait->end_ns - 1);
        int64_t worked_ns = MIN(other->end_ns, wait->end_ns);

        if (index < other->wait_count)
            worked_ns = MIN(worked_ns, tl_thread_wait(other, index).begin_ns);
        /* Between two parts of one loop, a thread does no work. */
        if (other == thread || other->start_ns >= worked_ns || worked_ns <= latest_ns ||
            (index < other->wait_count && index > 0 &&
             tl_wait_kind_is_busy(tl_thread_wait(other, index - 1).kind) &&
             worked_ns - tl_thread_wait(other, index - 1).end_ns < LOOP_GAP_NS))
            continue;
        latest_ns = wait->wake_ns = worked_ns;
        wait->waker = other;
    }
}

struct tl_wait tl_population_wait(const struct tl_population *population,
                                  const struct tl_thread *thread, uint32_t index)
{
    struct tl_wait wait = tl_thread_wait(thread, index);

    /* A last join that failed was interrupted by a signal handler that exited. */
    if (wait.kind == TL_WAIT_JOIN && wait.outcome == TL_OUTCOME_FAILED &&
        index + 1 == thread->wait_count)
        wait.outcome = TL_OUTCOME_UNFINISHED;
    if (tl_population_simulates(population, &wait) || wait.waker == thread ||
        wait.kind == TL_WAIT_TRACER)
        wait.waker = NULL;
    else if (tl_wait_kind_is_busy(wait.kind) && population->threads->len <= MOST_SEARCHED_THREADS)
        link_to_work(population, thread, &wait);
    else
        tl_infer_waker(population->clues, thread, &wait);
    return wait;
}

/*
 * Whether a typical hold is spent reading a pipe that carries jobs, and not answers to the reader's
 * own requests.
 */
static bool holders_await_jobs(struct tl_results *results, const struct tl_lock *lock)
{
    const struct tl_object *object = lock->family->objects->pdata[0];

    if (!object->hold_count)
        return false;

    struct tl_hold hold = tl_object_hold(object, object->hold_count / 2);
    struct tl_wait wait;

    if (!tl_thread_wait_after(hold.thread, (hold.begin_ns + hold.end_ns) / 2, &wait))
        return false;

    return wait.kind == TL_WAIT_READ && wait.object && wait.object->kind == TL_OBJECT_PIPE &&
           !tl_pipe_ends_of(results)[wait.object->family->index].is_answered;
}

/* For the end of a thread, a child process or a task. Java and Python build some on conditions. */
static bool is_for_a_result(const struct tl_wait *wait)
{
    static const char *const functions[] = {"java.lang.ProcessImpl.waitFor",
                                            "java.util.concurrent.CompletableFuture.waitingGet",
                                            "java.util.concurrent.CompletableFuture.timedGet",
                                            "java.util.concurrent.FutureTask.get",
                                            "Future.result",
                                            NULL};

    for (uint32_t depth = 0; depth < wait->stack->depth; depth++) {
        const struct tl_frame *frame = wait->stack->frames[depth];

        if (frame->language && frame->runtime && g_strv_contains(functions, frame->function))
            return true;
    }
    return tl_wait_is_join(wait);
}

bool tl_holders_await_results(const struct tl_lock *lock)
{
    const struct tl_object *object = lock->family->objects->pdata[0];
    uint64_t count = MIN(object->hold_count, MOST_SAMPLED_HOLDS);
    int64_t balance_ns = 0;

    for (uint64_t i = 0; i < count; i++) {
        struct tl_hold hold = tl_object_hold(object, (uint32_t)(i * object->hold_count / count));
        int64_t held_ns = hold.end_ns - hold.begin_ns;
        struct tl_wait wait;

        if (tl_thread_wait_after(hold.thread, hold.begin_ns + held_ns / 2, &wait) &&
            wait.begin_ns < hold.end_ns)
            balance_ns += is_for_a_result(&wait) ? held_ns : -held_ns;
    }
    return balance_ns > 0;
}

static void find_idlers_locks(struct tl_population *population, struct tl_results *results)
{
    const GArray *locks = tl_locks_of(results)->rows;

    for (guint i = 0; i < locks->len; i++) {
        const struct tl_lock *lock = &g_array_index(locks, struct tl_lock, i);
        int64_t idle_ns =
            lock->holder_state_ns[TL_STATE_WAIT] + lock->holder_state_ns[TL_STATE_POLL];

        if (2 * lock->holder_state_ns[TL_STATE_IO] > lock->wait_ns &&
            holders_await_jobs(results, lock))
            idle_ns += lock->holder_state_ns[TL_STATE_IO];

        /* Awaiting a database's answer is not idling. */
        if (2 * idle_ns > lock->wait_ns)
            idle_ns -= tl_queries_of(results)->by_lock[lock->family->index].idle_ns;
        population->guards_idlers[lock->family->index] =
            2 * idle_ns > lock->wait_ns && !tl_holders_await_results(lock);
    }
}

static void enlist(struct tl_population *population, GHashTable *numbers,
                   const struct tl_thread *thread)
{
    int64_t from_ns = MAX(thread->start_ns, population->from_ns),
            to_ns = MIN(thread->end_ns, population->to_ns);
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, thread->role));

    if (!number) {
        struct tl_role role = {thread->role, .members = g_ptr_array_new()};

        number = g_array_append_val(population->roles, role)->len;
        g_hash_table_insert(numbers, (void *)thread->role, GUINT_TO_POINTER(number));
    }
    population->participants[thread->index] = (struct tl_participant){
        .role = number - 1,
        .work_ns = tl_thread_work_ns(thread, from_ns, to_ns),
        .pivot_ns = from_ns + (to_ns - from_ns) / 2,
        .quiet_from_ns = from_ns,
        .quiet_to_ns = to_ns,
    };
    g_ptr_array_add(population->threads, (void *)thread);
    g_ptr_array_add(tl_population_role(population, number - 1)->members, (void *)thread);
}

/* Puts the pivot of a thread that starts others in the time while they work. */
static void move_pivots(struct tl_population *population)
{
    g_autofree int64_t *most_ns = g_new0(int64_t, population->model->threads->len);

    for (guint i = 0; i < population->threads->len; i++) {
        const struct tl_thread *thread = population->threads->pdata[i], *creator = thread->creator;
        const struct tl_participant *participant = &population->participants[thread->index];

        if (!creator || participant->work_ns <= most_ns[creator->index] ||
            participant->pivot_ns >= creator->end_ns)
            continue;
        most_ns[creator->index] = participant->work_ns;
        population->participants[creator->index].pivot_ns = participant->pivot_ns;
    }
}

static void note_tie(struct tl_participant *participant, int64_t at_ns,
                     const struct tl_thread *woken_by)
{
    if (at_ns <= participant->pivot_ns) {
        participant->quiet_from_ns = MAX(participant->quiet_from_ns, at_ns);
    } else if (at_ns < participant->quiet_to_ns) {
        participant->quiet_to_ns = at_ns;
        participant->woken_by = woken_by;
    }
}

static void study_waits(struct tl_population *population, const struct tl_thread *thread)
{
    struct tl_participant *participant = &population->participants[thread->index];
    struct tl_role *role = tl_population_role(population, participant->role);

    for (uint32_t i = tl_thread_find_wait(thread, population->from_ns); i < thread->wait_count;
         i++) {
        struct tl_wait wait = tl_population_wait(population, thread, i);

        if (wait.begin_ns >= population->to_ns)
            break;
        role->meets_at_barriers |= wait.kind == TL_WAIT_BARRIER;
        if (tl_population_simulates(population, &wait)) {
            role->lock_wait_ns += (double)(wait.end_ns - wait.begin_ns);
            role->lock_waits++;
            population->is_contended[wait.object->family->index] = true;
        }
        if (tl_wait_is_join(&wait) && wait.outcome == TL_OUTCOME_DONE) {
            note_tie(participant, wait.begin_ns, NULL);
            note_tie(participant, wait.end_ns, NULL);
        } else if (wait.waker) {
            participant->signal_waits++;
            note_tie(participant, wait.wake_ns, wait.waker);
            note_tie(&population->participants[wait.waker->index], wait.wake_ns, NULL);
        }
    }
    if (thread->creator)
        note_tie(&population->participants[thread->creator->index], thread->start_ns, NULL);
}

static int compare_starts(const void *left, const void *right)
{
    return TL_COMPARE((*(const struct tl_thread *const *)left)->start_ns,
                      (*(const struct tl_thread *const *)right)->start_ns);
}

static void study_role(const struct tl_population *population, struct tl_role *role)
{
    guint count = role->members->len, ended = 0;
    g_autofree int64_t *ends_ns = g_new(int64_t, count);
    uint64_t fewest = UINT64_MAX, most = 0;
    int64_t longest_ns = 0, least_work_ns = INT64_MAX, most_work_ns = 0;

    g_ptr_array_sort(role->members, compare_starts);
    for (guint i = 0; i < count; i++) {
        const struct tl_thread *thread = role->members->pdata[i];
        const struct tl_participant *participant = &population->participants[thread->index];

        ends_ns[i] = MIN(thread->end_ns, population->to_ns);
        longest_ns = MAX(longest_ns, ends_ns[i] - MAX(thread->start_ns, population->from_ns));
        fewest = MIN(fewest, participant->acquisitions + participant->signal_waits);
        most = MAX(most, participant->acquisitions + participant->signal_waits);
        least_work_ns = MIN(least_work_ns, participant->work_ns);
        most_work_ns = MAX(most_work_ns, participant->work_ns);
        role->work_ns += (double)participant->work_ns;
        role->acquisitions += participant->acquisitions;
    }
    qsort(ends_ns, count, sizeof *ends_ns, tl_compare_instants);
    for (guint i = 0; i < count; i++) {
        while (ended < i &&
               ends_ns[ended] <= ((const struct tl_thread *)role->members->pdata[i])->start_ns)
            ended++;
        role->width = MAX(role->width, i + 1 - ended);
    }
    role->ends_together =
        role->width > 1 && !role->meets_at_barriers &&
        (double)(ends_ns[count - 1] - ends_ns[count - role->width]) <= TOGETHER_SHARE * longest_ns;
    /* Acquisitions of a futex are not counted, so there unequal work is the evidence. */
    role->shares_work =
        role->ends_together &&
        (most > fewest + STRAY_TURNS ||
         (most <= STRAY_TURNS && role->lock_waits > 0 && most_work_ns > 2 * least_work_ns));
}

static void clear_role(void *role)
{
    g_ptr_array_unref(((struct tl_role *)role)->members);
}

struct tl_population *tl_population_create(struct tl_results *results)
{
    const struct tl_model *model = results->model;
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    struct tl_population *population = g_new(struct tl_population, 1);

    *population = (struct tl_population){
        .model = model,
        .from_ns = results->selection->from_ns,
        .to_ns = results->selection->to_ns,
        .threads = g_ptr_array_new(),
        .participants = g_new0(struct tl_participant, model->threads->len),
        .roles = g_array_new(false, false, sizeof(struct tl_role)),
        .clues = tl_waker_clues_of(results),
        .is_contended = g_new0(bool, model->families->len),
        .guards_idlers = g_new0(bool, model->families->len),
    };
    g_array_set_clear_func(population->roles, clear_role);
    find_idlers_locks(population, results);
    for (guint i = 0; i < model->threads->len; i++) {
        const struct tl_thread *thread = model->threads->pdata[i];

        if (thread->start_ns < population->to_ns && thread->end_ns > population->from_ns)
            enlist(population, numbers, thread);
    }
    for (guint i = 0; i < model->tallies->len; i++) {
        const struct tl_tally *tally = &g_array_index(model->tallies, struct tl_tally, i);

        if (tl_wait_kind_state(tally->kind) == TL_STATE_LOCK)
            population->participants[tally->thread->index].acquisitions += tally->count;
    }
    move_pivots(population);
    for (guint i = 0; i < population->threads->len; i++)
        study_waits(population, population->threads->pdata[i]);
    for (guint i = 0; i < population->roles->len; i++)
        study_role(population, tl_population_role(population, i));
    return population;
}

void tl_population_destroy(struct tl_population *population)
{
    if (!population)
        return;
    g_ptr_array_unref(population->threads);
    g_free(population->participants);
    g_array_unref(population->roles);
    g_free(population->guards_idlers);
    g_free(population->is_contended);
    g_free(population);
}
