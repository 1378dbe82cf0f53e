/* A comparison from its first run to its end, and the sections that the verdict rests on. */
#include "steps.h"

#include <math.h>
#include <threadlane/analyzer/counters.h>
#include <threadlane/analyzer/disturbance.h>
#include <threadlane/analyzer/findings.h>
#include <threadlane/analyzer/locks.h>
#include <threadlane/analyzer/requests.h>
#include <threadlane/analyzer/threads.h>
#include <threadlane/analyzer/utilization.h>

#define MEASURES(...) ((const struct tl_diff_measure[]){__VA_ARGS__, {0}})
#define LATENCY(key, title, kind)                                                   \
    {                                                                               \
        key, title, TL_UNIT_NS, TL_GOOD_FALL, .built_in = true, .statistic = (kind) \
    }

static struct tl_diff_section *build_in(struct tl_diff *diff, const char *key, const char *title,
                                        const struct tl_diff_measure *measures)
{
    struct tl_diff_section *section = tl_diff_section(diff, key, title);

    for (; measures->key; measures++)
        tl_diff_measure(diff, section, *measures);
    return section;
}

static void clear_run(void *element)
{
    struct tl_diff_run *run = element;

    g_free(run->path);
    g_free(run->counters);
    tl_run_destroy(run->facts);
}

struct tl_diff *tl_diff_create(const char *before_path, const char *after_path)
{
    struct tl_diff *diff = g_new(struct tl_diff, 1);

    *diff = (struct tl_diff){
        .paths = {g_utf8_make_valid(before_path, -1), g_utf8_make_valid(after_path, -1)},
        .subjects = tl_subjects_create(),
        .texts = g_string_chunk_new(1024),
        .sections = g_ptr_array_new_with_free_func(tl_diff_section_destroy),
        .notes = g_ptr_array_new_with_free_func(g_free),
        .warnings = g_ptr_array_new_with_free_func(g_free),
    };
    for (int side = 0; side < TL_SIDES; side++) {
        diff->runs[side] = g_array_new(false, false, sizeof(struct tl_diff_run));
        g_array_set_clear_func(diff->runs[side], clear_run);
    }
    diff->totals =
        build_in(diff, "totals", "Totals",
                 MEASURES({"duration_ns", "Wall time", TL_UNIT_NS, TL_GOOD_FALL, .built_in = true},
                          {"lock_wait_ns", "Lock wait", TL_UNIT_NS, TL_GOOD_FALL, .built_in = true},
                          {"deadlocks", "Deadlocks", TL_UNIT_COUNT, TL_GOOD_FALL, .built_in = true},
                          {"cpu_ns", "CPU time", TL_UNIT_NS, TL_GOOD_FALL, .built_in = true},
                          {"longest_wait_ns", "Longest lock wait", TL_UNIT_NS, TL_GOOD_FALL,
                           .built_in = true, .statistic = TL_STATISTIC_MAXIMUM}));
    diff->requests = build_in(diff, "requests", "Requests",
                              MEASURES(LATENCY("p50_ns", "p50", TL_STATISTIC_PERCENTILE),
                                       LATENCY("p90_ns", "p90", TL_STATISTIC_PERCENTILE),
                                       LATENCY("p99_ns", "p99", TL_STATISTIC_PERCENTILE),
                                       LATENCY("max_ns", "Longest", TL_STATISTIC_MAXIMUM),
                                       {"count", "Count", TL_UNIT_COUNT, .good = TL_GOOD_NEITHER}));
    diff->states =
        build_in(diff, "states", "Thread time by state",
                 MEASURES({"ns", "Time", TL_UNIT_NS, TL_GOOD_NEITHER, .built_in = true}));
    diff->locks = build_in(diff, "locks", "Locks",
                           MEASURES({"wait_ns", "Wait", TL_UNIT_NS, TL_GOOD_FALL, .built_in = true},
                                    {"instance_count", "Instances", TL_UNIT_COUNT, TL_GOOD_NEITHER,
                                     .built_in = true}));
    diff->threads =
        build_in(diff, "threads", "Threads by role",
                 MEASURES({"life_ns", "Life", TL_UNIT_NS, TL_GOOD_NEITHER, .built_in = true},
                          {"count", "Threads", TL_UNIT_COUNT, TL_GOOD_NEITHER, .built_in = true}));
    return diff;
}

void tl_diff_destroy(struct tl_diff *diff)
{
    if (!diff)
        return;
    for (int side = 0; side < TL_SIDES; side++) {
        g_free(diff->paths[side]);
        g_array_unref(diff->runs[side]);
    }
    g_ptr_array_unref(diff->sections);
    tl_subjects_destroy(diff->subjects);
    g_string_chunk_free(diff->texts);
    g_ptr_array_unref(diff->notes);
    g_ptr_array_unref(diff->warnings);
    g_free(diff->message);
    g_free(diff->breakage);
    g_free(diff);
}

