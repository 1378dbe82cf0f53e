#include "causes.h"

#include "analyzer/common/activity.h"

/* Each wake-up by a member looks at all the others. */
#define MOST_GATHERED 256

/* One wake-up of the threads that waited on an object. */
struct round {
    const struct tl_object *object;
    const struct tl_thread *waker;
    int64_t wake_ns;
    uint32_t sleepers;
    uint32_t event; /* TL_NONE until it is needed */
    bool is_barrier;
};

/* A thread that waits on an object. */
struct user {
    const struct tl_object *object;
    const struct tl_thread *thread;
    const struct tl_frame *caller; /* of its first wait */
};

struct survey {
    struct tl_excerpt *excerpt;
    GHashTable *rounds, *users;
    GHashTable *user_counts; /* by object */
    bool *is_joined;         /* by thread */
};

static guint hash_round(const void *key)
{
    const struct round *round = key;

    return round->object->index + (guint)round->wake_ns * 31;
}

static gboolean equal_rounds(const void *left, const void *right)
{
    const struct round *a = left, *b = right;

    return a->object == b->object && a->waker == b->waker && a->wake_ns == b->wake_ns;
}

static guint hash_user(const void *key)
{
    const struct user *user = key;

    return user->object->index * 31 + user->thread->index;
}

static gboolean equal_users(const void *left, const void *right)
{
    const struct user *a = left, *b = right;

    return a->object == b->object && a->thread == b->thread;
}

/* Makes an event wait for that thread to reach that instant, in a call with that stack if any. */
static void post(struct tl_excerpt *excerpt, uint32_t event, const struct tl_thread *thread,
                 int64_t at_ns, const struct tl_stack *stack)
{
    if (!tl_excerpt_has(excerpt, thread))
        return;
    g_array_index(excerpt->workload->posts, uint32_t, event)++;
    tl_excerpt_add_point(excerpt, (struct tl_sync_point){at_ns, .kind = TL_SYNC_POST,
                                                         .thread = thread->index, .subject = event,
                                                         .family = TL_NONE,
                                                         .stack = stack ? stack->index : TL_NONE});
}

static void await(struct tl_excerpt *excerpt, uint32_t event, const struct tl_thread *thread,
                  int64_t at_ns, const struct tl_object *object)
{
    tl_excerpt_add_point(
        excerpt, (struct tl_sync_point){at_ns, .kind = TL_SYNC_AWAIT, .thread = thread->index,
                                        .subject = event,
                                        .family = object ? object->family->index : TL_NONE});
}

static void walk_waits(struct survey *survey,
                       void (*visit)(struct survey *, const struct tl_thread *,
                                     const struct tl_wait *))
{
    const struct tl_excerpt *excerpt = survey->excerpt;

    for (guint i = 0; i < excerpt->threads->len; i++) {
        const struct tl_thread *thread = excerpt->threads->pdata[i];

        for (uint32_t j = tl_thread_find_wait(thread, excerpt->from_ns); j < thread->wait_count;
             j++) {
            struct tl_wait wait = tl_population_wait(excerpt->population, thread, j);

            if (wait.begin_ns > excerpt->to_ns)
                break;
            if (wait.waker && tl_excerpt_contains(excerpt, wait.wake_ns))
                visit(survey, thread, &wait);
        }
    }
}

static bool may_be_round(const struct tl_wait *wait)
{
    return wait->object && tl_wait_kind_state(wait->kind) == TL_STATE_WAIT &&
           !tl_wait_is_join(wait);
}

static void note_user(struct survey *survey, const struct tl_thread *thread,
                      const struct tl_wait *wait)
{
    struct user user = {wait->object, thread, wait->stack->caller};

    if (!may_be_round(wait) || g_hash_table_contains(survey->users, &user))
        return;

    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(survey->user_counts, wait->object));

    g_hash_table_add(survey->users, g_memdup2(&user, sizeof user));
    g_hash_table_insert(survey->user_counts, (void *)wait->object, GUINT_TO_POINTER(count + 1));
}

