#include "endings.h"

#include "analyzer/common/activity.h"
#include "analyzer/model/bisect.h"
#include "analyzer/waits/hold_times.h"

/* With fewer rounds, ending in the same one as another thread is too likely to be chance. */
#define LEAST_ROUNDS 3
/* What noticing a flag and exiting may take, and how far apart the threads of a process die. */
#define PROMPT_NS 1000000
/* A thread that awaits timers and signals for this much of its quiet time only keeps time. */
#define CLOCK_SHARE 0.8
/* Timed work ends within this share of its length after the time is up. */
#define WIND_DOWN_SHARE 0.05
/* A deadline for less of the range than this does not make it a timed one. */
#define LEAST_TIMED_SHARE 0.25
/* A thread that computes for less of its time has no work of its own to speak of. */
#define BUSY_SHARE 0.1
/* A shell reports a program that a signal ended with a status above this. */
#define SIGNALLED_STATUS 128

/* What a thread did in its quiet time, on either side of an instant. */
struct habits {
    uint32_t timers_before, timers_after; /* by their beginnings */
    bool interrupted;                     /* its last timer was cut short */
    int64_t outside_ns, last_outside_ns;  /* awaiting timers and the world: how long, and until */
    int64_t socket_ns;                    /* of that */
};

struct search {
    const struct tl_population *population;
    struct tl_endings endings;
    bool *follows, *creates; /* by thread */
    GPtrArray *by_end;       /* struct tl_thread */
    int64_t *joined_ns; /* by role: when its creator first set out to join one of them; or -1 */
};

static struct habits study(const struct tl_population *population, const struct tl_thread *thread,
                           int64_t instant_ns)
{
    const struct tl_participant *participant = &population->participants[thread->index];
    const struct tl_stack *timer_stack = NULL;
    struct habits habits = {0};

    for (uint32_t i = tl_thread_find_wait(thread, participant->quiet_from_ns);
         i < thread->wait_count; i++) {
        struct tl_wait wait = tl_population_wait(population, thread, i);
        enum tl_state state = tl_wait_kind_state(wait.kind);

        if (wait.begin_ns >= participant->quiet_to_ns)
            break;
        if (state == TL_STATE_LOCK || state == TL_STATE_TRACER)
            continue;
        habits.interrupted = wait.waker && wait.stack == timer_stack;
        if (tl_wait_is_timer(&wait)) {
            timer_stack = wait.stack;
            *(wait.begin_ns <= instant_ns ? &habits.timers_before : &habits.timers_after) += 1;
        }
        bool is_socket =
            !tl_wait_is_timer(&wait) &&
            (state == TL_STATE_POLL || (wait.object && wait.object->kind == TL_OBJECT_SOCKET));

        if (!wait.waker && (tl_wait_is_timer(&wait) || is_socket || wait.kind == TL_WAIT_SIGNAL)) {
            habits.last_outside_ns = MIN(wait.end_ns, population->to_ns);
            int64_t length_ns = habits.last_outside_ns - MAX(wait.begin_ns, population->from_ns);

            habits.outside_ns += length_ns;
            habits.socket_ns += is_socket ? length_ns : 0;
        }
    }
    return habits;
}

/* Time in which it could have looked at a flag: neither queued nor waiting for a lock. */
static bool is_own(enum tl_state state)
{
    return !tl_state_queues(state) && state != TL_STATE_LOCK && state != TL_STATE_TRACER;
}

static int64_t own_time_ns(const struct tl_thread *thread, int64_t from_ns, int64_t to_ns)
{
    return tl_thread_states_ns(thread, from_ns, to_ns, is_own);
}

/* Whether it went round and round until that instant, and then finished at most one more round. */
static bool stops_at(const struct tl_population *population, const struct tl_thread *thread,
                     int64_t stop_ns)
{
    const struct tl_participant *participant = &population->participants[thread->index];

    if (stop_ns <= participant->pivot_ns || stop_ns > participant->quiet_to_ns)
        return false;

    struct habits habits = study(population, thread, stop_ns);

    if (habits.timers_before >= LEAST_ROUNDS)
        return habits.timers_after <= 1;
    /*
     * A busy thread that later wakes another, or is woken, had work of its own, and is no follower.
     */
    if (!thread->creator || participant->quiet_to_ns < MIN(thread->end_ns, population->to_ns))
        return false;

    int64_t round_ns = participant->acquisitions >= LEAST_ROUNDS
                           ? own_time_ns(thread, participant->quiet_from_ns, stop_ns) /
                                 (int64_t)participant->acquisitions
                           : 0;

    return own_time_ns(thread, stop_ns, participant->quiet_to_ns) <= PROMPT_NS + round_ns;
}