struct tl_subject *tl_diff_subject(struct tl_diff *diff, enum tl_subject_kind kind,
                                   const char *name)
{
    if (kind == TL_SUBJECT_TEXT)
        return tl_subjects_text(diff->subjects, name);
    return tl_subjects_find(diff->subjects, diff->side, diff->runs[diff->side]->len - 1, kind,
                            name);
}

static struct tl_diff_row *row_for(struct tl_diff *diff, struct tl_diff_section *section,
                                   enum tl_subject_kind kind, const char *name)
{
    return tl_diff_row(section, (struct tl_diff_names){{tl_diff_subject(diff, kind, name)}});
}

static unsigned count_deadlocks(struct tl_results *results)
{
    const GArray *findings = tl_findings_of(results)->rows;
    unsigned deadlocks = 0;

    for (guint i = 0; i < findings->len; i++)
        deadlocks += g_array_index(findings, struct tl_finding, i).kind == TL_FINDING_DEADLOCK;
    return deadlocks;
}

static double measured(int64_t figure)
{
    return figure == TL_UNMEASURED ? NAN : (double)figure;
}

static double longest_lock_wait_ns(const GArray *locks)
{
    int64_t longest_ns = 0;

    for (guint i = 0; i < locks->len; i++)
        longest_ns = MAX(longest_ns, g_array_index(locks, struct tl_lock, i).max_wait_ns);
    return (double)longest_ns;
}

static void read_totals(struct tl_diff *diff, const struct tl_diff_run *run,
                        struct tl_results *results)
{
    struct tl_diff_section *section = tl_diff_section(diff, diff->totals->key, NULL);
    struct tl_diff_row *row = tl_diff_row(section, (struct tl_diff_names){0});

    tl_diff_read(diff, row, TL_TOTAL_DURATION, (double)run->duration_ns);
    tl_diff_read(diff, row, TL_TOTAL_LOCK_WAIT,
                 run->saw_locks ? (double)tl_locks_of(results)->wait_ns : NAN);
    tl_diff_read(diff, row, TL_TOTAL_DEADLOCKS, run->saw_locks ? (double)run->deadlocks : NAN);
    tl_diff_read(diff, row, TL_TOTAL_CPU,
                 tl_state_is_measured(run->facts, TL_STATE_RUNNING)
                     ? (double)tl_threads_of(results)->state_ns[TL_STATE_RUNNING]
                     : NAN);
    tl_diff_read(diff, row, TL_TOTAL_LONGEST_WAIT,
                 run->saw_locks ? longest_lock_wait_ns(tl_locks_of(results)->rows) : NAN);
}

static void read_percentile(const struct tl_diff *diff, struct tl_diff_row *row, unsigned measure,
                            struct tl_percentile percentile)
{
    tl_diff_read_within(diff, row, measure, measured(percentile.ns), measured(percentile.low_ns),
                        measured(percentile.high_ns));
}

static void read_requests(struct tl_diff *diff, const GPtrArray *services)
{
    for (guint i = 0; i < services->len; i++) {
        const struct tl_service *service = services->pdata[i];
        struct tl_diff_row *row =
            row_for(diff, tl_diff_section(diff, diff->requests->key, NULL),
                    service->listener ? TL_SUBJECT_FILE : TL_SUBJECT_TEXT, service->name);

        read_percentile(diff, row, TL_REQUESTS_P50, service->p50);
        read_percentile(diff, row, TL_REQUESTS_P90, service->p90);
        read_percentile(diff, row, TL_REQUESTS_P99, service->p99);
        tl_diff_read(diff, row, TL_REQUESTS_MAX, measured(service->max_ns));
        tl_diff_read(diff, row, TL_REQUESTS_COUNT, measured(service->count));
    }
}

static void read_threads(struct tl_diff *diff, struct tl_results *results)
{
    const struct tl_threads *threads = tl_threads_of(results);
    struct tl_diff_section *states = tl_diff_section(diff, diff->states->key, NULL);
    struct tl_diff_section *roles = tl_diff_section(diff, diff->threads->key, NULL);

    for (enum tl_state state = 0; state < TL_STATE_COUNT; state++) {
        bool measured =
            threads->state_ns[state] || tl_state_is_measured(results->model->run, state);

        tl_diff_read(diff, row_for(diff, states, TL_SUBJECT_TEXT, tl_state_name(state)),
                     TL_MEASURE_TIME, measured ? (double)threads->state_ns[state] : NAN);
    }
    for (guint i = 0; i < threads->rows->len; i++) {
        const struct tl_thread_times *times =
            &g_array_index(threads->rows, struct tl_thread_times, i);
        struct tl_diff_row *row = row_for(diff, roles, TL_SUBJECT_ROLE, times->thread->role);

        tl_diff_read(diff, row, TL_MEASURE_TIME,
                     (double)(times->end_ns - times->start_ns - times->state_ns[TL_STATE_PAUSED]));
        tl_diff_read(diff, row, TL_MEASURE_MEMBERS, 1);
    }
}

