/* One stage, thread or serial phase that computes while others await it and cores are idle. */
#include "analyzer/common/activity.h"
#include "analyzer/common/hot_code.h"
#include "analyzer/common/sweep.h"
#include "analyzer/profile/counts.h"
#include "analyzer/replay/replay.h"
#include "remedy.h"
#include "rounds.h"
#include "stuck.h"

#define LEAST_RUN_SHARE 0.25
#define LEAST_GAIN_SHARE 0.1
/*
 * Other threads count as held up by the suspect if it wakes them LEAST_WAKES times and takes half
 * the run, or if their work is LEAST_WORK_SHARE of its own.
 */
#define LEAST_WAKES 8
#define LEAST_WORK_SHARE 0.15
/* The share is lower for threads that run the suspect's own code, which shows a parallel phase. */
#define LEAST_TEAM_WORK_SHARE 0.05
#define LEAST_TASKS 4
/* With this share of its role's time, one thread is the bottleneck and not the role. */
#define ONE_THREAD_SHARE 0.8
/* The threads that an exit kills end within this of their process. */
#define EXIT_NS 1000000

/* The critical path, where it computes beside an idle core and nobody waits for a lock. */
struct watch {
    const struct tl_diagnosis *diagnosis;
    const struct tl_population *population;
    const struct tl_critical_path *path;
    guint next_stretch;
    int working, with_work, lock_waiters;
    int64_t parallel_ns; /* with several threads at work */
    bool *works;         /* by thread */
    int *role_working;   /* by role */
    int64_t *lone_ns;    /* by thread */
    int64_t *few_ns;     /* by role: of that, with most of the role idle too */
    bool *is_lone;       /* by sample */
};

struct suspect {
    const struct tl_role *role;
    const struct tl_thread *thread; /* if it is just one of the role */
    bool *threads;                  /* by index */
    int64_t lone_ns;
    bool idles_peers;
};

/* The threads that wait for the suspect. */
struct queue {
    int64_t wakes, wait_ns, work_ns;
    const char *role; /* of the one that worked most */
    bool has_team;
};

static bool watches(const struct tl_wait *wait, void *context G_GNUC_UNUSED)
{
    enum tl_state state = tl_wait_kind_state(wait->kind);

    return state == TL_STATE_WAIT || state == TL_STATE_LOCK;
}

static void count(const struct tl_step *step, int sign, void *context)
{
    struct watch *watch = context;

    if (step->wait) {
        watch->lock_waiters += tl_population_simulates(watch->population, step->wait) ? sign : 0;
    } else if (tl_state_is_runnable(step->state)) {
        watch->working += sign;
        watch->with_work += tl_step_has_work(step) ? sign : 0;
        watch->role_working[watch->population->participants[step->thread->index].role] += sign;
        watch->works[step->thread->index] = sign > 0 && tl_state_computes(step->state);
    }
}

static void charge(struct watch *watch, const struct tl_thread *thread, int64_t from_ns,
                   int64_t to_ns)
{
    const struct tl_model *model = watch->population->model;
    uint32_t role = watch->population->participants[thread->index].role;

    watch->lone_ns[thread->index] += to_ns - from_ns;
    if (2 * (uint32_t)watch->role_working[role] <=
        tl_population_role(watch->population, role)->width)
        watch->few_ns[role] += to_ns - from_ns;
    for (uint32_t i = tl_time_samples_find(model, thread, from_ns);
         tl_sample_before(model, i, thread, to_ns); i++)
        watch->is_lone[i] = true;
}

static void elapse(int64_t from_ns, int64_t to_ns, void *context)
{
    struct watch *watch = context;

    watch->parallel_ns += watch->with_work > 1 ? to_ns - from_ns : 0;
    if (watch->lock_waiters > 0 || watch->working == 0 ||
        watch->working + 1 > watch->diagnosis->capacity)
        return;
    for (; watch->next_stretch < watch->path->stretch_count; watch->next_stretch++) {
        struct tl_path_stretch stretch = tl_path_stretch(watch->path, watch->next_stretch);

        if (stretch.end_ns > from_ns && stretch.start_ns < to_ns &&
            watch->works[stretch.thread->index])
            charge(watch, stretch.thread, MAX(from_ns, stretch.start_ns),
                   MIN(to_ns, stretch.end_ns));
        if (stretch.end_ns >= to_ns)
            break;
    }
}

