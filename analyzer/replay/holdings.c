#include "holdings.h"

#include "analyzer/model/bisect.h"
#include "analyzer/model/rows.h"
#include "analyzer/waits/hold_times.h"
#include "tags.h"

/* Brief holds are summed over stretches of up to this share of the range. */
#define STRETCH_SHARE (1.0 / 4096)
/* A lock that is held for less of all the work could not be filled by 1,024 cores. */
#define LEAST_WORK_SHARE (1.0 / 1024)
#define MOST_LOCKS 256
/* Fewer acquisitions than this are from starting up. */
#define NOTABLE_UNSEEN 16
/* Long holds that are less of the range are taken for brief ones. */
#define LEAST_GATED_SHARE 0.005
/* A release that takes this long made a system call, to wake a waiter. */
#define WAKING_RELEASE_NS 300

struct hold {
    int64_t from_ns, to_ns;
    const struct tl_thread *thread;
    const struct tl_object *object;
    const struct tl_stack *stack;
    float held_ns, count, lock_cost_ns;
    float blocked_share; /* of `held_ns` */
    bool is_long, shared;
};

struct total {
    double held_ns, long_ns;
    bool sampled;
};

/* Of the recorded holds that one function took of a family. */
struct site {
    const struct tl_family *family;
    const char *function;
    double held_ns, count;
};

struct gathering {
    const struct tl_population *population;
    struct tl_holdings *holdings;
    struct total *totals;   /* by object */
    GHashTable *latest;     /* one more than the index of a brief stretch, by thread and object */
    GHashTable *sites;      /* struct site, for objects without samples */
    GHashTable *seen_count; /* of their recorded holds, by thread and object */
};

static void *pair(const struct tl_thread *thread, const struct tl_object *object)
{
    return GSIZE_TO_POINTER((gsize)object->index * TL_MAX_THREADS + thread->index);
}

static guint hash_usage(const void *key)
{
    const struct tl_lock_usage *usage = key;

    return (usage->family * 31 + usage->role) * 31 + usage->stack;
}

static gboolean equal_usages(const void *left, const void *right)
{
    const struct tl_lock_usage *a = left, *b = right;

    return a->family == b->family && a->role == b->role && a->stack == b->stack;
}

static guint hash_site(const void *key)
{
    return ((const struct site *)key)->family->index +
           g_direct_hash(((const struct site *)key)->function);
}

static gboolean equal_sites(const void *left, const void *right)
{
    const struct site *a = left, *b = right;

    return a->family == b->family && a->function == b->function;
}

/* The member of the set that equals `key`, which is added if there is none. */
static void *intern(GHashTable *set, const void *key, size_t size)
{
    void *member = g_hash_table_lookup(set, key);

    if (!member)
        g_hash_table_add(set, member = g_memdup2(key, size));
    return member;
}

static struct site *site_of(struct gathering *gathering, const struct tl_object *object,
                            const struct tl_stack *stack)
{
    struct site key = {object->family, .function = stack->caller ? stack->caller->function : NULL};

    return intern(gathering->sites, &key, sizeof key);
}

static void add(struct gathering *gathering, struct hold hold)
{
    const struct tl_population *population = gathering->population;
    struct tl_rows *holds = gathering->holdings->holds;

    if (hold.to_ns < population->from_ns || hold.from_ns >= population->to_ns ||
        hold.thread->end_ns <= population->from_ns || hold.thread->start_ns >= population->to_ns ||
        population->guards_idlers[hold.object->family->index])
        return;

    struct tl_lock_usage key = {hold.object->family->index,
                                population->participants[hold.thread->index].role,
                                .stack = hold.stack->index};
    struct tl_lock_usage *usage = intern(gathering->holdings->usages, &key, sizeof key);
    guint latest =
        GPOINTER_TO_UINT(g_hash_table_lookup(gathering->latest, pair(hold.thread, hold.object)));
    struct hold *last = latest && !hold.is_long ? &TL_ROW(holds, struct hold, latest - 1) : NULL;

    usage->held_ns += hold.held_ns;
    usage->count += hold.count;
    usage->blocked_ns += hold.held_ns * hold.blocked_share;
    gathering->totals[hold.object->index].held_ns += hold.held_ns;
    gathering->totals[hold.object->index].long_ns += hold.is_long ? hold.held_ns : 0;
    if (last && last->shared == hold.shared &&
        (double)(MAX(hold.to_ns, last->to_ns) - MIN(hold.from_ns, last->from_ns)) <=
            STRETCH_SHARE * (population->to_ns - population->from_ns)) {
        last->from_ns = MIN(hold.from_ns, last->from_ns);
        last->to_ns = MAX(hold.to_ns, last->to_ns);
        last->held_ns += hold.held_ns;
        last->count += hold.count;
        last->lock_cost_ns += hold.lock_cost_ns;
        return;
    }
    tl_rows_append(holds, &hold, 1);
    if (!hold.is_long)
        g_hash_table_insert(gathering->latest, pair(hold.thread, hold.object),
                            GUINT_TO_POINTER(holds->len));
}