/* Counts the sleepers of a barrier, or of a place where their waker at other times sleeps too. */
static void note_round(struct survey *survey, const struct tl_thread *thread G_GNUC_UNUSED,
                       const struct tl_wait *wait)
{
    if (!may_be_round(wait))
        return;

    struct round key = {wait->object, wait->waker, wait->wake_ns, .event = TL_NONE,
                        .is_barrier = wait->kind == TL_WAIT_BARRIER};
    const struct user *waker =
        g_hash_table_lookup(survey->users, &(struct user){wait->object, .thread = wait->waker});

    if (!key.is_barrier && (!waker || waker->caller != wait->stack->caller))
        return;

    struct round *round = g_hash_table_lookup(survey->rounds, &key);

    if (!round)
        g_hash_table_add(survey->rounds, round = g_memdup2(&key, sizeof key));
    round->sleepers++;
}

/* Whoever comes last opens a barrier, and after a change that may be another thread. */
static bool link_round(struct survey *survey, const struct tl_thread *thread,
                       const struct tl_wait *wait)
{
    struct tl_excerpt *excerpt = survey->excerpt;
    struct round *round =
        may_be_round(wait)
            ? g_hash_table_lookup(survey->rounds, &(struct round){wait->object, wait->waker,
                                                                  .wake_ns = wait->wake_ns})
            : NULL;

    if (!round || !(round->is_barrier ||
                    round->sleepers + 1 ==
                        GPOINTER_TO_UINT(g_hash_table_lookup(survey->user_counts, wait->object))))
        return false;
    if (round->event == TL_NONE) {
        round->event = tl_workload_add_event(excerpt->workload, 0);
        post(excerpt, round->event, wait->waker, wait->wake_ns, wait->waker_stack);
        if (tl_excerpt_has(excerpt, wait->waker))
            await(excerpt, round->event, wait->waker, wait->wake_ns, wait->object);
    }
    post(excerpt, round->event, thread, wait->begin_ns, NULL);
    await(excerpt, round->event, thread, wait->wake_ns, wait->object);
    return true;
}

/* Since when it has had no work at that instant; or -1 if it has some. */
static int64_t idle_since(const struct tl_thread *thread, int64_t at_ns)
{
    struct tl_wait wait;

    if (thread->end_ns <= at_ns)
        return thread->end_ns;
    if (!tl_thread_wait_after(thread, at_ns, &wait))
        return -1;

    return wait.begin_ns <= at_ns && at_ns < wait.wake_ns &&
                   tl_wait_kind_state(wait.kind) == TL_STATE_WAIT
               ? wait.begin_ns
               : -1;
}

/* A thread that is woken by the last busy worker of a pool was waiting for all of them. */
static void gather_pool(struct tl_excerpt *excerpt, uint32_t event, const struct tl_thread *thread,
                        const struct tl_wait *wait)
{
    const struct tl_population *population = excerpt->population;
    const GPtrArray *members =
        tl_population_role(population, population->participants[wait->waker->index].role)->members;
    int64_t since_ns[MOST_GATHERED];

    if (!may_be_round(wait) || !tl_excerpt_has(excerpt, wait->waker) ||
        members->len > MOST_GATHERED ||
        population->participants[wait->waker->index].role ==
            population->participants[thread->index].role)
        return;
    for (guint i = 0; i < members->len; i++) {
        since_ns[i] =
            members->pdata[i] == wait->waker ? 0 : idle_since(members->pdata[i], wait->wake_ns);
        if (since_ns[i] < 0)
            return;
    }
    for (guint i = 0; i < members->len; i++) {
        if (since_ns[i] > MAX(wait->begin_ns, excerpt->from_ns))
            post(excerpt, event, members->pdata[i], since_ns[i], NULL);
    }
}

static void link_wake(struct survey *survey, const struct tl_thread *thread,
                      const struct tl_wait *wait)
{
    if (link_round(survey, thread, wait))
        return;

    uint32_t event = tl_workload_add_event(survey->excerpt->workload, 0);

    survey->is_joined[wait->waker->index] |= tl_wait_is_join(wait);
    post(survey->excerpt, event, wait->waker, wait->wake_ns, wait->waker_stack);
    gather_pool(survey->excerpt, event, thread, wait);
    await(survey->excerpt, event, thread, wait->wake_ns, wait->object);
}

/*
 * A join of a thread that had already ended has no waker. It is matched among the creator's joins
 * after that end.
 */