static struct suspect choose_suspect(const struct watch *watch)
{
    const struct tl_population *population = watch->population;
    struct suspect suspect = {0};

    for (guint i = 0; i < population->roles->len; i++) {
        const struct tl_role *role = tl_population_role(population, i);
        const struct tl_thread *longest = role->members->pdata[0];
        int64_t lone_ns = 0;

        for (guint j = 0; j < role->members->len; j++) {
            const struct tl_thread *thread = role->members->pdata[j];

            lone_ns += watch->diagnosis->selection->has_thread[thread->index]
                           ? watch->lone_ns[thread->index]
                           : 0;
            longest =
                watch->lone_ns[thread->index] > watch->lone_ns[longest->index] ? thread : longest;
        }

        bool idles_peers = 2 * watch->few_ns[i] > lone_ns;
        bool is_one = idles_peers && watch->lone_ns[longest->index] >= ONE_THREAD_SHARE * lone_ns;

        if (lone_ns > suspect.lone_ns)
            suspect = (struct suspect){role, is_one ? longest : NULL, NULL, lone_ns, idles_peers};
    }
    return suspect;
}

/* A runtime's own threads, such as a compiler's, are woken too, but nothing awaits what they do. */
static bool *find_needed(const struct tl_population *population, const struct suspect *suspect)
{
    bool *needed = g_new0(bool, population->model->threads->len);
    int64_t last_ns = 0;

    for (guint i = 0; i < population->threads->len; i++)
        last_ns = MAX(last_ns, ((const struct tl_thread *)population->threads->pdata[i])->end_ns);
    for (guint i = 0; i < population->threads->len; i++) {
        const struct tl_thread *thread = population->threads->pdata[i];
        const struct tl_role *role =
            tl_population_role(population, population->participants[thread->index].role);

        needed[thread->index] |= role == suspect->role || role->meets_at_barriers ||
                                 !thread->creator || thread->end_ns < last_ns - EXIT_NS;
        for (uint32_t j = 0; j < thread->wait_count; j++) {
            struct tl_wait wait = tl_population_wait(population, thread, j);

            if (wait.waker && (tl_wait_is_join(&wait) || suspect->threads[thread->index]))
                needed[wait.waker->index] = true;
        }
    }
    return needed;
}

/* Workers that run code which the suspect runs too are its team, whoever wakes whom. */
static bool add_team(const struct tl_model *model, const struct suspect *suspect, bool *needed)
{
    bool has_team = false;
    g_autoptr(GHashTable) functions = g_hash_table_new(g_str_hash, g_str_equal);

    for (int pass = 0; pass < 2; pass++) {
        for (guint i = 0; i < model->samples->len; i++) {
            const struct tl_sample *sample = &g_array_index(model->samples, struct tl_sample, i);
            const struct tl_frame *frame = sample->stack->caller;

            if (frame && !frame->system && !tl_frame_is_runtime(frame) && pass == 0 &&
                suspect->threads[sample->thread->index])
                g_hash_table_add(functions, (void *)frame->function);
            if (frame && pass == 1 && g_hash_table_contains(functions, frame->function)) {
                needed[sample->thread->index] = true;
                has_team |= !suspect->threads[sample->thread->index];
            }
        }
    }
    return has_team;
}

