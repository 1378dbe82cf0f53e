#include "queueing.h"

#include "analyzer/common/activity.h"
#include "analyzer/common/sweep.h"
#include "analyzer/model/bisect.h"

/* A count of threads below this is a rounding error. */
#define NOBODY 1e-6

/* A stretch in which each queued thread could have had `share` of a core. */
struct stretch {
    int64_t from_ns, to_ns;
    double before_ns; /* the sum over the earlier ones */
    double share;
};

struct census {
    struct tl_queueing *queueing;
    double cores, running, queued, sum_ns, crowded_ns, unexplained_ns;
};

static void count(const struct tl_step *step, int sign, void *context)
{
    struct census *census = context;
    double on_core = step->state == TL_STATE_ACTIVE ? census->queueing->on_core[step->thread->index]
                                                    : step->state == TL_STATE_RUNNING;

    census->queueing->crowded_ns[step->thread->index] -=
        step->state == TL_STATE_RUNNING ? sign * census->crowded_ns : 0;
    census->running += sign * on_core;
    census->queued += tl_state_is_runnable(step->state) ? sign * (1 - on_core) : 0;
}

static void elapse(int64_t from_ns, int64_t to_ns, void *context)
{
    struct census *census = context;
    double spare = census->cores - census->running;

    if (census->queued >= NOBODY && spare < NOBODY)
        census->crowded_ns += (double)(to_ns - from_ns);
    if (census->queued < NOBODY || spare < NOBODY)
        return;

    struct stretch stretch = {from_ns, to_ns, census->sum_ns, MIN(spare / census->queued, 1)};

    census->sum_ns += stretch.share * (double)(to_ns - from_ns);
    census->unexplained_ns += MIN(spare, census->queued) * (double)(to_ns - from_ns);
    g_array_append_val(census->queueing->stretches, stretch);
}

static bool is_active(enum tl_state state)
{
    return state == TL_STATE_ACTIVE;
}

/* Without scheduler data, only the thread's CPU clock tells. */
static float on_core_share(const struct tl_thread *thread)
{
    int64_t active_ns = tl_thread_states_ns(thread, thread->start_ns, thread->end_ns, is_active);

    return thread->cpu_ns > 0 && thread->cpu_ns < active_ns
               ? (float)thread->cpu_ns / (float)active_ns
               : 1;
}

struct tl_queueing tl_queueing_measure(const struct tl_excerpt *excerpt)
{
    static const struct tl_observer observer = {NULL, count, elapse};
    const struct tl_model *model = excerpt->population->model;
    struct tl_queueing queueing = {g_array_new(false, false, sizeof(struct stretch)),
                                   g_new0(double, model->threads->len),
                                   .on_core = g_new(float, model->threads->len)};
    struct census census = {&queueing, .cores = model->run->cpus};

    for (guint i = 0; i < excerpt->threads->len; i++) {
        const struct tl_thread *thread = excerpt->threads->pdata[i];

        queueing.on_core[thread->index] =
            model->run->scheduler == TL_SCHEDULER_NONE ? on_core_share(thread) : 1;
    }
    /* A quota leaves cores unused, and the replay has the quota. */
    if (tl_run_capacity(model->run) >= model->run->cpus)
        tl_sweep(excerpt->threads, excerpt->from_ns, excerpt->to_ns, &observer, &census);
    queueing.taken_share =
        model->run->cpus > 1
            ? MIN(excerpt->other_cores * (double)(excerpt->to_ns - excerpt->from_ns) /
                      (census.unexplained_ns + 1),
                  1)
            : 1;
    return queueing;
}

void tl_queueing_clear(struct tl_queueing *queueing)
{
    g_array_unref(queueing->stretches);
    g_free(queueing->crowded_ns);
    g_free(queueing->on_core);
}

static double sum_until(const GArray *stretches, int64_t until_ns)
{
    const struct stretch *first = (const void *)stretches->data;
    uint32_t after;

    TL_BISECT(after, stretches->len, first[after].from_ns >= until_ns);
    if (after == 0)
        return 0;

    const struct stretch *last = &first[after - 1];

    return last->before_ns + last->share * (double)(MIN(until_ns, last->to_ns) - last->from_ns);
}

double tl_queueing_unexplained_ns(const struct tl_queueing *queueing, int64_t from_ns,
                                  int64_t to_ns)
{
    return sum_until(queueing->stretches, to_ns) - sum_until(queueing->stretches, from_ns);
}
