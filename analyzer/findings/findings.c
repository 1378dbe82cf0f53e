#include "diagnosis.h"

#include <math.h>

#include <threadlane/analyzer/cores.h>
#include <threadlane/analyzer/disturbance.h>
#include <threadlane/analyzer/io.h>
#include <threadlane/analyzer/profile.h>
#include <threadlane/analyzer/signals.h>
#include <threadlane/analyzer/utilization.h>

#include "analyzer/common/activity.h"
#include "analyzer/model/layout.h"
#include "analyzer/replay/replay.h"
#include "jvm.h"
#include "own_line.h"

/* A finding must cost this share of the range, and more than scheduling noise can. */
#define LEAST_COST_SHARE 0.03
#define LEAST_COST_NS 10000000

/* Deadlocks come first, since the other rules leave a hang alone; causes come before symptoms. */
static void (*const rules[])(struct tl_diagnosis *) = {
    tl_find_deadlocks,
    tl_find_hang,
    tl_find_costly_locks,
    tl_find_hidden_locks,
    tl_find_starvation,
    tl_find_barging,
    tl_find_herd,
    tl_find_polling,
    tl_find_spinning,
    tl_find_churn,
    tl_find_imbalance,
    tl_find_throttling,
    tl_find_oversubscription,
    tl_find_serial_io,
    tl_find_migration,
    tl_find_bottleneck,
    tl_find_stall,
    tl_find_safepoints,
};

const char *tl_finding_kind_name(enum tl_finding_kind kind)
{
    static const char *const names[TL_FINDING_KIND_COUNT] = {
        [TL_FINDING_DEADLOCK] = "deadlock",
        [TL_FINDING_CONTENTION] = "contention",
        [TL_FINDING_SERIALIZATION] = "serialization",
        [TL_FINDING_CONVOY] = "convoy",
        [TL_FINDING_IMBALANCE] = "imbalance",
        [TL_FINDING_OVERSUBSCRIPTION] = "oversubscription",
        [TL_FINDING_SERIAL_IO] = "serial_io",
        [TL_FINDING_BLOCKING_UNDER_LOCK] = "blocking_under_lock",
        [TL_FINDING_MIGRATION] = "migration",
        [TL_FINDING_BOTTLENECK] = "bottleneck",
        [TL_FINDING_POLLING] = "polling",
        [TL_FINDING_STARVATION] = "starvation",
        [TL_FINDING_SPINNING] = "spinning",
        [TL_FINDING_HERD] = "herd",
        [TL_FINDING_CHURN] = "churn",
        [TL_FINDING_THROTTLING] = "throttling",
        [TL_FINDING_HANG] = "hang",
        [TL_FINDING_STALL] = "stall",
    };

    return names[kind];
}

void tl_diagnosis_add(struct tl_diagnosis *diagnosis, struct tl_finding finding)
{
    tl_finding_move_to_own_line(diagnosis, &finding);
    g_array_append_val(diagnosis->rows, finding);
    if (tl_finding_blames_jvm(diagnosis->selection->model, &finding))
        g_array_remove_index(diagnosis->rows, diagnosis->rows->len - 1);
}

bool tl_diagnosis_has(const struct tl_diagnosis *diagnosis, enum tl_finding_kind kind)
{
    for (guint i = 0; i < diagnosis->rows->len; i++) {
        if (g_array_index(diagnosis->rows, struct tl_finding, i).kind == kind)
            return true;
    }
    return false;
}

bool tl_diagnosis_blames(const struct tl_diagnosis *diagnosis, const struct tl_family *family)
{
    for (guint i = 0; i < diagnosis->rows->len; i++) {
        if (g_array_index(diagnosis->rows, struct tl_finding, i).family == family)
            return true;
    }
    return false;
}

void tl_diagnosis_withdraw(struct tl_diagnosis *diagnosis, const struct tl_family *family)
{
    for (guint i = diagnosis->rows->len; family && i-- > 0;) {
        if (g_array_index(diagnosis->rows, struct tl_finding, i).family == family)
            g_array_remove_index(diagnosis->rows, i);
    }
}

const char *tl_lock_in_words(const struct tl_family *family)
{
    bool is_unique = family->kind == TL_OBJECT_INTERPRETER_LOCK;
    g_autofree char *words = g_strconcat(is_unique ? "the " : "the lock of ", family->name, NULL);

    return family->named_by_code || is_unique ? g_intern_string(words) : family->name;
}

const struct tl_frame *tl_sites_place(const struct tl_sites *sites)
{
    const GArray *callers = sites->by_caller;

    return callers->len ? g_array_index(callers, struct tl_site, 0).stack->caller : NULL;
}

char *tl_sites_describe(const struct tl_sites *sites)
{
    return tl_sites_place(sites)
               ? tl_caller_describe(g_array_index(sites->by_caller, struct tl_site, 0).stack)
               : g_strdup("unknown code");
}

/*
 * The path's time that a timer or outside input decided: all blocks but those for locks, files and
 * the tracer.
 */
static int64_t paced_ns(const struct tl_critical_path *path)
{
    int64_t idle_ns = tl_states_ns(path->state_ns, tl_state_blocks);

    for (guint i = 0; i < path->locks->len; i++)
        idle_ns -= tl_states_ns(g_array_index(path->locks, struct tl_path_object, i).state_ns,
                                tl_state_blocks);
    for (guint i = 0; i < path->files->len; i++) {
        const struct tl_path_object *file = &g_array_index(path->files, struct tl_path_object, i);

        if (file->family->kind == TL_OBJECT_FILE)
            idle_ns -= tl_states_ns(file->state_ns, tl_state_blocks);
    }
    return MAX(idle_ns - path->state_ns[TL_STATE_TRACER], 0);
}