static struct queue find_queue(const struct tl_population *population,
                               const struct suspect *suspect)
{
    g_autofree bool *needed = find_needed(population, suspect);
    struct queue queue = {.has_team = add_team(population->model, suspect, needed)};
    int64_t most_ns = -1;

    for (guint i = 0; i < population->threads->len; i++) {
        const struct tl_thread *thread = population->threads->pdata[i];
        bool is_peer = thread->role == suspect->role->name;
        int64_t wakes = 0, wait_ns = 0;

        if (!needed[thread->index] || thread == suspect->thread ||
            (is_peer && !suspect->idles_peers))
            continue;
        for (uint32_t j = tl_thread_find_wait(thread, population->from_ns); j < thread->wait_count;
             j++) {
            struct tl_wait wait = tl_population_wait(population, thread, j);
            bool is_held_up = wait.waker && suspect->threads[wait.waker->index] &&
                              !tl_wait_is_join(&wait) && wait.begin_ns < population->to_ns;

            wakes += is_held_up;
            wait_ns += is_held_up ? wait.wake_ns - wait.begin_ns : 0;
        }
        if (wakes == 0 && !is_peer &&
            !(thread->creator && suspect->threads[thread->creator->index]))
            continue;
        queue = (struct queue){
            queue.wakes + wakes, queue.wait_ns + wait_ns,
            queue.work_ns + population->participants[thread->index].work_ns,
            population->participants[thread->index].work_ns > most_ns ? thread->role : queue.role,
            queue.has_team};
        most_ns = MAX(most_ns, population->participants[thread->index].work_ns);
    }
    return queue;
}

/* Threads that are started and finished one after the other. */
static bool runs_in_series(const struct tl_role *role)
{
    const struct tl_thread *first = role->members->pdata[0];

    return role->members->len >= LEAST_TASKS && role->width <= 2 &&
           first->tid != first->process->pid && first->creator &&
           role->members->len > 2 * role->width;
}

/* Where the pool's creator awaits each job before it hands out the next; or NULL. */
static const struct tl_stack *find_one_by_one(const struct watch *watch,
                                              const struct suspect *suspect)
{
    const struct tl_thread *client =
        ((const struct tl_thread *)suspect->role->members->pdata[0])->creator;
    const struct tl_stack *stack = NULL;
    int64_t jobs = 0, wait_ns = 0;

    if (!client || client->role == suspect->role->name || suspect->role->width < 2 ||
        suspect->lone_ns < ONE_THREAD_SHARE * suspect->role->work_ns ||
        2 * suspect->lone_ns < watch->diagnosis->own_ns)
        return NULL;
    for (uint32_t i = 0; i < client->wait_count; i++) {
        struct tl_wait wait = tl_thread_wait(client, i);

        if (tl_wait_is_for_signal(&wait) && wait.waker && wait.waker->role == suspect->role->name &&
            wait.stack->caller && tl_round_after(watch->diagnosis->results, client, i).woke) {
            stack = wait.stack;
            jobs++;
            wait_ns += wait.end_ns - wait.begin_ns;
        }
    }
    return jobs >= LEAST_WAKES && wait_ns >= ONE_THREAD_SHARE * suspect->lone_ns ? stack : NULL;
}

static void explain_one_by_one(const struct tl_diagnosis *diagnosis, const struct suspect *suspect,
                               const struct tl_stack *awaited_at, struct tl_finding *finding)
{
    g_autofree char *client = tl_caller_describe(awaited_at);

    finding->place = awaited_at->caller;
    finding->message = g_strdup_printf(
        "%s waits for each job before it hands out the next, so for %s of the run only one of the "
        "%u threads of %s computed, beside an idle core.",
        client, TL_PART(suspect->lone_ns, diagnosis->own_ns), suspect->role->width,
        suspect->role->name);
    finding->advice = g_strdup_printf(
        "In %s, hand out all jobs that do not need each other before waiting for any.", client);
}

static struct tl_hot_code find_code(const struct watch *watch, const struct suspect *suspect)
{
    const GArray *samples = watch->population->model->samples;
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    bool has_phases =
        suspect->idles_peers || suspect->lone_ns < ONE_THREAD_SHARE * suspect->role->work_ns;

