/* Making and ending threads, processes or mappings takes longer than what they are made for. */
#include <threadlane/analyzer/profile.h>

#include "analyzer/common/activity.h"
#include "analyzer/common/hot_code.h"
#include "analyzer/replay/replay.h"
#include "analyzer/waits/hold_times.h"
#include "remedy.h"

#define LEAST_THREADS 40
/* The samples are few and the cause is inferred, so it takes more than other findings do. */
#define LEAST_COST_SHARE 0.15
#define LEAST_SAMPLES 5
#define LEAST_CALL_SHARE 0.08

static const char *const thread_calls[] = {
    "pthread_create", "pthread_join", "pthread_detach", "fork",        "Fork",
    "vfork",          "clone",        "clone3",         "posix_spawn", "posix_spawnp",
    "system",         "popen",        "waitpid",        "wait4",       NULL};
static const char *const mapping_calls[] = {"mmap",     "mmap64", "munmap", "mremap", "madvise",
                                            "mprotect", "brk",    "sbrk",   NULL};

struct churn {
    const struct tl_replay *replay;
    double *shares; /* by role: of its computation */
    bool of_threads;
};

static bool calls_any(const struct tl_stack *stack, const char *const *functions)
{
    /* The innermost frames only: every thread's stack begins in clone(). */
    for (uint32_t depth = 0; depth < stack->depth && (stack->frames[depth]->system ||
                                                      tl_frame_is_stand_in(stack->frames[depth]) ||
                                                      tl_frame_is_runtime(stack->frames[depth]));
         depth++) {
        if (g_strv_contains(functions, stack->frames[depth]->function +
                                           strspn(stack->frames[depth]->function, "_")))
            return true;
    }
    return false;
}

/* The kernel was entered from code that makes no system call. */
static bool is_page_fault(const struct tl_stack *stack)
{
    return stack->depth > 1 && strcmp(stack->frames[0]->module, "[kernel]") == 0 &&
           (!stack->frames[1]->system || strstr(stack->frames[1]->function, "mem") ||
            !stack->frames[1]->named);
}

static void do_without(struct tl_terms *terms, enum tl_case which G_GNUC_UNUSED,
                       const void *context)
{
    const struct churn *churn = context;

    terms->skipped |= churn->of_threads ? TL_ACTION_BIRTH : 0;
    for (uint32_t tag = 0; tag < terms->tag_count; tag++)
        terms->paces[tag] =
            (float)(1 - churn->shares[g_array_index(churn->replay->tags.roles, uint32_t, tag)]);
}

static bool report(struct tl_diagnosis *diagnosis, const struct churn *churn,
                   struct tl_finding *finding)
{
    struct tl_remedy remedy = {.amend = do_without, .context = churn};

    if (tl_remedy_gain_ns(diagnosis, &remedy) <
        MAX(LEAST_COST_SHARE * diagnosis->own_ns, diagnosis->least_cost_ns))
        return false;
    tl_remedy_price(diagnosis, &remedy, finding);
    return true;
}

/* A thread's time on a core in the calls that make and reap others, whose samples it adds. */
static double making_ns(const struct tl_population *population, const struct tl_thread *thread,
                        GPtrArray *calls)
{
    const struct tl_model *model = population->model;
    const struct tl_run_sampling *sampling = &model->run->sampling;
    double work_ns = (double)population->participants[thread->index].work_ns, all = 0;
    const struct tl_sample *sample;

    if (!sampling->is_clock)
        return 0;
    for (uint32_t i = tl_samples_find(model, thread, population->from_ns);
         (sample = tl_sample_before(model, i, thread, population->to_ns)); i++) {
        all++;
        if (calls_any(sample->stack, thread_calls))
            g_ptr_array_add(calls, (void *)sample->stack);
    }
    /* Where the kernel may not be sampled, its part is the time that no sample accounts for. */
    if (!sampling->kernel)
        return MAX(work_ns - (all - calls->len) * (double)sampling->period, 0);
    return work_ns * calls->len / MAX(all, 1);
}

/* Its waits for time and for I/O are part of its task too. */
static bool awaits(enum tl_state state)
{
    return state == TL_STATE_SLEEP || state == TL_STATE_IO || state == TL_STATE_POLL;
}

static int64_t awaiting_ns(const struct tl_thread *thread)
{
    return tl_thread_states_ns(thread, thread->own_from_ns, thread->own_to_ns, awaits);
}

/* Some code of the program's that the role ran: where it woke another thread, or was sampled. */
static const struct tl_frame *find_task(const struct tl_selection *selection,
                                        const struct tl_role *role)
{
    struct tl_wait_cursor waits = {.selection = selection};
    struct tl_sample_cursor samples = {.selection = selection};

    for (struct tl_selected_wait selected; tl_wait_next(&waits, &selected);) {
        const struct tl_frame *frame = tl_stack_function(selected.wait.waker_stack);

        if (frame && !frame->system && selected.wait.waker &&
            selected.wait.waker->role == role->name)
            return frame;
    }
    for (const struct tl_sample *sample; (sample = tl_sample_next(&samples));) {
        const struct tl_frame *frame = tl_stack_function(sample->stack);

        if (frame && !frame->system && sample->thread->role == role->name)
            return frame;
    }
    return NULL;
}