static void add_follower(struct search *search, const struct tl_thread *thread, struct tl_stop stop)
{
    const struct tl_participant *participant = &search->population->participants[thread->index];
    struct tl_follower follower = {thread, participant->quiet_from_ns, stop,
                                   MAX(participant->quiet_to_ns - stop.at_ns, 0)};

    search->follows[thread->index] = true;
    g_array_append_val(search->endings.followers, follower);
}

static const struct tl_role *role_of(const struct tl_population *population,
                                     const struct tl_thread *thread)
{
    return tl_population_role(population, population->participants[thread->index].role);
}

/* The end of the time allowed for work. */
struct deadline {
    const struct tl_thread *clock; /* that kept the time; or NULL */
    int64_t at_ns, length_ns;
    int64_t early_ns; /* how long before it the work may have stopped */
};

/* Whether the role was at work when the time was up, and stopped soon after. */
static bool winds_down(const struct tl_population *population, const struct tl_role *role,
                       const struct deadline *deadline)
{
    bool was_alive = false;

    for (guint i = 0; i < role->members->len; i++) {
        const struct tl_thread *thread = role->members->pdata[i];

        was_alive |= thread->start_ns < deadline->at_ns &&
                     thread->end_ns >= deadline->at_ns - deadline->early_ns;
        if ((double)(MIN(thread->end_ns, population->to_ns) - deadline->at_ns) >
                WIND_DOWN_SHARE * deadline->length_ns &&
            !stops_at(population, thread, deadline->at_ns))
            return false;
    }
    return was_alive;
}

/*
 * The deadline that a thread sets, if it does little but wait: for a timer or signal while threads
 * that it started work, or for the answers of a server. Otherwise one with no clock.
 */
static struct deadline deadline_of(const struct search *search, const struct tl_thread *thread)
{
    const struct tl_participant *participant = &search->population->participants[thread->index];
    struct habits habits = study(search->population, thread, INT64_MAX);
    int64_t length_ns = habits.last_outside_ns - participant->quiet_from_ns;
    int64_t idle_ns = search->creates[thread->index] ? habits.outside_ns : habits.socket_ns;
    /* One that naps until the others are done sets no deadline for them. */
    bool may_poll = habits.timers_before >= LEAST_ROUNDS;

    if (habits.last_outside_ns <= participant->pivot_ns ||
        (double)idle_ns <
            CLOCK_SHARE * own_time_ns(thread, participant->quiet_from_ns, habits.last_outside_ns))
        return (struct deadline){0};
    return (struct deadline){thread, habits.last_outside_ns, length_ns,
                             may_poll ? PROMPT_NS : (int64_t)(WIND_DOWN_SHARE * length_ns)};
}

static void follow_deadline(struct search *search, const struct tl_thread *thread,
                            const struct deadline *deadline)
{
    const struct tl_population *population = search->population;
    const struct tl_participant *participant = &population->participants[thread->index];
    struct deadline own = deadline_of(search, thread);
    struct tl_stop stop = {deadline->at_ns, NULL, search->endings.timed_role};
    bool is_cut_off =
        MIN(thread->end_ns, population->to_ns) == participant->quiet_to_ns &&
        ABS(participant->quiet_to_ns - stop.at_ns) <= MAX(deadline->early_ns, PROMPT_NS);

    if (own.clock && (double)ABS(own.at_ns - stop.at_ns) <= WIND_DOWN_SHARE * deadline->length_ns)
        stop.at_ns = own.at_ns;
    else if (is_cut_off)
        stop.at_ns = MIN(stop.at_ns, participant->quiet_to_ns);
    else if (!stops_at(population, thread, stop.at_ns))
        return;
    add_follower(search, thread, stop);
}

/*
 * Makes the busiest role that the deadline stopped the timed one, and the other threads its
 * followers.
 */
static void time_out(struct search *search, const struct deadline *deadline)
{
    const struct tl_population *population = search->population;
    const struct tl_role *clock = deadline->clock ? role_of(population, deadline->clock) : NULL;
    double most_ns = clock ? clock->work_ns : 0;

    for (guint i = 0; i < population->roles->len; i++) {
        const struct tl_role *role = tl_population_role(population, i);

        if (role != clock && role->work_ns + role->lock_wait_ns > most_ns &&
            winds_down(population, role, deadline)) {
            most_ns = role->work_ns + role->lock_wait_ns;
            search->endings.timed_role = i;
        }
    }
    for (guint i = 0; i < population->threads->len && search->endings.timed_role != TL_NONE; i++) {
        const struct tl_thread *thread = population->threads->pdata[i];

        if (population->participants[thread->index].role != search->endings.timed_role)
            follow_deadline(search, thread, deadline);
    }
}