static void read_locks(struct tl_diff *diff, const GArray *locks)
{
    struct tl_diff_section *section = tl_diff_section(diff, diff->locks->key, NULL);

    for (guint i = 0; i < locks->len; i++) {
        const struct tl_lock *lock = &g_array_index(locks, struct tl_lock, i);
        struct tl_diff_row *row = row_for(diff, section, TL_SUBJECT_LOCK, lock->family->name);

        tl_diff_read(diff, row, TL_MEASURE_TIME, (double)lock->wait_ns);
        tl_diff_read(diff, row, TL_MEASURE_MEMBERS, lock->instances->len);
    }
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static char *list_counters(struct tl_results *results)
{
    const GArray *sums = tl_counters_of(results);
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (guint i = 0; i < sums->len; i++) {
        const struct tl_counter_sum *sum = &g_array_index(sums, struct tl_counter_sum, i);

        if (sum->asked_for)
            g_ptr_array_add(names, (void *)sum->name);
    }
    g_ptr_array_sort(names, by_name);
    g_ptr_array_add(names, NULL);
    return g_strjoinv(", ", (char **)names->pdata);
}

void tl_diff_add_run(struct tl_diff *diff, enum tl_side side, const char *path,
                     struct tl_results *results)
{
    const struct tl_model *model = results->model;
    const GArray *locks = tl_locks_of(results)->rows;
    const struct tl_utilization *cores = tl_utilization_of(results);
    struct tl_diff_run run = {
        .path = g_strdup(path),
        .facts = tl_run_copy(model->run),
        .duration_ns = results->selection->collected_ns,
        .paused_ns = results->selection->to_ns - results->selection->from_ns -
                     results->selection->collected_ns,
        .counters = list_counters(results),
        .lost_events = model->losses->len > 0 || model->run->unfinished,
        .others_ns = cores->measured ? cores->others_ns : TL_UNMEASURED,
        .disturbance = tl_disturbance_of(results)->share,
        .deadlocks = count_deadlocks(results),
        .hung = tl_has_finding(results, TL_FINDING_HANG),
        .cut_short = results->selection->to_ns<model->duration_ns, .saw_locks = locks->len> 0 ||
                     (model->run->attached && model->run->contention),
    };

    for (guint i = 0; i < model->processes->len; i++)
        run.saw_locks |= ((const struct tl_process *)model->processes->pdata[i])->wrapped;
    diff->side = side;
    diff->min_share = results->selection->min_share;
    g_array_append_val(diff->runs[side], run);
    tl_subjects_add_run(diff->subjects, side, results);
    read_totals(diff, &run, results);
    read_requests(diff, tl_services_of(results));
    read_threads(diff, results);
    if (run.saw_locks)
        read_locks(diff, locks);
}

static int shortest_first(const void *a, const void *b)
{
    return TL_COMPARE((*(const struct tl_diff_run *const *)a)->duration_ns,
                      (*(const struct tl_diff_run *const *)b)->duration_ns);
}

/* The two runs around the median; with an odd number, the same one twice. */
static void find_middle_runs(const struct tl_diff *diff, enum tl_side side,
                             const struct tl_diff_run *middle[2])
{
    g_autoptr(GPtrArray) runs = g_ptr_array_new();

    for (guint i = 0; i < diff->runs[side]->len; i++)
        g_ptr_array_add(runs, (void *)tl_diff_run_at(diff, side, i));
    g_ptr_array_sort(runs, shortest_first);
    middle[0] = runs->pdata[(runs->len - 1) / 2];
    middle[1] = runs->pdata[runs->len / 2];
}

unsigned tl_diff_typical_run(const struct tl_diff *diff, enum tl_side side)
{
    const struct tl_diff_run *middle[2];

    find_middle_runs(diff, side, middle);
    return middle[0] - tl_diff_run_at(diff, side, 0);
}

void tl_diff_finish(struct tl_diff *diff)
{
    const struct tl_diff_run *middle[2];

    find_middle_runs(diff, TL_BEFORE, middle);
    diff->floor_ns = MAX(TL_CHANGE_RUN_SHARE, diff->min_share) *
                     (double)(middle[0]->duration_ns + middle[1]->duration_ns) / 2;
    diff->confidence = tl_change_confidence(diff->runs[TL_BEFORE]->len, diff->runs[TL_AFTER]->len);
    tl_subjects_match(diff->subjects);
    for (int side = 0; side < TL_SIDES; side++)
        for (guint i = 0; i < diff->runs[side]->len; i++)
            diff->lacks_data[side] |= tl_diff_run_lacks_data(diff, tl_diff_run_at(diff, side, i));
    for (guint i = 0; i < diff->sections->len; i++)
        tl_diff_compare_section(diff, diff->sections->pdata[i]);
    tl_diff_warn(diff);
    tl_diff_conclude(diff);
}