    for (guint i = 0; i < samples->len; i++) {
        const struct tl_sample *sample = &g_array_index(samples, struct tl_sample, i);

        if (!suspect->threads[sample->thread->index])
            g_ptr_array_add(others, (void *)sample->stack);
        else if (watch->is_lone[i] || !has_phases)
            g_ptr_array_add(own, (void *)sample->stack);
    }
    return tl_distinct_code(own, others);
}

static void spread(struct tl_terms *terms, enum tl_case which G_GNUC_UNUSED, const void *threads)
{
    terms->spreads = threads;
}

static void explain_series(const struct tl_diagnosis *diagnosis, const struct suspect *suspect,
                           struct tl_finding *finding)
{
    const struct tl_thread *first = suspect->role->members->pdata[0];
    g_autofree char *creator = first->created_at->caller ? tl_caller_describe(first->created_at)
                                                         : g_strdup(first->creator->role);

    finding->place = first->created_at->caller;
    finding->message =
        g_strdup_printf("%s started %s, but one at a time: for %s of the run one of them computed "
                        "beside an idle core.",
                        creator, tl_figure_plural(suspect->role->members->len, "thread").text,
                        TL_PART(suspect->lone_ns, diagnosis->own_ns));
    finding->advice = g_strdup_printf("In %s, start all the tasks before waiting for any. A future "
                                      "of std::async waits when it is destroyed.",
                                      creator);
}

static void explain(const struct watch *watch, const struct suspect *suspect,
                    const struct queue *queue, struct tl_hot_code code, struct tl_finding *finding)
{
    g_autofree char *function =
        code.frame ? tl_frame_describe(code.frame) : g_strdup(suspect->role->name);
    g_autofree char *where =
        code.frame ? g_strdup_printf(", %s of that in %s", TL_PART(code.share, 1), function)
                   : g_strdup("");
    g_autofree char *who =
        suspect->thread && suspect->role->width > 1
            ? g_strdup_printf("thread %d of %s", suspect->thread->tid, suspect->role->name)
            : g_strdup(suspect->role->name);
    bool peers_wait = queue->role == suspect->role->name;

    finding->place = code.frame;
    finding->message = g_strdup_printf(
        "For %s of the run, %s computed beside an idle core%s. Meanwhile %s had no work.",
        TL_PART(suspect->lone_ns, watch->diagnosis->own_ns), who, where,
        peers_wait ? "its other threads" : queue->role);
    if (peers_wait && code.frame && !code.is_distinct) {
        finding->kind = TL_FINDING_IMBALANCE;
        finding->advice = g_strdup_printf(
            "Cut the largest pieces of work in %s smaller, so that idle threads can take some.",
            function);
    } else {
        finding->advice = g_strdup_printf("Spread the work of %s over more threads, or make it "
                                          "faster; the other threads do not set the pace.",
                                          function);
    }
}

/* Of peers with equal shares, one ends alone if other programs took its core for a while. */
static bool only_fell_behind(const struct tl_population *population, const struct suspect *suspect)
{
    double work_ns =
        suspect->thread ? (double)population->participants[suspect->thread->index].work_ns : 0;

    return suspect->thread && suspect->role->width > 1 &&
           work_ns - (suspect->role->work_ns - work_ns) / (suspect->role->members->len - 1) <
               (double)suspect->lone_ns / 2;
}

