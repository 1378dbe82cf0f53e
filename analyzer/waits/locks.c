#include <threadlane/analyzer/locks.h>

#include <math.h>

#include <threadlane/analyzer/blame.h>
#include <threadlane/analyzer/hidden_locks.h>

#include "analyzer/common/quantile.h"
#include "analyzer/model/layout.h"
#include "hold_times.h"
#include "queue.h"

struct family_sums {
    struct tl_lock lock;
    struct tl_rows *durations_ns; /* int64_t */
    double hold_ns, idle_core_wait_ns;
};

struct sums {
    const struct tl_selection *selection;
    struct family_sums *families;       /* by index */
    struct tl_lock_instance *instances; /* by index; `object` is set for those that were used */
};

static bool is_lock_call(const struct tl_object *object, enum tl_wait_kind kind)
{
    return object && object->family->class == TL_FAMILY_LOCK &&
           tl_wait_kind_state(kind) == TL_STATE_LOCK;
}

static void add_acquisitions(struct sums *sums)
{
    const struct tl_selection *selection = sums->selection;
    const GArray *tallies = selection->model->tallies;

    for (guint i = 0; i < tallies->len && !selection->timed; i++) {
        const struct tl_tally *tally = &g_array_index(tallies, struct tl_tally, i);

        if (is_lock_call(tally->object, tally->kind) &&
            selection->has_thread[tally->thread->index] &&
            tl_selection_admits(selection, tally->object, tally->stack)) {
            sums->instances[tally->object->index].object = tally->object;
            sums->instances[tally->object->index].acquisitions += (int64_t)tally->count;
        }
    }
}

/* Threads can lose much at a hidden lock without ever sleeping for it. */
static void add_sampled_locks(struct sums *sums)
{
    const GArray *samples = sums->selection->model->samples;

    for (guint i = 0; i < samples->len; i++) {
        const struct tl_sample *sample = &g_array_index(samples, struct tl_sample, i);

        if (tl_selection_has_lock_sample(sums->selection, sample))
            sums->instances[sample->lock->index].object = sample->lock;
    }
}

static void add_wait(struct sums *sums, const struct tl_selected_wait *selected)
{
    const struct tl_object *object = selected->wait.object;
    struct tl_lock_instance *instance = &sums->instances[object->index];
    struct family_sums *family = &sums->families[object->family->index];
    struct tl_site *waiter = tl_sites_charge(&family->lock.waiters, selected->wait.stack);
    int64_t wait_ns = selected->to_ns - selected->from_ns;

    instance->object = object;
    instance->contentions += selected->starts_inside;
    instance->wait_ns += wait_ns;
    instance->max_wait_ns = MAX(instance->max_wait_ns, wait_ns);
    family->lock.timeouts +=
        selected->starts_inside && selected->wait.outcome == TL_OUTCOME_TIMEOUT;
    waiter->count += selected->starts_inside;
    waiter->wait_ns += wait_ns;
    if (!family->durations_ns)
        family->durations_ns = tl_rows_create(sizeof wait_ns);
    tl_rows_append(family->durations_ns, &wait_ns, 1);
}

/* Divides a holder's share by what it was doing. Past the end of its life, that is unknown. */
static void add_holder_states(struct tl_site *holder, const struct tl_blame *blame,
                              const struct tl_blame_share *share)
{
    struct tl_segment_cursor cursor =
        tl_segments_in(share->hold.thread, blame->from_ns, blame->to_ns);
    int64_t length_ns = blame->to_ns - blame->from_ns, passed_ns = 0, given_ns = 0;

    for (struct tl_segment segment; tl_segment_next(&cursor, &segment);) {
        passed_ns += segment.end_ns - segment.start_ns;
        int64_t owed_ns = (int64_t)((__int128)share->wait_ns * passed_ns / length_ns);

        holder->state_ns[segment.state] += owed_ns - given_ns;
        given_ns = owed_ns;
    }
    holder->state_ns[TL_STATE_UNKNOWN] += share->wait_ns - given_ns;
}

static void add_blame(const struct tl_blame *blame, void *context)
{
    struct sums *sums = context;
    struct family_sums *family = &sums->families[blame->lock->family->index];
    struct tl_lock *lock = &family->lock;
    double length_ns = (double)(blame->to_ns - blame->from_ns);
    double spare_ns = tl_model_spare_core_ns(sums->selection->model, blame->from_ns, blame->to_ns);

    lock->max_waiters = MAX(lock->max_waiters, blame->waiters);
    lock->handoff_ns += blame->handoff_ns;
    if (blame->handoff_ns)
        tl_queue_divide(blame->queue, blame->from_ns, blame->to_ns, blame->handoff_ns,
                        lock->handoff_state_ns);
    lock->unattributed_ns += blame->unattributed_ns;
    family->idle_core_wait_ns += MIN(spare_ns, length_ns * blame->waiters);
    for (uint32_t i = 0; i < blame->share_count; i++) {
        const struct tl_blame_share *share = &blame->shares[i];

        if (!share->wait_ns && !share->first)
            continue;
        struct tl_site *holder = tl_sites_charge(&lock->holders, share->hold.stack);
        double held_ns = (double)(share->hold.end_ns - share->hold.begin_ns) * share->hold.duty;

        holder->hold_ns += share->first ? held_ns : 0;
        holder->weighted_hold_ns += (double)share->wait_ns * held_ns / share->hold.count;
        holder->count += share->first ? share->hold.count : 0;
        holder->wait_ns += share->wait_ns;
        add_holder_states(holder, blame, share);
        family->hold_ns += length_ns * share->hold.duty;
        lock->max_hold_ns = MAX(lock->max_hold_ns, (int64_t)(share->caused_ns / share->hold.count));
    }
}

