#include <threadlane/analyzer/utilization.h>

#include <math.h>

#include "analyzer/common/activity.h"
#include "analyzer/common/sweep.h"
#include "analyzer/model/layout.h"

/* The kernel counts the machine's time in ticks of 10 ms, so closer readings are mostly noise. */
#define MACHINE_WINDOW_NS 50000000
#define MOST_UNSEEN_SHARE 0.05
#define LEAST_COLLECTED_SHARE 0.85

struct census {
    int highest_level; /* estimated stays on a core can overlap by a little */
    struct tl_utilization *utilization;
    const GArray *pauses;
    int running, queued;
    int64_t unseen_ns; /* thread time in which a thread may have run */
};

static void count(const struct tl_step *step, int sign, void *context)
{
    struct census *census = context;

    census->running += step->state == TL_STATE_RUNNING ? sign : 0;
    census->queued += tl_state_queues(step->state) ? sign : 0;
    if (sign > 0 && (step->state == TL_STATE_UNKNOWN || step->state == TL_STATE_PAUSED))
        census->unseen_ns += tl_pauses_collected_ns(census->pauses, step->from_ns, step->to_ns);
}

static void elapse(int64_t from_ns, int64_t to_ns, void *context)
{
    struct census *census = context;
    struct tl_utilization *utilization = census->utilization;
    int64_t length_ns = tl_pauses_collected_ns(census->pauses, from_ns, to_ns);
    guint level = (guint)MIN(census->running, census->highest_level);

    if (level >= utilization->level_ns->len)
        g_array_set_size(utilization->level_ns, level + 1);
    g_array_index(utilization->level_ns, int64_t, level) += length_ns;
    utilization->program_ns += census->running * length_ns;
    utilization->queued_ns += census->queued * length_ns;
    tl_series_add(utilization->program, from_ns, to_ns, census->running);
    tl_series_add(utilization->queued, from_ns, to_ns, census->queued);
}

static double collected_share(const GArray *pauses, int64_t from_ns, int64_t to_ns)
{
    return to_ns > from_ns
               ? (double)tl_pauses_collected_ns(pauses, from_ns, to_ns) / (to_ns - from_ns)
               : 1;
}

static const GArray *machine_readings(const struct tl_model *model)
{
    for (guint i = 0; i < model->counters->len; i++) {
        const struct tl_counter *counter = model->counters->pdata[i];

        if (g_str_equal(counter->name, TL_MACHINE_BUSY_COUNTER) && counter->readings->len >= 2)
            return counter->readings;
    }
    return NULL;
}

/*
 * Between two readings, the others had the machine's busy time less the program's. When they had it
 * is unknown, so they get the same share of whatever the program left in each bin.
 */
static double share_of_others(const struct tl_utilization *utilization,
                              const struct tl_reading *first, const struct tl_reading *last)
{
    struct tl_series *others = utilization->others;
    const double *program = utilization->program->mean;
    uint32_t from_bin = tl_series_bin(others, first->time_ns);
    uint32_t to_bin = tl_series_bin(others, last->time_ns);
    double busy = ((double)last->value - first->value) / (last->time_ns - first->time_ns);
    double used = 0;

    for (uint32_t bin = from_bin; bin < to_bin; bin++)
        used += program[bin] / (to_bin - from_bin);
    return used >= utilization->cpus ? 0 : CLAMP((busy - used) / (utilization->cpus - used), 0, 1);
}

static void spread_others(struct tl_utilization *utilization, const GArray *pauses, double share,
                          int64_t from_ns, int64_t to_ns)
{
    struct tl_series *others = utilization->others;

    for (uint32_t bin = tl_series_bin(others, from_ns); bin < tl_series_bin(others, to_ns); bin++) {
        double cores = utilization->cpus *
                       collected_share(pauses, tl_series_part_ns(others, bin, TL_SERIES_BINS),
                                       tl_series_part_ns(others, bin + 1, TL_SERIES_BINS));

        others->mean[bin] = share * MAX(cores - utilization->program->mean[bin], 0);
    }
}