/* Whether the range ends for a reason that is not the program's own. */
static bool is_cut_short(const struct tl_population *population)
{
    const struct tl_run *run = population->model->run;
    const struct tl_thread *first = population->threads->pdata[0];
    struct tl_wait last = first->wait_count
                              ? tl_population_wait(population, first, first->wait_count - 1)
                              : (struct tl_wait){0};

    return population->to_ns < population->model->duration_ns || tl_run_began_earlier(run) ||
           run->timed_out || run->is_snapshot || run->exit_status > SIGNALLED_STATUS ||
           (last.kind == TL_WAIT_JOIN && last.outcome == TL_OUTCOME_UNFINISHED);
}

static void find_deadline(struct search *search)
{
    const struct tl_population *population = search->population;
    int64_t length_ns = population->to_ns - population->from_ns;

    if (population->threads->len && is_cut_short(population)) {
        const struct tl_thread *last = search->by_end->pdata[search->by_end->len - 1];

        time_out(search, &(struct deadline){NULL, MIN(last->end_ns, population->to_ns), length_ns,
                                            (int64_t)(WIND_DOWN_SHARE * length_ns)});
    }
    for (guint i = 0; i < population->threads->len && search->endings.timed_role == TL_NONE; i++) {
        struct deadline deadline = deadline_of(search, population->threads->pdata[i]);

        if (deadline.clock && (double)deadline.length_ns >= LEAST_TIMED_SHARE * length_ns)
            time_out(search, &deadline);
    }
}

/* The last thread of another role to end before that instant. Crowds of one role are not searched.
 */
static const struct tl_thread *last_to_end(const struct search *search,
                                           const struct tl_thread *thread, int64_t until_ns)
{
    const struct tl_thread *const *by_end = (const void *)search->by_end->pdata;
    const struct tl_role *role = role_of(search->population, thread);
    uint32_t after;

    TL_BISECT(after, search->by_end->len, by_end[after]->end_ns >= until_ns);
    for (guint i = after; i-- > 0 && after - i <= 2 * role->width;) {
        if (role_of(search->population, by_end[i]) != role)
            return by_end[i];
    }
    return NULL;
}

static void note_joins(struct search *search, const struct tl_thread *thread)
{
    const struct tl_population *population = search->population;

    for (uint32_t i = 0; i < thread->wait_count; i++) {
        struct tl_wait wait = tl_thread_wait(thread, i);

        if (wait.kind != TL_WAIT_JOIN || !wait.waker || wait.waker->creator != thread ||
            wait.wake_ns <= population->from_ns || wait.wake_ns > population->to_ns)
            continue;

        int64_t *joined_ns = &search->joined_ns[population->participants[wait.waker->index].role];

        *joined_ns = *joined_ns < 0 ? wait.begin_ns : *joined_ns;
    }
}

/* The process's main thread, if its end is what ended this one. */
static const struct tl_thread *killer_of(const struct tl_thread *thread)
{
    const struct tl_thread *main_thread = thread;

    while (main_thread->tid != thread->process->pid && main_thread->creator &&
           main_thread->creator->process == thread->process)
        main_thread = main_thread->creator;
    if (main_thread == thread || ABS(main_thread->end_ns - thread->end_ns) > PROMPT_NS)
        return NULL;
    /* One that was joined, or that ended well before, ended by itself. */
    for (uint32_t i = main_thread->wait_count; i-- > 0;) {
        struct tl_wait wait = tl_thread_wait(main_thread, i);

        if (wait.end_ns < thread->end_ns - PROMPT_NS)
            break;
        if (wait.kind == TL_WAIT_JOIN || wait.waker)
            return NULL;
    }
    return main_thread;
}

/* Threads that do as many rounds as each other end together without either one following. */
static bool keeps_step(const struct tl_population *population, const struct tl_thread *a,
                       const struct tl_thread *b)
{
    uint64_t acquisitions = population->participants[a->index].acquisitions;

    /* Two threads that pass the GIL to and fro take it equally often, whatever they do. */
    return a->process->runtime.kind != TL_RUNTIME_CPYTHON && acquisitions > 0 &&
           acquisitions == population->participants[b->index].acquisitions;
}