static void judge(struct tl_diagnosis *diagnosis, const struct watch *watch)
{
    const struct tl_population *population = watch->population;
    g_autofree bool *threads = g_new0(bool, population->model->threads->len);
    struct suspect suspect = choose_suspect(watch);

    if (!suspect.role || suspect.lone_ns < LEAST_RUN_SHARE * diagnosis->own_ns ||
        only_fell_behind(population, &suspect))
        return;
    suspect.threads = threads;
    for (guint i = 0; i < suspect.role->members->len; i++) {
        const struct tl_thread *thread = suspect.role->members->pdata[i];

        threads[thread->index] = !suspect.thread || thread == suspect.thread;
    }

    bool in_series = runs_in_series(suspect.role);
    const struct tl_stack *awaited_at = in_series ? NULL : find_one_by_one(watch, &suspect);
    struct queue queue = in_series ? (struct queue){0} : find_queue(population, &suspect);
    /* Threads that only ever alternate are one sequential program, with no stage to blame; so is a
     * main thread with a helper that does little. */
    bool is_awaited = queue.wakes >= LEAST_WAKES && 2 * suspect.lone_ns >= diagnosis->own_ns;
    bool sets_pace = is_awaited && 2 * watch->parallel_ns >= queue.work_ns &&
                     ((const struct tl_thread *)suspect.role->members->pdata[0])->creator;
    struct tl_remedy remedy = {
        .amend = spread, .context = threads, !tl_diagnosis_has(diagnosis, TL_FINDING_SPINNING)};
    struct tl_finding finding = {TL_FINDING_BOTTLENECK,
                                 .thread_ns = MAX(queue.wait_ns, suspect.lone_ns)};

    struct tl_hot_code code = find_code(watch, &suspect);
    /*
     * Most programs have a single-threaded phase, so one is reported only if its code can be named.
     */
    bool is_phase =
        (code.frame || is_awaited) &&
        MIN(queue.work_ns, 2 * watch->parallel_ns) >=
            (queue.has_team ? LEAST_TEAM_WORK_SHARE : LEAST_WORK_SHARE) * suspect.lone_ns;

    if ((!in_series && !sets_pace && !is_phase && !awaited_at) ||
        tl_remedy_gain_ns(diagnosis, &remedy) <
            MAX(LEAST_GAIN_SHARE * diagnosis->own_ns, diagnosis->least_cost_ns))
        return;
    tl_remedy_price(diagnosis, &remedy, &finding);
    finding.subject = g_strdup(suspect.role->name);
    if (in_series)
        explain_series(diagnosis, &suspect, &finding);
    else if (awaited_at)
        explain_one_by_one(diagnosis, &suspect, awaited_at, &finding);
    else
        explain(watch, &suspect, &queue, code, &finding);
    tl_diagnosis_add(diagnosis, finding);
}

void tl_find_bottleneck(struct tl_diagnosis *diagnosis)
{
    static const struct tl_observer observer = {watches, count, elapse};
    static const enum tl_finding_kind causes[] = {TL_FINDING_SERIALIZATION, TL_FINDING_IMBALANCE,
                                                  TL_FINDING_CHURN,         TL_FINDING_HERD,
                                                  TL_FINDING_POLLING,       TL_FINDING_STARVATION};
    const struct tl_population *population = tl_replay_of(diagnosis->results)->population;
    const struct tl_critical_path *path = tl_critical_path_of(diagnosis->results);
    guint threads = population->model->threads->len;

    /* These findings already explain why only one thread works. */
    for (size_t i = 0; i < G_N_ELEMENTS(causes); i++) {
        if (tl_diagnosis_has(diagnosis, causes[i]))
            return;
    }
    if (population->threads->len < 2 || diagnosis->capacity < 2 ||
        tl_states_ns(path->state_ns, tl_state_is_runnable) < LEAST_RUN_SHARE * diagnosis->own_ns)
        return;

    g_autofree bool *works = g_new0(bool, threads);
    g_autofree int *role_working = g_new0(int, population->roles->len);
    g_autofree int64_t *lone_ns = g_new0(int64_t, threads);
    g_autofree int64_t *few_ns = g_new0(int64_t, population->roles->len);
    g_autofree bool *is_lone = g_new0(bool, population->model->samples->len + 1);
    struct watch watch = {diagnosis,
                          population,
                          path,
                          .works = works,
                          .role_working = role_working,
                          .lone_ns = lone_ns,
                          .few_ns = few_ns,
                          .is_lone = is_lone};

    tl_sweep(population->threads, population->from_ns, population->to_ns, &observer, &watch);
    judge(diagnosis, &watch);
}