static void judge_role(struct tl_diagnosis *diagnosis, const struct tl_replay *replay,
                       const struct tl_role *role)
{
    const struct tl_population *population = replay->population;
    const struct tl_thread *typical = role->members->pdata[role->members->len / 2];
    g_autofree double *shares = g_new0(double, population->roles->len);
    uint32_t maker = population->participants[typical->creator->index].role;
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    double own_ns = 0, overhead_ns = making_ns(population, typical->creator, calls);

    shares[maker] = overhead_ns / MAX(tl_population_role(population, maker)->work_ns, 1);
    for (guint i = 0; i < role->members->len; i++) {
        const struct tl_thread *thread = role->members->pdata[i];
        int64_t work_ns = tl_thread_work_ns(thread, thread->own_from_ns, thread->own_to_ns);

        own_ns += thread == typical->creator ? 0 : (double)(work_ns + awaiting_ns(thread));
        overhead_ns += (double)MAX(population->participants[thread->index].work_ns - work_ns, 0);
    }

    bool are_processes = typical->tid == typical->process->pid;
    const char *noun = are_processes ? "processes" : "threads";
    /* There is no stack for posix_spawn() and its kin. */
    const struct tl_frame *place = typical->created_at->caller ?: tl_hottest_code(calls).frame;
    g_autofree char *creator = place ? tl_frame_describe(place) : g_strdup(typical->creator->role);
    struct tl_finding finding = {TL_FINDING_CHURN, .thread_ns = (int64_t)overhead_ns,
                                 .place = place};

    if (overhead_ns < own_ns || !report(diagnosis, &(struct churn){replay, shares, true}, &finding))
        return;
    bool is_unwrapped = !place && !are_processes && typical->process->wrapped;
    const struct tl_frame *task = is_unwrapped ? find_task(diagnosis->selection, role) : NULL;
    g_autofree char *runs = task ? tl_frame_describe(task) : NULL;
    g_autofree char *purpose = task ? g_strconcat(" to run ", runs, NULL) : g_strdup("");

    finding.place = place ?: task;
    finding.subject = g_strdup(task ? task->function : role->name);
    finding.message = g_strdup_printf(
        "%s started %s %s%s. Making and ending one took %s on a core, and its own work %s.",
        creator, tl_figure_count(role->members->len).text, noun, purpose,
        TL_TIME((int64_t)overhead_ns / role->members->len),
        TL_TIME((int64_t)own_ns / role->members->len));
    finding.advice =
        is_unwrapped
            ? g_strdup(
                  "The program did not call pthread_create for them. If it asked for SIGEV_THREAD, "
                  "keep one thread that reads a timerfd or awaits a signal instead.")
            : g_strdup_printf(
                  "Keep a few %s alive and hand them the tasks, or give each one many tasks.",
                  noun);
    tl_diagnosis_add(diagnosis, finding);
}

static void judge_mappings(struct tl_diagnosis *diagnosis, const struct tl_replay *replay)
{
    const struct tl_population *population = replay->population;
    struct tl_sample_cursor cursor = {.selection = diagnosis->selection};
    g_autofree double *shares = g_new0(double, population->roles->len + 1);
    g_autofree double *counts = g_new0(double, population->roles->len + 1);
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    int64_t all = 0, faults = 0;

    for (const struct tl_sample *sample; (sample = tl_sample_next(&cursor)); all++) {
        uint32_t role = population->participants[sample->thread->index].role;
        bool maps =
            calls_any(sample->stack, mapping_calls) && !calls_any(sample->stack, thread_calls);

        if (maps)
            g_ptr_array_add(calls, (void *)sample->stack);
        faults += !maps && is_page_fault(sample->stack);
        shares[role] += maps || is_page_fault(sample->stack);
        counts[role]++;
    }
    for (guint i = 0; i < population->roles->len; i++)
        shares[i] /= MAX(counts[i], 1);

    struct tl_hot_code code = tl_hottest_code(calls);
    struct tl_finding finding = {TL_FINDING_CHURN, .place = code.frame,
                                 .thread_ns = (calls->len + faults) *
                                              population->model->run->sampling.period};

    /* Memory that is mapped once and kept takes faults too, but next to no time in these calls. */
    if (calls->len < LEAST_SAMPLES || !code.frame || calls->len < LEAST_CALL_SHARE * all ||
        2 * (calls->len + faults) < all ||
        !report(diagnosis, &(struct churn){replay, shares, false}, &finding))
        return;

    g_autofree char *caller = tl_frame_describe(code.frame);

    finding.subject = g_strdup("memory mappings");
    finding.message = g_strdup_printf("%s of the time on a core went to mapping and unmapping "
                                      "memory, mostly for %s, and %s to page faults.",
                                      TL_PART(calls->len, all), caller, TL_PART(faults, all));
    finding.advice = g_strdup_printf("Keep the memory and use it again in %s; if malloc maps it, "
                                     "raise M_MMAP_THRESHOLD and M_TRIM_THRESHOLD.",
                                     caller);
    tl_diagnosis_add(diagnosis, finding);
}

void tl_find_churn(struct tl_diagnosis *diagnosis)
{
    const struct tl_replay *replay = tl_replay_of(diagnosis->results);
    const struct tl_role *most = NULL;

    for (guint i = 0; i < replay->population->roles->len; i++) {
        const struct tl_role *role = tl_population_role(replay->population, i);
        const struct tl_thread *typical = role->members->pdata[role->members->len / 2];

        /* A role with few more threads than were alive at once is a pool, and not churn. */
        if (role->members->len >= MAX(LEAST_THREADS, 2 * role->width) && typical->creator &&
            diagnosis->selection->has_thread[typical->index] &&
            (!most || role->work_ns > most->work_ns))
            most = role;
    }
    if (most)
        judge_role(diagnosis, replay, most);
    if (diagnosis->selection->model->run->sampling.is_clock &&
        !tl_diagnosis_has(diagnosis, TL_FINDING_CHURN))
        judge_mappings(diagnosis, replay);
}
