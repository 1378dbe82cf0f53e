#include "time_spent.h"

#include <threadlane/analyzer/profile.h>

#include "analyzer/common/activity.h"
#include "analyzer/common/hot_code.h"
#include "analyzer/replay/population.h"

#define NOTABLE_SHARE 0.05
/* With fewer samples, the hottest function is a matter of chance. */
#define LEAST_SAMPLES 10
#define NOTABLE_KERNEL_SHARE 0.4

struct part {
    const char *words;
    int64_t ns;
};

static int compare_parts(const void *left, const void *right)
{
    return -TL_COMPARE(((const struct part *)left)->ns, ((const struct part *)right)->ns);
}

static void tell_parts(const struct tl_critical_path *path, int64_t unexplained_ns,
                       int64_t length_ns, GString *verdict)
{
    const int64_t *ns = path->state_ns;
    /* Without wakers, a wait for another thread is among the unexplained. */
    int64_t unlinked_ns = unexplained_ns - ns[TL_STATE_BLOCKED] - ns[TL_STATE_UNKNOWN];
    struct part parts[] = {
        {"computing", ns[TL_STATE_RUNNING]},
        {"queued for a core", tl_states_ns(ns, tl_state_queues)},
        {"waiting for locks", ns[TL_STATE_LOCK]},
        {"in I/O", ns[TL_STATE_IO]},
        {"in page faults", ns[TL_STATE_MEMORY]},
        {"awaiting timers or input",
         ns[TL_STATE_SLEEP] + ns[TL_STATE_POLL] + ns[TL_STATE_WAIT] - unlinked_ns},
        {"unexplained", unexplained_ns},
    };

    qsort(parts, G_N_ELEMENTS(parts), sizeof *parts, compare_parts);
    for (size_t i = 0;
         i < G_N_ELEMENTS(parts) && (i == 0 || parts[i].ns >= NOTABLE_SHARE * length_ns); i++)
        g_string_append_printf(verdict, "%s%s %s",
                               i ? ", " : " Critical path: ", TL_PART(parts[i].ns, length_ns),
                               parts[i].words);
    g_string_append_c(verdict, '.');
}

/* Where no function has a name, the file that most samples fell in still tells something. */
static void tell_hot_module(const GPtrArray *stacks, GString *verdict)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; i < stacks->len; i++) {
        const struct tl_frame *frame = ((const struct tl_stack *)stacks->pdata[i])->caller;

        if (!frame || frame->named || tl_frame_is_stand_in(frame))
            continue;

        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, frame->module)) + 1;

        g_hash_table_insert(counts, (void *)frame->module, GUINT_TO_POINTER(count));
        if (2 * count > stacks->len) {
            g_string_append_printf(
                verdict,
                " Most samples are in %s, whose functions need its debug symbols to be named.",
                frame->module);
            return;
        }
    }
}

static void tell_hot_code(const struct tl_diagnosis *diagnosis, GString *verdict)
{
    const struct tl_run_sampling *sampling = &diagnosis->selection->model->run->sampling;
    struct tl_sample_cursor cursor = {.selection = diagnosis->selection};
    g_autoptr(GPtrArray) stacks = g_ptr_array_new();

    if (!sampling->is_clock)
        return;
    for (const struct tl_sample *sample; (sample = tl_sample_next(&cursor));)
        g_ptr_array_add(stacks, (void *)sample->stack);

    struct tl_hot_code code = tl_hottest_code(stacks);
    g_autofree char *function = code.frame ? tl_frame_describe(code.frame) : NULL;
    double unsampled = sampling->kernel ? 0 : 1 - tl_profile_coverage(diagnosis->results);

    if (unsampled >= NOTABLE_KERNEL_SHARE && diagnosis->own_ns >= LEAST_SAMPLES * sampling->period)
        g_string_append_printf(verdict,
                               " No sample covers %s of the computing: it was in the kernel or in "
                               "short threads, so record as root to see more.",
                               TL_PART(unsampled, 1));
    if (function && stacks->len >= LEAST_SAMPLES)
        g_string_append_printf(verdict, " The hottest function is %s, with %s of the samples.",
                               function, TL_PART(code.share, 1));
    else if (stacks->len >= LEAST_SAMPLES)
        tell_hot_module(stacks, verdict);
}

static void tell_timer(const struct tl_critical_path *path, int64_t length_ns, GString *verdict)
{
    struct tl_sites sites = {0};

    for (guint i = 0; i < path->stretch_count; i++) {
        struct tl_path_stretch stretch = tl_path_stretch(path, i);

        for (uint32_t j = tl_thread_find_wait(stretch.thread, stretch.start_ns);
             j < stretch.thread->wait_count; j++) {
            struct tl_wait wait = tl_thread_wait(stretch.thread, j);

            if (wait.begin_ns >= stretch.end_ns)
                break;
            if (tl_wait_is_timer(&wait))
                tl_sites_charge(&sites, wait.stack)->wait_ns +=
                    MIN(wait.end_ns, stretch.end_ns) - MAX(wait.begin_ns, stretch.start_ns);
        }
    }
    tl_sites_finish(&sites);
    if (tl_sites_place(&sites) &&
        2 * g_array_index(sites.by_caller, struct tl_site, 0).wait_ns >= length_ns) {
        g_autofree char *caller = tl_sites_describe(&sites);

        g_string_append_printf(verdict, " The timer is in %s.", caller);
    }
    tl_sites_clear(&sites);
}

void tl_tell_time_spent(const struct tl_diagnosis *diagnosis, int64_t unexplained_ns,
                        bool is_cpu_bound, GString *verdict)
{
    const struct tl_critical_path *path = diagnosis->path;
    int64_t length_ns =
        MAX(path->length_ns - path->state_ns[TL_STATE_TRACER] - path->state_ns[TL_STATE_PAUSED], 1);
    bool computes = 2 * tl_states_ns(path->state_ns, tl_state_is_runnable) >= length_ns;

    /*
     * A mostly idle path in a CPU-bound run belongs to a thread that only monitors, so its parts
     * are not listed.
     */
    if (computes || !is_cpu_bound || 2 * diagnosis->paced_ns < length_ns)
        tell_parts(path, unexplained_ns, length_ns, verdict);
    /* The hottest code is named only where no finding names any. */
    if (diagnosis->rows->len &&
        g_array_index(diagnosis->rows, struct tl_finding, 0).cost_ns >= diagnosis->least_cost_ns)
        return;
    if (computes || is_cpu_bound)
        tell_hot_code(diagnosis, verdict);
    else if (2 * diagnosis->paced_ns >= length_ns)
        tell_timer(path, length_ns, verdict);
}