static void find_leader(struct search *search, const struct tl_thread *thread)
{
    const struct tl_population *population = search->population;
    const struct tl_participant *participant = &population->participants[thread->index];
    const struct tl_thread *killer = killer_of(thread);
    const struct tl_thread *other = last_to_end(search, thread, participant->quiet_to_ns);
    int64_t joined_ns = search->joined_ns[participant->role];

    if (killer && joined_ns < 0 && participant->quiet_to_ns == thread->end_ns)
        add_follower(search, thread,
                     (struct tl_stop){MIN(thread->end_ns, killer->end_ns), .leader = killer});
    else if (participant->woken_by && study(population, thread, 0).interrupted)
        add_follower(search, thread,
                     (struct tl_stop){participant->quiet_to_ns, .leader = participant->woken_by});
    else if (other && keeps_step(population, thread, other))
        return;
    else if (other && other->end_ns >= joined_ns && !killer_of(other) &&
             stops_at(population, thread, other->end_ns))
        add_follower(
            search, thread,
            (struct tl_stop){other->end_ns, NULL, population->participants[other->index].role});
    else if (thread->creator &&
             (participant->acquisitions >= LEAST_ROUNDS ||
              study(population, thread, joined_ns).timers_before >= LEAST_ROUNDS) &&
             stops_at(population, thread, joined_ns))
        add_follower(search, thread, (struct tl_stop){joined_ns, .leader = thread->creator});
}

/*
 * A role's threads are followers only if all of them are. Short-lived ones each have a task, and
 * never are.
 */
static void find_leaders(struct search *search, const struct tl_role *role)
{
    GArray *followers = search->endings.followers;
    guint earlier = followers->len;

    for (guint i = 0; i < role->members->len && role->members->len == role->width; i++) {
        const struct tl_thread *thread = role->members->pdata[i];

        if (!search->follows[thread->index])
            find_leader(search, thread);
        if (!search->follows[thread->index]) {
            g_array_set_size(followers, earlier);
            return;
        }
    }
}

/* When the role's work ended, if it did most of it without a tie to others or a timer; else 0. */
static int64_t untied_until_ns(const struct tl_population *population, const struct tl_role *role)
{
    int64_t until_ns = 0;

    for (guint i = 0; i < role->members->len; i++) {
        const struct tl_thread *thread = role->members->pdata[i];
        const struct tl_participant *participant = &population->participants[thread->index];
        int64_t quiet_ns = participant->quiet_to_ns - participant->quiet_from_ns;

        if (2 * quiet_ns < population->to_ns - population->from_ns ||
            (double)tl_thread_work_ns(thread, participant->quiet_from_ns,
                                      participant->quiet_to_ns) < BUSY_SHARE * quiet_ns ||
            study(population, thread, INT64_MAX).timers_before >= LEAST_ROUNDS)
            return 0;
        until_ns = MAX(until_ns, participant->quiet_to_ns);
    }
    return until_ns;
}

static void find_doubts(struct search *search)
{
    const struct tl_population *population = search->population;
    g_autofree int64_t *until_ns = g_new(int64_t, population->roles->len);
    int64_t last_ns = 0;
    guint count = 0;

    for (guint i = 0; i < population->roles->len; i++) {
        until_ns[i] = untied_until_ns(population, tl_population_role(population, i));
        last_ns = MAX(last_ns, until_ns[i]);
    }
    for (guint i = 0; i < population->roles->len; i++)
        count += search->endings.is_in_doubt[i] =
            until_ns[i] && (double)(last_ns - until_ns[i]) <=
                               WIND_DOWN_SHARE * (population->to_ns - population->from_ns);
    for (guint i = 0; i < population->roles->len; i++)
        search->endings.is_in_doubt[i] &= count > 1 && search->endings.timed_role == TL_NONE;
}

struct tl_endings tl_endings_find(const struct tl_population *population)
{
    g_autofree bool *follows = g_new0(bool, population->model->threads->len);
    g_autofree bool *creates = g_new0(bool, population->model->threads->len);
    g_autofree int64_t *joined_ns = g_new(int64_t, population->roles->len);
    g_autoptr(GPtrArray) by_end = g_ptr_array_copy(population->threads, NULL, NULL);
    struct search search = {population,
                            {g_array_new(false, false, sizeof(struct tl_follower)),
                             g_new0(bool, population->roles->len), TL_NONE},
                            follows,
                            creates,
                            by_end,
                            joined_ns};

    g_ptr_array_sort(by_end, tl_compare_thread_ends);
    for (guint i = 0; i < population->threads->len; i++) {
        const struct tl_thread *creator =
            ((const struct tl_thread *)population->threads->pdata[i])->creator;

        if (creator)
            creates[creator->index] = true;
    }
    find_deadline(&search);
    for (guint i = 0; i < population->roles->len; i++)
        joined_ns[i] = -1;
    for (guint i = 0; i < population->threads->len; i++)
        note_joins(&search, population->threads->pdata[i]);
    for (guint i = 0; i < population->roles->len; i++) {
        if (i != search.endings.timed_role)
            find_leaders(&search, tl_population_role(population, i));
    }
    find_doubts(&search);
    return search.endings;
}