static void measure_others(struct tl_utilization *utilization, const GArray *readings,
                           const GArray *pauses)
{
    const struct tl_series *program = utilization->program;
    const struct tl_reading *first = &g_array_index(readings, struct tl_reading, 0);
    const struct tl_reading *final = first + readings->len - 1;
    int64_t range_ns = program->to_ns - program->from_ns;
    int64_t covered_ns =
        MIN(final->time_ns, program->to_ns) - MAX(first->time_ns, program->from_ns);

    if (range_ns == 0 || covered_ns < 0.9 * range_ns)
        return;
    utilization->others = tl_series_create(program->from_ns, program->to_ns);

    int64_t spread_ns = first->time_ns;
    double share = NAN;

    for (const struct tl_reading *last = first + 1; last <= final; last++) {
        bool wide = last->time_ns - first->time_ns >= MACHINE_WINDOW_NS &&
                    final->time_ns - last->time_ns >= MACHINE_WINDOW_NS;

        /* What the paused program used would pass for the others', so a neighbour stands in. */
        if (collected_share(pauses, last[-1].time_ns, last->time_ns) < LEAST_COLLECTED_SHARE) {
            first = last;
        } else if (wide || last == final) {
            share = share_of_others(utilization, first, last);
            spread_others(utilization, pauses, share, spread_ns, last->time_ns);
            spread_ns = last->time_ns;
            first = last;
        }
    }
    if (isnan(share)) {
        g_clear_pointer(&utilization->others, g_free);
        return;
    }
    spread_others(utilization, pauses, share, spread_ns, final->time_ns);
    utilization->others_ns = llround(tl_series_part(utilization->others, 0, 1) * range_ns);
}

static void *analyze(struct tl_results *results)
{
    static const struct tl_observer observer = {NULL, count, elapse};
    const struct tl_selection *selection = results->selection;
    const struct tl_run *run = results->model->run;
    const GArray *readings = machine_readings(results->model);
    struct tl_utilization *utilization = g_new0(struct tl_utilization, 1);
    int64_t range_ns = selection->collected_ns;

    utilization->measured = run->scheduler != TL_SCHEDULER_NONE;
    utilization->cpus = run->cpus;
    utilization->capacity = tl_run_capacity(run);
    utilization->others_ns = TL_UNMEASURED;
    utilization->level_ns = g_array_new(false, true, sizeof(int64_t));
    utilization->program = tl_series_create(selection->from_ns, selection->to_ns);
    utilization->queued = tl_series_create(selection->from_ns, selection->to_ns);
    if (!utilization->measured)
        return utilization;

    struct census census = {.utilization = utilization,
                            .pauses = selection->pauses,
                            .highest_level =
                                run->scheduler == TL_SCHEDULER_CLOCKS ? run->cpus : G_MAXINT};

    tl_sweep(selection->threads, selection->from_ns, selection->to_ns, &observer, &census);
    /* The program's unseen work would pass for the others'. */
    if (readings && census.unseen_ns <= MOST_UNSEEN_SHARE * range_ns)
        measure_others(utilization, readings, selection->pauses);

    /* A program can widen its own affinity mask, and then use more than it was given. */
    utilization->idle_ns = MAX(run->cpus * range_ns - utilization->program_ns, 0);
    if (utilization->others) {
        utilization->others_ns = MIN(utilization->others_ns, utilization->idle_ns);
        utilization->idle_ns -= utilization->others_ns;
    }
    utilization->spare_ns = llround(utilization->capacity * range_ns) - utilization->program_ns;
    utilization->spare_ns = CLAMP(utilization->spare_ns, 0, utilization->idle_ns);
    return utilization;
}

static const struct tl_data_layout layout =
    TL_LAYOUT(tl_utilization, TL_MEMBER(ARRAY, tl_utilization, level_ns),
              TL_MEMBER(BLOCK, tl_utilization, program, &tl_series_layout),
              TL_MEMBER(BLOCK, tl_utilization, others, &tl_series_layout),
              TL_MEMBER(BLOCK, tl_utilization, queued, &tl_series_layout));

const struct tl_utilization *tl_utilization_of(struct tl_results *results)
{
    static const struct tl_stored_analysis analysis = {"utilization", analyze, .layout = &layout};

    return tl_results_get_stored(results, &analysis);
}