static float blocked_share(struct tl_net_time net)
{
    return (float)net.blocked_ns / (float)MAX(net.ns, 1);
}

static void add_sample(struct gathering *gathering, const struct tl_hold_sample *sample)
{
    const struct tl_thread *thread = sample->thread;
    struct tl_net_time net = tl_net_time_of(thread, sample->begin_ns, sample->end_ns);
    int64_t net_ns = net.ns;
    struct tl_net_time release =
        tl_net_time_of(thread, sample->end_ns, sample->end_ns + sample->release_ns);
    int64_t lock_cost_ns = release.ns - release.blocked_ns;
    struct hold brief = {sample->count > 1 ? sample->since_ns : sample->begin_ns,
                         sample->end_ns,
                         thread,
                         sample->object,
                         sample->stack,
                         (float)tl_hold_sample_total_ns(sample, net_ns),
                         sample->count,
                         lock_cost_ns >= WAKING_RELEASE_NS
                             ? (float)tl_hold_sample_total_ns(sample, lock_cost_ns)
                             : 0,
                         blocked_share(net),
                         .shared = sample->shared};

    gathering->totals[sample->object->index].sampled = true;
    if (net_ns >= TL_LONG_HOLD_NS) {
        add(gathering,
            (struct hold){sample->begin_ns, sample->end_ns, thread, sample->object, sample->stack,
                          (float)net_ns, 1, .blocked_share = brief.blocked_share, .is_long = true,
                          .shared = sample->shared});
        brief.held_ns -= (float)net_ns;
        brief.count -= 1;
    }
    if (brief.count > 0 || brief.lock_cost_ns > 0)
        add(gathering, brief);
}

static void add_votes(struct gathering *gathering, const struct tl_object *object,
                      const struct tl_hold *hold)
{
    const struct tl_model *model = gathering->population->model;
    const struct tl_sample *sample;

    for (uint32_t i = tl_time_samples_find(model, hold->thread, hold->begin_ns);
         (sample = tl_sample_before(model, i, hold->thread, hold->end_ns)); i++) {
        struct tl_vote vote = {object->family->index, sample->stack->index};

        g_array_append_val(gathering->holdings->votes, vote);
    }
}

/* Whether the sample that ends with this hold is the same hold. */
static bool was_sampled(const struct tl_model *model, const struct tl_object *object,
                        const struct tl_hold *hold)
{
    const struct tl_hold_sample *samples = (const void *)model->hold_samples->data;
    uint32_t i;

    TL_BISECT(i, model->hold_samples->len,
              (TL_COMPARE(samples[i].thread->index, hold->thread->index)
                   ?: TL_COMPARE(samples[i].end_ns, hold->end_ns)) > 0);
    while (i-- > 0 && samples[i].thread == hold->thread && samples[i].end_ns > hold->begin_ns) {
        if (samples[i].object == object)
            return true;
    }
    return false;
}

