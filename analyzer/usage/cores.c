#include <threadlane/analyzer/cores.h>

#include "analyzer/common/quantile.h"
#include "analyzer/model/layout.h"

struct core_tally {
    struct tl_core core;
    const struct tl_thread *last_thread;
};

static void count_stay(struct core_tally *tally, struct tl_thread_placement *placement,
                       const struct tl_segment *stay)
{
    tally->core.running_ns += stay->end_ns - stay->start_ns;
    tally->core.migrations += stay->migrated;
    if (tally->last_thread != placement->thread) {
        tally->last_thread = placement->thread;
        tally->core.threads++;
        placement->cores++;
    }
}

static void sum_latencies(struct tl_thread_placement *placement, struct tl_rows *latencies_ns)
{
    placement->wakeups = latencies_ns->len;
    for (guint i = 0; i < latencies_ns->len; i++)
        placement->latency_ns += TL_ROW(latencies_ns, int64_t, i);
    placement->median_latency_ns = tl_quantile(latencies_ns, 0.5);
    placement->p99_latency_ns = tl_quantile(latencies_ns, 0.99);
    placement->max_latency_ns = tl_quantile(latencies_ns, 1);
}

static struct tl_thread_placement place_thread(const struct tl_selection *selection,
                                               const struct tl_thread *thread,
                                               struct core_tally *tallies)
{
    struct tl_thread_placement placement = {.thread = thread};
    struct tl_segment_cursor cursor = tl_segments_in(thread, selection->from_ns, selection->to_ns);
    g_autoptr(tl_rows) latencies_ns = tl_rows_create(sizeof(int64_t));
    struct tl_segment segment;

    while (tl_segment_next(&cursor, &segment)) {
        int64_t length_ns = segment.end_ns - segment.start_ns;
        bool running = segment.state == TL_STATE_RUNNING;

        placement.running_ns += running ? length_ns : 0;
        placement.context_switches += segment.switched_out;
        placement.preemptions += segment.switched_out && segment.state == TL_STATE_PREEMPTED;
        placement.migrations += segment.migrated;
        if (segment.state == TL_STATE_READY)
            tl_rows_append(latencies_ns, &length_ns, 1);
        if (segment.cpu < 0)
            continue;
        tallies[segment.cpu].core.context_switches += segment.switched_out;
        if (running)
            count_stay(&tallies[segment.cpu], &placement, &segment);
    }
    sum_latencies(&placement, latencies_ns);
    return placement;
}

static void *analyze(struct tl_results *results)
{
    const struct tl_selection *selection = results->selection;
    struct tl_cores *cores = g_new0(struct tl_cores, 1);
    g_autofree struct core_tally *tallies = g_new0(struct core_tally, TL_MAX_CPUS + 1);

    cores->cores = g_array_new(false, false, sizeof(struct tl_core));
    cores->threads = g_array_new(false, false, sizeof(struct tl_thread_placement));
    if (!tl_run_saw_switches(results->model->run))
        return cores;

    for (guint i = 0; i < selection->threads->len; i++) {
        struct tl_thread_placement placement =
            place_thread(selection, selection->threads->pdata[i], tallies);

        cores->running_ns += placement.running_ns;
        cores->context_switches += placement.context_switches;
        cores->migrations += placement.migrations;
        g_array_append_val(cores->threads, placement);
    }
    for (int32_t cpu = 0; cpu <= TL_MAX_CPUS; cpu++) {
        struct tl_core *core = &tallies[cpu].core;

        core->cpu = cpu;
        if (core->threads > 0 || core->context_switches > 0)
            g_array_append_vals(cores->cores, core, 1);
    }
    return cores;
}

static const struct tl_data_layout placement_layout =
    TL_LAYOUT(tl_thread_placement, TL_MEMBER(LINK, tl_thread_placement, thread));
static const struct tl_data_layout layout =
    TL_LAYOUT(tl_cores, TL_MEMBER(ARRAY, tl_cores, cores),
              TL_MEMBER(ARRAY, tl_cores, threads, &placement_layout));

const struct tl_cores *tl_cores_of(struct tl_results *results)
{
    static const struct tl_stored_analysis analysis = {"cores", analyze, .layout = &layout};

    return tl_results_get_stored(results, &analysis);
}
