/* Far more runnable threads than cores. */
#include "analyzer/common/activity.h"
#include "remedy.h"

#include <math.h>

#include <threadlane/analyzer/cores.h>
#include <threadlane/analyzer/utilization.h>

/* A pool of twice the cores is common and harmless. */
#define CROWDED_THREADS_PER_CORE 3
#define LEAST_CROWDED_SHARE 0.25
#define LEAST_CROWDED_NS 50000000

static int64_t yielding_ns(const struct tl_selection *selection)
{
    struct tl_wait_cursor cursor = {selection, .kinds = 1U << TL_WAIT_YIELD | 1U << TL_WAIT_RETRY};
    int64_t sum_ns = 0;

    for (struct tl_selected_wait selected; tl_wait_next(&cursor, &selected);)
        sum_ns += selected.to_ns - selected.from_ns;
    return sum_ns;
}

/* No role has more threads than there are cores. */
static void fit_the_cores(struct tl_terms *terms, enum tl_case which G_GNUC_UNUSED,
                          const void *population)
{
    for (uint32_t i = 0; i < terms->role_count; i++)
        terms->roles[i].width =
            (float)MIN(ceil(terms->cores) / tl_population_role(population, i)->width, 1);
}

void tl_find_oversubscription(struct tl_diagnosis *diagnosis)
{
    const struct tl_utilization *utilization = tl_utilization_of(diagnosis->results);
    const GArray *threads = tl_cores_of(diagnosis->results)->threads;
    /*
     * Queueing that only the quota causes is reported as throttling, so the quota is left out here.
     */
    double capacity = diagnosis->throttled ? utilization->cpus : diagnosis->capacity;
    int64_t cores = (int64_t)ceil(capacity), preemptions = 0;
    double runnable_sum = 0;
    unsigned crowded_bins = 0;

    for (unsigned bin = 0; bin < TL_SERIES_BINS; bin++) {
        double runnable = utilization->program->mean[bin] + utilization->queued->mean[bin];

        if (round(runnable) >= (double)(CROWDED_THREADS_PER_CORE * cores)) {
            runnable_sum += runnable;
            crowded_bins++;
        }
    }

    int64_t crowded_ns = (diagnosis->selection->to_ns - diagnosis->selection->from_ns) *
                         crowded_bins / TL_SERIES_BINS;

    /* Threads that spin, or that were woken in vain, are runnable without having work. */
    if (tl_diagnosis_has(diagnosis, TL_FINDING_SPINNING) ||
        tl_diagnosis_has(diagnosis, TL_FINDING_HERD) || crowded_ns < LEAST_CROWDED_NS ||
        crowded_bins < LEAST_CROWDED_SHARE * TL_SERIES_BINS ||
        2 * yielding_ns(diagnosis->selection) > utilization->queued_ns)
        return;
    for (guint i = 0; i < threads->len; i++)
        preemptions += g_array_index(threads, struct tl_thread_placement, i).preemptions;

    g_autofree char *supply = capacity < utilization->cpus
                                  ? g_strdup_printf("a quota of %.3g cores", capacity)
                                  : g_strdup(tl_figure_plural(cores, "core").text);
    g_autofree char *preempted =
        threads->len
            ? g_strconcat(", and were preempted ", tl_figure_plural(preemptions, "time").text, NULL)
            : NULL;
    struct tl_remedy remedy = {.amend = fit_the_cores,
                               .context = tl_replay_of(diagnosis->results)->population};
    struct tl_finding finding = {
        .kind = TL_FINDING_OVERSUBSCRIPTION,
        .subject = g_strdup_printf("%.0f threads on %s", runnable_sum / crowded_bins, supply),
        .thread_ns = utilization->queued_ns,
    };

    tl_remedy_price(diagnosis, &remedy, &finding);
    finding.message = g_strdup_printf(
        "For %s of the time, about %.0f threads were runnable on %s. They queued for %s in all%s.",
        TL_PART(crowded_bins, TL_SERIES_BINS), runnable_sum / crowded_bins, supply,
        TL_TIME(utilization->queued_ns), preempted ?: "");
    finding.advice = g_strdup_printf(
        "Run about %s, so that each task finishes sooner; only more cores shorten the run by much.",
        tl_figure_plural(cores, "busy thread").text);
    tl_diagnosis_add(diagnosis, finding);
}