static void add_recorded(struct gathering *gathering, const struct tl_object *object,
                         const struct tl_hold *hold)
{
    bool sampled = gathering->totals[object->index].sampled;
    int64_t length_ns = hold->end_ns - hold->begin_ns;

    if (hold->count == 1 && length_ns >= WAKING_RELEASE_NS)
        add_votes(gathering, object, hold);
    if (sampled && (hold->count > 1 || length_ns < TL_LONG_HOLD_NS))
        return;

    struct tl_net_time net = tl_net_time_of(hold->thread, hold->begin_ns, hold->end_ns);
    double held_ns = MIN((double)net.ns, hold->duty * (double)length_ns);
    bool is_long = hold->count == 1 && held_ns >= TL_LONG_HOLD_NS;

    if (sampled && (!is_long || was_sampled(gathering->population->model, object, hold)))
        return;
    add(gathering,
        (struct hold){hold->begin_ns, hold->end_ns, hold->thread, object, hold->stack,
                      (float)held_ns, (float)hold->count, .blocked_share = blocked_share(net),
                      .is_long = is_long, .shared = hold->shared});
    if (sampled)
        return;

    struct site *site = site_of(gathering, object, hold->stack);
    void *key = pair(hold->thread, object);

    site->held_ns += held_ns;
    site->count += hold->count;
    g_hash_table_insert(
        gathering->seen_count, key,
        GSIZE_TO_POINTER(GPOINTER_TO_SIZE(g_hash_table_lookup(gathering->seen_count, key)) +
                         hold->count));
}

/* Without samples, the holds that nobody waited for are taken to be like those that somebody did.
 */
static void add_guess(struct gathering *gathering, const struct tl_tally *tally)
{
    const struct tl_thread *thread = tally->thread;
    const struct site *site = site_of(gathering, tally->object, tally->stack);
    void *key = pair(thread, tally->object);
    gsize seen = GPOINTER_TO_SIZE(g_hash_table_lookup(gathering->seen_count, key));
    double unseen = tally->count > seen ? (double)(tally->count - seen) : 0;

    g_hash_table_insert(gathering->seen_count, key,
                        GSIZE_TO_POINTER(seen - MIN(seen, tally->count)));
    gathering->holdings->guessed |= unseen >= NOTABLE_UNSEEN &&
                                    tally->object->kind != TL_OBJECT_ONCE &&
                                    !gathering->population->model->hold_samples->len;
    if (unseen == 0 || site->count == 0)
        return;

    double held_ns = MIN(unseen * site->held_ns / site->count,
                         (double)tl_thread_work_ns(thread, thread->start_ns, thread->end_ns));

    add(gathering,
        (struct hold){thread->start_ns, thread->end_ns, thread, tally->object, tally->stack,
                      (float)held_ns, (float)unseen, .shared = tally->kind == TL_WAIT_SHARED_LOCK});
}

static int compare_totals(const void *left, const void *right, void *context)
{
    const struct total *totals = context;

    return -TL_COMPARE(totals[(*(const struct tl_object *const *)left)->index].held_ns,
                       totals[(*(const struct tl_object *const *)right)->index].held_ns);
}

static void choose_locks(const struct gathering *gathering)
{
    const struct tl_population *population = gathering->population;
    struct tl_holdings *holdings = gathering->holdings;
    double work_ns = 0;

    for (guint i = 0; i < population->roles->len; i++)
        work_ns += tl_population_role(population, i)->work_ns;
    for (guint i = 0; i < population->model->objects->len; i++) {
        holdings->lock_of[i] = TL_NONE;
        if (gathering->totals[i].held_ns > LEAST_WORK_SHARE * work_ns)
            g_ptr_array_add(holdings->locks, population->model->objects->pdata[i]);
    }
    g_ptr_array_sort_with_data(holdings->locks, compare_totals, gathering->totals);
    g_ptr_array_set_size(holdings->locks, (gint)MIN(holdings->locks->len, MOST_LOCKS));
    for (guint i = 0; i < holdings->locks->len; i++) {
        uint32_t object = ((const struct tl_object *)holdings->locks->pdata[i])->index;

        holdings->lock_of[object] = i;
        holdings->is_gated[object] = gathering->totals[object].long_ns >=
                                     LEAST_GATED_SHARE * (population->to_ns - population->from_ns);
    }
}