static void add_late_join(struct tl_excerpt *excerpt, const struct tl_thread *thread)
{
    const struct tl_thread *creator = thread->creator;
    uint32_t first = tl_thread_find_wait(creator, thread->end_ns);

    for (uint32_t i = first; i < creator->wait_count && i - first < MOST_GATHERED; i++) {
        struct tl_wait wait = tl_thread_wait(creator, i);

        if (wait.end_ns > excerpt->to_ns)
            return;
        if (!tl_wait_is_join(&wait) || wait.waker || wait.outcome != TL_OUTCOME_DONE)
            continue;

        uint32_t event = tl_workload_add_event(excerpt->workload, 0);

        post(excerpt, event, thread, thread->end_ns, NULL);
        await(excerpt, event, creator, wait.end_ns, NULL);
        return;
    }
}

static void link_life(struct survey *survey, const struct tl_thread *thread)
{
    struct tl_excerpt *excerpt = survey->excerpt;

    if (!thread->creator || !tl_excerpt_has(excerpt, thread->creator))
        return;
    if (thread->start_ns > excerpt->from_ns) {
        uint32_t event = tl_workload_add_event(excerpt->workload, 0);

        post(excerpt, event, thread->creator, thread->start_ns, thread->created_at);
        await(excerpt, event, thread, thread->start_ns, NULL);
    }
    if (!survey->is_joined[thread->index])
        add_late_join(excerpt, thread);
}

static uint32_t link_stop(struct tl_excerpt *excerpt, const struct tl_stop *stop)
{
    if (!tl_excerpt_contains(excerpt, stop->at_ns))
        return TL_NONE;

    uint32_t event = tl_workload_add_event(excerpt->workload, 0);

    if (stop->leader) {
        post(excerpt, event, stop->leader, stop->at_ns, NULL);
        return event;
    }

    const GPtrArray *members = tl_population_role(excerpt->population, stop->role)->members;

    for (guint i = 0; i < members->len; i++) {
        if (((const struct tl_thread *)members->pdata[i])->start_ns < stop->at_ns)
            post(excerpt, event, members->pdata[i], stop->at_ns, NULL);
    }
    return event;
}

static void link_followers(struct tl_excerpt *excerpt, const GArray *followers)
{
    const struct tl_stop *last = NULL;
    uint32_t event = TL_NONE;

    for (guint i = 0; i < followers->len; i++) {
        const struct tl_follower *follower = &g_array_index(followers, struct tl_follower, i);
        const struct tl_stop *stop = &follower->stop;
        struct tl_sync_point point = {MAX(follower->from_ns, excerpt->from_ns),
                                      .kind = TL_SYNC_LOOP, .thread = follower->thread->index,
                                      .family = TL_NONE};

        if (point.at_ns >= MIN(stop->at_ns, excerpt->to_ns) ||
            !tl_excerpt_has(excerpt, follower->thread))
            continue;
        if (!last || last->at_ns != stop->at_ns || last->leader != stop->leader ||
            last->role != stop->role)
            event = link_stop(excerpt, stop);
        last = stop;
        point.subject = event;
        tl_excerpt_add_point(excerpt, point);
        point.kind = TL_SYNC_LOOP_END;
        point.at_ns = MIN(stop->at_ns, excerpt->to_ns);
        tl_excerpt_add_point(excerpt, point);
    }
}

void tl_causes_add_points(struct tl_excerpt *excerpt, const struct tl_endings *endings)
{
    g_autoptr(GHashTable) rounds = g_hash_table_new_full(hash_round, equal_rounds, g_free, NULL);
    g_autoptr(GHashTable) users = g_hash_table_new_full(hash_user, equal_users, g_free, NULL);
    g_autoptr(GHashTable) user_counts = g_hash_table_new(NULL, NULL);
    g_autofree bool *is_joined = g_new0(bool, excerpt->population->model->threads->len);
    struct survey survey = {excerpt, rounds, users, user_counts, is_joined};

    walk_waits(&survey, note_user);
    walk_waits(&survey, note_round);
    walk_waits(&survey, link_wake);
    for (guint i = 0; i < excerpt->threads->len; i++)
        link_life(&survey, excerpt->threads->pdata[i]);
    link_followers(excerpt, endings->followers);
}
