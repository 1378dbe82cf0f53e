/* A thread that waits for a lock while others, who came later, take it again and again. */
#include "starvation.h"

#include "analyzer/model/bisect.h"
#include "analyzer/waits/hold_times.h"
#include "remedy.h"
#include "rounds.h"

/* Shorter waits are not worth counting the holds in. */
#define LEAST_WAIT_NS 500000
#define MOST_CANDIDATES 4
/* Each takes a pass over the holds. Where so many threads wait for long, it is plain contention. */
#define MOST_SUSPECTS 8
#define LEAST_LIFE_SHARE 0.15

struct victim {
    const struct tl_thread *thread;
    const struct tl_family *family;
    const struct tl_stack *stack; /* of its longest wait */
    int64_t longest_ns, streak_ns;
    int64_t wait_ns, waits, long_waits, overtakes, shared_overtakes;
    struct tl_sites overtakers;
    GHashTable *rivals; /* a set of threads */
};

static void count_overtakes(struct victim *victim, const struct tl_selected_wait *selected)
{
    const struct tl_object *lock = selected->wait.object;
    uint32_t i;

    victim->long_waits++;
    TL_BISECT(i, lock->hold_count, tl_object_hold(lock, i).begin_ns > selected->from_ns);
    for (; i < lock->hold_count; i++) {
        struct tl_hold hold = tl_object_hold(lock, i);

        if (hold.begin_ns >= selected->to_ns)
            break;
        if (hold.thread == victim->thread)
            continue;
        victim->overtakes += hold.count;
        victim->shared_overtakes += hold.shared ? hold.count : 0;
        tl_sites_charge(&victim->overtakers, hold.stack)->wait_ns += hold.end_ns - hold.begin_ns;
        g_hash_table_add(victim->rivals, (void *)hold.thread);
    }
    if (selected->wait.end_ns - selected->wait.begin_ns > victim->longest_ns) {
        victim->longest_ns = selected->wait.end_ns - selected->wait.begin_ns;
        victim->stack = selected->wait.stack;
    }
}

/*
 * A futex shows no acquisitions, but one that had to wait always ends in a wake. So each of a
 * thread's sleeps that no wake of its own follows is a race that it lost.
 */
static void count_lost_race(struct victim *victim, const struct tl_selected_wait *selected)
{
    const struct tl_wait *wait = &selected->wait;
    const struct tl_object *lock = wait->object;
    uint32_t i;

    if (!wait->waker || selected->index + 1 == victim->thread->wait_count)
        return;

    struct tl_wait next = tl_thread_wait(victim->thread, selected->index + 1);
    bool has_lost = next.stack == wait->stack && next.object == lock &&
                    tl_thread_work_ns(victim->thread, wait->end_ns, next.begin_ns) < TL_TRIFLE_NS;

    TL_BISECT(i, lock->hold_count, tl_object_hold(lock, i).end_ns >= wait->end_ns);
    for (; has_lost && i < lock->hold_count && tl_object_hold(lock, i).end_ns <= next.begin_ns; i++)
        has_lost = tl_object_hold(lock, i).thread != victim->thread;
    victim->long_waits += !has_lost;
    victim->overtakes += has_lost;
    victim->waits -= has_lost;
    victim->streak_ns += wait->end_ns - wait->begin_ns;
    if (victim->streak_ns > victim->longest_ns) {
        victim->longest_ns = victim->streak_ns;
        victim->stack = wait->stack;
    }
    victim->streak_ns *= has_lost;
    tl_sites_charge(&victim->overtakers, wait->waker_stack)->wait_ns +=
        wait->end_ns - wait->begin_ns;
    g_hash_table_add(victim->rivals, (void *)wait->waker);
}

static bool is_bare_futex(const struct tl_family *family)
{
    return family->kind == TL_OBJECT_FUTEX &&
           !((const struct tl_object *)family->objects->pdata[0])->hidden;
}

static int64_t turns_of(const struct tl_model *model, const struct victim *victim)
{
    int64_t turns = 0;

    for (guint i = 0; i < model->tallies->len; i++) {
        const struct tl_tally *tally = &g_array_index(model->tallies, struct tl_tally, i);

        if (tally->thread == victim->thread && tally->object &&
            tally->object->family == victim->family)
            turns += (int64_t)tally->count;
    }
    return turns;
}

bool tl_may_starve(const struct tl_diagnosis *diagnosis, const struct tl_thread *thread,
                   int64_t wait_ns)
{
    const struct tl_selection *selection = diagnosis->selection;
    int64_t life_ns =
        MIN(thread->end_ns, selection->to_ns) - MAX(thread->start_ns, selection->from_ns);

    return wait_ns >= MAX(LEAST_LIFE_SHARE * life_ns, diagnosis->least_cost_ns);
}

void tl_add_starvation(struct tl_diagnosis *diagnosis, struct tl_finding finding)
{
    tl_remedy_price(diagnosis, &(struct tl_remedy){&finding.family, .family_count = 1}, &finding);
    /*
     * If the other threads ran only until this one finished, its whole wait was lost. A recording
     * cannot show that, so it is the upper bound.
     */
    finding.high_ns = MAX(finding.high_ns, MIN(finding.thread_ns, diagnosis->own_ns));
    tl_diagnosis_withdraw(diagnosis, finding.family);
    tl_diagnosis_add(diagnosis, finding);
}