struct tl_holdings *tl_holdings_gather(const struct tl_population *population)
{
    const struct tl_model *model = population->model;
    struct tl_holdings *holdings = g_new(struct tl_holdings, 1);
    g_autofree struct total *totals = g_new0(struct total, model->objects->len + 1);
    g_autoptr(GHashTable) latest = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) sites = g_hash_table_new_full(hash_site, equal_sites, g_free, NULL);
    g_autoptr(GHashTable) seen_count = g_hash_table_new(NULL, NULL);
    struct gathering gathering = {population, holdings, totals, latest, sites, seen_count};

    *holdings = (struct tl_holdings){tl_rows_create(sizeof(struct hold)),
                                     g_hash_table_new_full(hash_usage, equal_usages, g_free, NULL),
                                     g_array_new(false, false, sizeof(struct tl_vote)),
                                     g_new(uint32_t, model->objects->len),
                                     g_new0(bool, model->objects->len),
                                     .locks = g_ptr_array_new()};
    for (guint i = 0; i < model->hold_samples->len; i++)
        add_sample(&gathering, &TL_ROW(model->hold_samples, struct tl_hold_sample, i));
    for (guint i = 0; i < model->objects->len; i++) {
        const struct tl_object *object = model->objects->pdata[i];

        for (uint32_t j = 0; j < object->hold_count; j++) {
            struct tl_hold hold = tl_object_hold(object, j);

            add_recorded(&gathering, object, &hold);
        }
    }
    for (guint i = 0; i < model->tallies->len; i++) {
        const struct tl_tally *tally = &g_array_index(model->tallies, struct tl_tally, i);

        if (tally->object && tl_wait_kind_state(tally->kind) == TL_STATE_LOCK &&
            !totals[tally->object->index].sampled)
            add_guess(&gathering, tally);
    }
    choose_locks(&gathering);
    return holdings;
}

void tl_holdings_destroy(struct tl_holdings *holdings)
{
    if (!holdings)
        return;
    tl_rows_destroy(holdings->holds);
    g_hash_table_unref(holdings->usages);
    g_array_unref(holdings->votes);
    g_free(holdings->lock_of);
    g_free(holdings->is_gated);
    g_ptr_array_unref(holdings->locks);
    g_free(holdings);
}

static void add_points(const struct tl_holdings *holdings, struct tl_excerpt *excerpt,
                       const struct hold *hold)
{
    int64_t from_ns = MAX(hold->from_ns, excerpt->from_ns),
            to_ns = MIN(hold->to_ns, excerpt->to_ns);
    float share = hold->to_ns > hold->from_ns
                      ? (float)(to_ns - from_ns) / (float)(hold->to_ns - hold->from_ns)
                      : 1;
    struct tl_sync_point point = {from_ns,
                                  to_ns,
                                  hold->thread->index,
                                  holdings->lock_of[hold->object->index],
                                  hold->object->family->index,
                                  hold->stack->index,
                                  share * hold->held_ns,
                                  share * hold->count,
                                  TL_SYNC_SPREAD,
                                  hold->shared};

    if (hold->is_long && holdings->is_gated[hold->object->index] && from_ns < to_ns) {
        point.kind = TL_SYNC_TAKE;

        tl_excerpt_add_point(excerpt, point);
        point.kind = TL_SYNC_RELEASE;
        point.at_ns = to_ns;
    }
    if (point.subject != TL_NONE && point.count > 0)
        tl_excerpt_add_point(excerpt, point);
    point.kind = TL_SYNC_LOCK_COST;
    point.ns = share * hold->lock_cost_ns;
    if (point.ns > 0)
        tl_excerpt_add_point(excerpt, point);
}

void tl_holdings_add_points(const struct tl_holdings *holdings, struct tl_excerpt *excerpt)
{
    excerpt->workload->lock_count = holdings->locks->len;
    for (guint i = 0; i < holdings->holds->len; i++) {
        const struct hold *hold = &TL_ROW(holdings->holds, struct hold, i);

        if (hold->to_ns >= excerpt->from_ns && hold->from_ns < excerpt->to_ns &&
            tl_excerpt_has(excerpt, hold->thread))
            add_points(holdings, excerpt, hold);
    }
}