static int64_t rank(const struct tl_finding *finding)
{
    if (finding->stalled)
        return finding->rank_ns;
    return finding->cycle || finding->stuck ? INT64_MAX : finding->cost_ns;
}

static int compare_findings(const void *first, const void *second)
{
    return -TL_COMPARE(rank(first), rank(second));
}

static const struct tl_data_layout link_layout =
    TL_LAYOUT(tl_deadlock_link, TL_MEMBER(LINK, tl_deadlock_link, thread),
              TL_MEMBER(LINK, tl_deadlock_link, holds), TL_MEMBER(LINK, tl_deadlock_link, taken_at),
              TL_MEMBER(LINK, tl_deadlock_link, wants), TL_MEMBER(LINK, tl_deadlock_link, stack));
static const struct tl_data_layout stuck_layout = TL_LAYOUT(
    tl_stuck_thread, TL_MEMBER(LINK, tl_stuck_thread, thread),
    TL_MEMBER(LINK, tl_stuck_thread, wait.object), TL_MEMBER(LINK, tl_stuck_thread, wait.stack),
    TL_MEMBER(TEXT, tl_stuck_thread, wait.call), TL_MEMBER(LINK, tl_stuck_thread, wait.waker),
    TL_MEMBER(LINK, tl_stuck_thread, wait.waker_stack), TL_MEMBER(TEXT, tl_stuck_thread, awaits));
static const struct tl_data_layout stalled_layout =
    TL_LAYOUT(tl_stalled_thread, TL_MEMBER(LINK, tl_stalled_thread, thread));
static const struct tl_data_layout finding_layout = TL_LAYOUT(
    tl_finding, TL_MEMBER(OWN_TEXT, tl_finding, subject), TL_MEMBER(OWN_TEXT, tl_finding, message),
    TL_MEMBER(OWN_TEXT, tl_finding, advice), TL_MEMBER(OWN_TEXT, tl_finding, next_limit),
    TL_MEMBER(LINK, tl_finding, place), TL_MEMBER(LINK, tl_finding, family),
    TL_MEMBER(ARRAY, tl_finding, cycle, &link_layout),
    TL_MEMBER(ARRAY, tl_finding, stuck, &stuck_layout),
    TL_MEMBER(ARRAY, tl_finding, stalled, &stalled_layout), TL_MEMBER(LINK, tl_finding, stack));

static void clear_finding(void *finding)
{
    tl_layout_clear(&finding_layout, finding);
}

/* A second thread works out what the rules and a report will ask for, beside the replay. */
static void *look_ahead(void *results)
{
    tl_waiters_path_of(results);
    tl_signals_of(results);
    tl_utilization_of(results);
    tl_io_of(results);
    tl_cores_of(results);
    tl_disturbance_of(results);
    tl_holder_profiles_of(results);
    tl_path_profile_of(results);
    return NULL;
}

static void *analyze(struct tl_results *results)
{
    GThread *second = g_thread_try_new("analyses", look_ahead, results, NULL);
    const struct tl_selection *selection = results->selection;
    struct tl_findings *findings = g_new0(struct tl_findings, 1);
    const struct tl_replay *replay = tl_replay_of(results);
    struct tl_diagnosis diagnosis = {
        .results = results,
        .selection = selection,
        .path = tl_waiters_path_of(results),
        .range_ns = selection->collected_ns,
        .capacity = tl_run_capacity(results->model->run),
        .rows = g_array_new(false, false, sizeof(struct tl_finding)),
    };

    diagnosis.own_ns = diagnosis.range_ns - llround(replay->tracer_ns);
    diagnosis.least_cost_ns = MAX(LEAST_COST_NS, (int64_t)(LEAST_COST_SHARE * diagnosis.own_ns));
    diagnosis.paced_ns = paced_ns(diagnosis.path);
    g_array_set_clear_func(diagnosis.rows, clear_finding);
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        rules[i](&diagnosis);
    g_array_sort(diagnosis.rows, compare_findings);

    findings->rows = diagnosis.rows;
    findings->whole_ns = diagnosis.own_ns;
    findings->is_timed = replay->endings.timed_role != TL_NONE;
    findings->verdict = tl_diagnosis_verdict(&diagnosis);
    if (second)
        g_thread_join(second);
    return findings;
}

static const struct tl_data_layout layout = TL_LAYOUT(
    tl_findings, TL_MEMBER(ARRAY, tl_findings, rows, &finding_layout),
    TL_MEMBER(TEXT, tl_findings, verdict.kind), TL_MEMBER(OWN_TEXT, tl_findings, verdict.message),
    TL_MEMBER(TEXT_LIST, tl_findings, verdict.caveats));

const struct tl_findings *tl_findings_of(struct tl_results *results)
{
    static const struct tl_stored_analysis analysis = {"findings", analyze, .layout = &layout};

    return tl_results_get_stored(results, &analysis);
}

bool tl_has_finding(struct tl_results *results, enum tl_finding_kind kind)
{
    const GArray *rows = tl_findings_of(results)->rows;

    for (guint i = 0; i < rows->len; i++) {
        if (g_array_index(rows, struct tl_finding, i).kind == kind)
            return true;
    }
    return false;
}
