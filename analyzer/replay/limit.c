#include "limit.h"

#include <threadlane/analyzer/units.h>

/* A lock that is held this much lets no more work through, however few wait for it. */
#define FULL_SHARE 0.85
/* Computation that takes this much longer than it would with a core of its own lacks cores. */
#define CROWDED_STRETCH 1.1

/* The replayed critical path, by cause. */
struct account {
    const struct tl_replay *replay;
    double *ns[TL_LIMIT_KIND_COUNT]; /* by family for a lock, and else by role */
    double cores_ns;
};

const char *tl_limit_kind_name(enum tl_limit_kind kind)
{
    static const char *const names[TL_LIMIT_KIND_COUNT] = {
        [TL_LIMIT_LOCK] = "lock",     [TL_LIMIT_ROLE] = "role", [TL_LIMIT_CORES] = "cores",
        [TL_LIMIT_SLEEP] = "sleep",   [TL_LIMIT_IO] = "io",     [TL_LIMIT_OUTSIDE] = "outside",
        [TL_LIMIT_WAKING] = "waking",
    };

    return names[kind];
}

static void charge(struct account *account, const struct tl_interval *interval, uint32_t role,
                   double ns)
{
    const struct tl_action *action = interval->action;

    if (action->kind >= TL_ACTION_TAKE)
        account->ns[TL_LIMIT_LOCK][action->family] += ns;
    else if (action->kind == TL_ACTION_DELAY && action->subject == TL_STATE_SLEEP)
        account->ns[TL_LIMIT_SLEEP][role] += ns;
    else if (action->kind == TL_ACTION_DELAY && action->subject == TL_STATE_READY)
        account->ns[TL_LIMIT_WAKING][role] += ns;
    else if (action->kind == TL_ACTION_DELAY)
        account->ns[action->subject == TL_STATE_IO ? TL_LIMIT_IO : TL_LIMIT_OUTSIDE][role] += ns;
    else if (interval->end_ns - interval->begin_ns > CROWDED_STRETCH * interval->core_ns)
        account->cores_ns += ns;
    else
        account->ns[TL_LIMIT_ROLE][role] += ns;
}

/* From the script that ends last, back through each wake-up to whoever caused it. */
static void walk_back(struct account *account, const struct tl_slice *slice,
                      const GArray *intervals)
{
    const struct tl_script *scripts = (const void *)slice->workload->scripts->data;
    uint32_t current = TL_NONE;

    for (guint i = intervals->len; i-- > 0;) {
        const struct tl_interval *interval = &g_array_index(intervals, struct tl_interval, i);

        if (current == TL_NONE && !scripts[interval->script].repeats)
            current = interval->script;
        if (interval->script != current)
            continue;
        if (interval->waker != TL_NONE)
            current = interval->waker;
        else if (interval->action->kind != TL_ACTION_AWAIT)
            charge(account, interval, scripts[current].role,
                   slice->weight * (interval->end_ns - interval->begin_ns));
    }
}

static struct tl_limit describe(const struct tl_replay *replay, enum tl_limit_kind kind,
                                uint32_t index, double share)
{
    static const char *const activities[TL_LIMIT_KIND_COUNT] = {
        [TL_LIMIT_LOCK] = "waiting for",
        [TL_LIMIT_ROLE] = "the computing of",
        [TL_LIMIT_SLEEP] = "the sleeps of",
        [TL_LIMIT_IO] = "the I/O of",
        [TL_LIMIT_OUTSIDE] = "waiting for timers or input in",
        [TL_LIMIT_WAKING] = "the waking of",
    };
    const struct tl_population *population = replay->population;
    const char *name =
        kind == TL_LIMIT_LOCK
            ? ((const struct tl_family *)population->model->families->pdata[index])->name
            : tl_population_role(population, index)->name;

    return (struct tl_limit){kind, name,
                             g_strdup_printf("%s %s, %s of the critical path", activities[kind],
                                             name, tl_figure_percent(MIN(share, 1)).text)};
}

static struct tl_limit pick_largest(const struct account *account, const struct tl_terms *terms,
                                    double length_ns)
{
    enum tl_limit_kind largest = TL_LIMIT_CORES;
    double most_ns = account->cores_ns;
    uint32_t index = 0;

    for (enum tl_limit_kind kind = 0; kind < TL_LIMIT_KIND_COUNT; kind++) {
        for (uint32_t i = 0; i < (kind == TL_LIMIT_LOCK ? terms->family_count : terms->role_count);
             i++) {
            if (account->ns[kind][i] > most_ns) {
                most_ns = account->ns[kind][i];
                largest = kind;
                index = i;
            }
        }
    }
    if (largest != TL_LIMIT_CORES)
        return describe(account->replay, largest, index, most_ns / length_ns);
    if (most_ns == 0)
        return (struct tl_limit){TL_LIMIT_OUTSIDE, NULL, g_strdup("waiting that never ended")};
    return (struct tl_limit){
        TL_LIMIT_CORES, NULL,
        g_strdup_printf("the %.4g core%s, all busy for %s of the critical path", terms->cores,
                        terms->cores == 1 ? "" : "s",
                        tl_figure_percent(MIN(most_ns / length_ns, 1)).text)};
}

struct tl_limit tl_limit_find(const struct tl_replay *replay, const struct tl_terms *terms)
{
    const GPtrArray *locks = replay->holdings->locks;
    gsize stride = MAX(terms->family_count, terms->role_count);
    g_autofree double *sums_ns = g_new0(double, TL_LIMIT_KIND_COUNT *stride + 1);
    g_autofree double *held_ns = g_new0(double, locks->len + 1);
    g_autoptr(GArray) intervals = g_array_new(false, false, sizeof(struct tl_interval));
    struct account account = {.replay = replay};
    double length_ns = 1;
    guint fullest = 0;

    for (enum tl_limit_kind kind = 0; kind < TL_LIMIT_KIND_COUNT; kind++)
        account.ns[kind] = sums_ns + kind * stride;
    for (guint i = 0; i < replay->slices->len; i++) {
        const struct tl_slice *slice = &g_array_index(replay->slices, struct tl_slice, i);
        struct tl_notes notes = {
            .held_ns = held_ns, .weight = slice->weight, .intervals = intervals};

        g_array_set_size(intervals, 0);
        length_ns += slice->weight * tl_engine_run(slice->workload, terms, &notes);
        walk_back(&account, slice, intervals);
    }
    for (guint i = 0; i < locks->len; i++)
        fullest = held_ns[i] > held_ns[fullest] ? i : fullest;

    const struct tl_family *family =
        locks->len ? ((const struct tl_object *)locks->pdata[fullest])->family : NULL;

    /* A thread can hold a lock all along that nobody else wants. */
    if (!family || held_ns[fullest] < FULL_SHARE * length_ns ||
        account.ns[TL_LIMIT_LOCK][family->index] == 0)
        return pick_largest(&account, terms, length_ns);
    return (struct tl_limit){
        TL_LIMIT_LOCK, family->name,
        g_strdup_printf("%s, which is held %s of the time", family->name,
                        tl_figure_percent(MIN(held_ns[fullest] / length_ns, 1)).text)};
}