static void report(struct tl_diagnosis *diagnosis, const struct victim *victim)
{
    g_autofree char *waiter = tl_caller_describe(victim->stack);
    g_autofree char *holder = tl_sites_describe(&victim->overtakers);
    struct tl_finding finding = {TL_FINDING_STARVATION, g_strdup(victim->family->name),
                                 .thread_ns = victim->wait_ns, .place = victim->stack->caller,
                                 .family = victim->family};

    finding.message = g_strdup_printf(
        "%s waited %s for %s in %s, up to %s at a time. Meanwhile others took it %s, mostly in %s.",
        victim->thread->role, TL_TIME(victim->wait_ns), tl_lock_in_words(victim->family), waiter,
        TL_TIME(victim->longest_ns), tl_figure_plural(victim->overtakes, "time").text, holder);
    finding.advice =
        2 * victim->shared_overtakes > victim->overtakes
            ? g_strdup(
                  "Make the lock prefer writers: for pthreads, with pthread_rwlockattr_setkind_np "
                  "and PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP.")
            : g_strdup_printf("Use a fair lock, such as a ticket lock, or have %s do some of its "
                              "work between holds.",
                              holder);
    tl_add_starvation(diagnosis, finding);
}

/* Sums the long waits of the thread at that place, and if it `counts`, who overtook it. */
static int64_t walk(const struct tl_selection *selection, uint32_t place, struct victim *victim,
                    bool counts)
{
    struct tl_wait_cursor cursor = {.selection = selection, .thread = place};
    int64_t wait_ns = 0;
    bool is_bare = is_bare_futex(victim->family);

    for (struct tl_selected_wait selected;
         tl_wait_next(&cursor, &selected) && selected.thread == victim->thread;) {
        const struct tl_wait *wait = &selected.wait;

        if (!wait->object || wait->object->family != victim->family)
            continue;
        victim->waits += counts;
        if (!is_bare && selected.to_ns - selected.from_ns < LEAST_WAIT_NS)
            continue;
        wait_ns += selected.to_ns - selected.from_ns;
        if (counts)
            (is_bare ? count_lost_race : count_overtakes)(victim, &selected);
    }
    return wait_ns;
}

/* Whether other code, which itself hardly waits, gets the lock several times in each long wait. */
static bool loses_races(const struct tl_lock *lock, const struct victim *victim)
{
    const struct tl_frame *winner = tl_sites_place(&victim->overtakers);
    int64_t rivals = g_hash_table_size(victim->rivals), winners_wait_ns = 0;

    for (guint i = 0; winner && i < lock->waiters.by_caller->len; i++) {
        const struct tl_site *site = &g_array_index(lock->waiters.by_caller, struct tl_site, i);

        if (site->stack->caller && strcmp(site->stack->caller->function, winner->function) == 0)
            winners_wait_ns += site->wait_ns;
    }
    return winner && victim->overtakes >= TL_UNFAIR_RATIO * rivals * MAX(victim->long_waits, 1) &&
           TL_UNFAIR_RATIO * winners_wait_ns < victim->wait_ns;
}

static bool runs_the_same_code(const struct victim *victim)
{
    const struct tl_frame *winner = tl_sites_place(&victim->overtakers);

    return winner && victim->stack->caller && winner->function == victim->stack->caller->function;
}

static bool judge(struct tl_diagnosis *diagnosis, const struct tl_lock *lock, uint32_t place,
                  int *suspects)
{
    const struct tl_selection *selection = diagnosis->selection;
    const struct tl_thread *thread = selection->threads->pdata[place];
    g_autoptr(GHashTable) rivals = g_hash_table_new(NULL, NULL);
    struct victim victim = {thread, lock->family, .rivals = rivals};

    victim.wait_ns = walk(selection, place, &victim, false);
    if (!tl_may_starve(diagnosis, thread, victim.wait_ns))
        return false;

    ++*suspects;
    walk(selection, place, &victim, true);
    tl_sites_finish(&victim.overtakers);

    int64_t turns = MAX(MAX(victim.waits, 1), turns_of(selection->model, &victim));
    bool starves = victim.overtakes >= TL_UNFAIR_RATIO * turns * (g_hash_table_size(rivals) + 1) ||
                   loses_races(lock, &victim);

    /* Peers that run the same code would, with a fair lock, only take turns at waiting. */
    starves =
        starves && !(runs_the_same_code(&victim) && tl_diagnosis_blames(diagnosis, lock->family));
    if (starves)
        report(diagnosis, &victim);
    tl_sites_clear(&victim.overtakers);
    return starves;
}

void tl_find_starvation(struct tl_diagnosis *diagnosis)
{
    const GArray *locks = tl_locks_of(diagnosis->results)->rows;

    for (guint i = 0; i < MIN(locks->len, MOST_CANDIDATES); i++) {
        const struct tl_lock *lock = &g_array_index(locks, struct tl_lock, i);

        /* A program cannot make the GIL fair, and the GIL has a finding of its own. */
        if (lock->family->kind == TL_OBJECT_INTERPRETER_LOCK ||
            lock->wait_ns < diagnosis->least_cost_ns ||
            (lock->max_wait_ns < LEAST_WAIT_NS && !is_bare_futex(lock->family)))
            continue;
        int suspects = 0;

        for (uint32_t place = 0; place < diagnosis->selection->threads->len &&
                                 suspects < MOST_SUSPECTS &&
                                 !judge(diagnosis, lock, place, &suspects);)
            place++;
    }
}