static int compare_instances(const void *left, const void *right)
{
    const struct tl_lock_instance *a = left, *b = right;

    return a->wait_ns != b->wait_ns ? TL_COMPARE(b->wait_ns, a->wait_ns)
                                    : TL_COMPARE(b->acquisitions, a->acquisitions);
}

static void gather_instances(const struct sums *sums, struct tl_lock *lock)
{
    bool counted = !sums->selection->timed &&
                   !tl_object_kind_has(lock->family->kind, TL_TRAIT_SLOW_PATHS_ONLY);

    lock->instances = g_array_new(false, false, sizeof(struct tl_lock_instance));
    for (guint i = 0; i < lock->family->objects->len; i++) {
        const struct tl_object *object = lock->family->objects->pdata[i];
        struct tl_lock_instance instance = sums->instances[object->index];

        if (!instance.object)
            continue;
        lock->acquisitions += instance.acquisitions;
        lock->contentions += instance.contentions;
        lock->wait_ns += instance.wait_ns;
        instance.acquisitions = counted ? instance.acquisitions : TL_UNMEASURED;
        g_array_append_val(lock->instances, instance);
    }
    lock->acquisitions = counted ? lock->acquisitions : TL_UNMEASURED;
    g_array_sort(lock->instances, compare_instances);
}

static struct tl_lock finish_lock(const struct sums *sums, const struct tl_family *family)
{
    struct family_sums *own = &sums->families[family->index];
    g_autoptr(tl_rows) durations_ns = own->durations_ns;
    struct tl_lock lock = own->lock;
    bool scheduled = sums->selection->model->run->scheduler != TL_SCHEDULER_NONE;

    lock.family = family;
    gather_instances(sums, &lock);
    lock.median_wait_ns = tl_quantile(durations_ns, 0.5);
    lock.p99_wait_ns = tl_quantile(durations_ns, 0.99);
    lock.max_wait_ns = tl_quantile(durations_ns, 1);
    lock.idle_core_wait_ns =
        scheduled ? MIN(llround(own->idle_core_wait_ns), lock.wait_ns) : TL_UNMEASURED;
    tl_sites_finish(&lock.waiters);
    tl_sites_finish(&lock.holders);
    for (guint i = 0; i < lock.holders.by_caller->len; i++) {
        const struct tl_site *holder = &g_array_index(lock.holders.by_caller, struct tl_site, i);

        lock.contended_holds += holder->count;
        for (int state = 0; state < TL_STATE_COUNT; state++)
            lock.holder_state_ns[state] += holder->state_ns[state];
    }
    lock.hold_ns = llround(own->hold_ns);
    if (lock.contended_holds)
        lock.mean_hold_ns = lock.hold_ns / (int64_t)lock.contended_holds;
    else
        lock.mean_hold_ns = lock.max_hold_ns = TL_UNMEASURED;
    return lock;
}

static int compare_locks(const void *left, const void *right)
{
    const struct tl_lock *a = left, *b = right;

    return a->wait_ns != b->wait_ns ? TL_COMPARE(b->wait_ns, a->wait_ns)
                                    : TL_COMPARE(b->acquisitions, a->acquisitions);
}

static const struct tl_data_layout instance_layout =
    TL_LAYOUT(tl_lock_instance, TL_MEMBER(LINK, tl_lock_instance, object));
static const struct tl_data_layout lock_layout =
    TL_LAYOUT(tl_lock, TL_MEMBER(LINK, tl_lock, family),
              TL_MEMBER(ARRAY, tl_lock, instances, &instance_layout),
              TL_MEMBER(INSIDE, tl_lock, waiters, &tl_sites_layout),
              TL_MEMBER(INSIDE, tl_lock, holders, &tl_sites_layout));

static void *analyze(struct tl_results *results)
{
    const struct tl_model *model = results->model;
    g_autofree struct family_sums *families = g_new0(struct family_sums, model->families->len + 1);
    g_autofree struct tl_lock_instance *instances =
        g_new0(struct tl_lock_instance, model->objects->len + 1);
    struct sums sums = {results->selection, families, instances};
    struct tl_wait_cursor cursor = {results->selection, .kinds = TL_LOCK_WAITS};
    struct tl_locks *locks = g_new0(struct tl_locks, 1);

    add_acquisitions(&sums);
    add_sampled_locks(&sums);
    for (struct tl_selected_wait selected; tl_wait_next(&cursor, &selected);) {
        if (is_lock_call(selected.wait.object, selected.wait.kind))
            add_wait(&sums, &selected);
    }
    tl_blame_walk(results->selection, add_blame, &sums);
    locks->rows = g_array_new(false, false, sizeof(struct tl_lock));
    for (guint i = 0; i < model->families->len; i++) {
        struct tl_lock lock = finish_lock(&sums, model->families->pdata[i]);

        locks->wait_ns += lock.wait_ns;
        if (lock.instances->len)
            g_array_append_val(locks->rows, lock);
        else
            tl_layout_clear(&lock_layout, &lock);
    }
    tl_hold_times_estimate(results->selection, locks->rows);
    g_array_sort(locks->rows, compare_locks);
    return locks;
}

static const struct tl_data_layout layout =
    TL_LAYOUT(tl_locks, TL_MEMBER(ARRAY, tl_locks, rows, &lock_layout));

const struct tl_locks *tl_locks_of(struct tl_results *results)
{
    static const struct tl_stored_analysis analysis = {"locks", analyze, .layout = &layout};

    return tl_results_get_stored(results, &analysis);
}
