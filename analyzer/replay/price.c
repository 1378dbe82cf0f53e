#include "price.h"

#include <math.h>

#include "hidden_costs.h"

/* What a replay is held to when nothing changes, and about what two runs of a program differ by. */
#define TOLERANCE 0.03
/* With each kind of poor data, the gain may be off by this much more. */
#define POOR_DATA_SHARE_OF_GAIN 0.15
/* For the interval only: moving a lock and its data to another core's cache, at worst. */
#define TRANSFER_NS 300
/* Likewise: once threads fight over it, a lock may be idle for as long as it is held. */
#define UNTRIED_LOCK_FACTOR 2
/* Those moves matter if they could take this share of the work. */
#define NOTABLE_TRANSFER_SHARE 0.05

/* By family. */
static double *sum_usages(const struct tl_replay *replay, bool counts)
{
    double *sums = g_new0(double, replay->population->model->families->len + 1);
    GHashTableIter usages;
    void *key;

    for (g_hash_table_iter_init(&usages, replay->holdings->usages);
         g_hash_table_iter_next(&usages, &key, NULL);) {
        const struct tl_lock_usage *usage = key;

        sums[usage->family] += counts ? usage->count : usage->held_ns;
    }
    return sums;
}

const struct tl_family *tl_price_brief_lock(const struct tl_replay *replay)
{
    const struct tl_population *population = replay->population;
    g_autofree double *counts = sum_usages(replay, true);
    const struct tl_family *busiest = NULL;
    double most = 0;

    for (guint i = 0; i < population->roles->len; i++)
        most += NOTABLE_TRANSFER_SHARE * tl_population_role(population, i)->work_ns / TRANSFER_NS;
    for (guint i = 0; i < population->model->families->len; i++) {
        if (counts[i] > most) {
            most = counts[i];
            busiest = population->model->families->pdata[i];
        }
    }
    return busiest;
}

static void add_transfers(const struct tl_replay *replay, struct tl_terms *terms)
{
    g_autofree double *counts = sum_usages(replay, true);
    g_autofree double *held_ns = sum_usages(replay, false);

    for (uint32_t i = 0; i < terms->family_count; i++)
        terms->families[i].used +=
            held_ns[i] > 0 ? (float)(counts[i] * TRANSFER_NS / held_ns[i]) : 0;
}

/* A lock that fewer threads share moves between caches less often. */
static void save_transfers(const struct tl_replay *replay, struct tl_terms *terms)
{
    g_autofree double *saved_ns = g_new0(double, terms->role_count + 1);
    GHashTableIter usages;
    void *key;

    for (g_hash_table_iter_init(&usages, replay->holdings->usages);
         g_hash_table_iter_next(&usages, &key, NULL);) {
        const struct tl_lock_usage *usage = key;
        const struct tl_family_terms *family = &terms->families[usage->family];

        saved_ns[usage->role] +=
            usage->count * TRANSFER_NS * (family->removed ? 1 : 1 - 1.0 / family->shards);
    }
    for (uint32_t tag = 0; tag < terms->tag_count; tag++) {
        uint32_t index = g_array_index(replay->tags.roles, uint32_t, tag);
        const struct tl_role *role = tl_population_role(replay->population, index);

        if (role->lock_wait_ns > 0)
            terms->paces[tag] *= (float)(role->work_ns / (role->work_ns + saved_ns[index] + 1));
    }
}

/* A taker collides with each of the others that has a core, until it does so every time. */
static float crowding_of(const struct tl_role *role, double width, double cores,
                         double recorded_cores)
{
    double others = MIN(role->width * width, cores) - 1,
           recorded_others = MIN(role->width, recorded_cores) - 1;
    double most = (double)role->acquisitions / (double)MAX(role->lock_waits, 1);

    if (role->width * width <= 1)
        return width < 1 ? 0 : 1;
    return (float)CLAMP(others / MAX(recorded_others, 1), MIN(width, 1), MAX(most, 1));
}

static bool eases_a_lock(const struct tl_terms *terms)
{
    for (uint32_t i = 0; i < terms->family_count; i++) {
        if (terms->families[i].removed || terms->families[i].shards > 1 ||
            terms->families[i].held < 1)
            return true;
    }
    return false;
}

struct tl_terms *tl_price_terms(const struct tl_replay *replay,
                                const struct tl_amendment *amendment, enum tl_case which)
{
    struct tl_terms *terms = tl_replay_terms(replay, which);
    double recorded = terms->cores;

    amendment->amend(terms, which, amendment->context);

    bool spreads = terms->cores > recorded;

    for (uint32_t i = 0; i < terms->role_count; i++) {
        struct tl_role_terms *role = &terms->roles[i];
        float crowding = role->width == 1 ? 1
                                          : crowding_of(tl_population_role(replay->population, i),
                                                        role->width, terms->cores, recorded);

        role->crowding = which == TL_CASE_HOPEFUL ? MIN(crowding, 1) : crowding;
        spreads |= role->width > 1;
    }
    /*
     * The cost of handing over a lock that was never contended is unknown, so the wary case assumes
     * a high one.
     */
    if (which == TL_CASE_WARY && (spreads || eases_a_lock(terms))) {
        for (uint32_t i = 0; i < terms->family_count; i++)
            terms->families[i].used *=
                replay->population->is_contended[i] ? 1 : UNTRIED_LOCK_FACTOR;
    }
    /* Threads collide at a lock, and wake each other's cores, only while they have several. */
    if (terms->cores < recorded && recorded > 1) {
        float share = (float)(MAX(terms->cores - 1, 0) / (recorded - 1));

        for (uint32_t i = 0; i < terms->family_count; i++)
            terms->families[i].lock_cost *= share;
        for (uint32_t i = 0; i < terms->role_count; i++)
            terms->roles[i].overhead *= share;
    }
    tl_hidden_costs_apply(replay, terms, which);
    if (which == TL_CASE_HOPEFUL && recorded > 1)
        save_transfers(replay, terms);
    if (which == TL_CASE_WARY && spreads)
        add_transfers(replay, terms);
    if (which == TL_CASE_WARY)
        terms->cores = tl_replay_wary_cores(replay, terms->cores);
    return terms;
}

static double gain_in(const struct tl_replay *replay, const struct tl_amendment *amendment,
                      enum tl_case which)
{
    g_autoptr(tl_terms) terms = tl_price_terms(replay, amendment, which);

    return 1 - MAX(tl_replay_run(replay, terms, NULL), 1) / replay->baseline_ns[which];
}

double tl_price_gain(const struct tl_replay *replay, const struct tl_amendment *amendment)
{
    return gain_in(replay, amendment, TL_CASE_LIKELY);
}

/* A follower may be anywhere in its round when it is told to stop. */
static double lag_share(const struct tl_replay *replay)
{
    const GArray *followers = replay->endings.followers;
    int64_t lag_ns = 0;

    for (guint i = 0; i < followers->len; i++)
        lag_ns = MAX(lag_ns, g_array_index(followers, struct tl_follower, i).lag_ns);
    return (double)lag_ns / 2 / replay->baseline_ns[TL_CASE_LIKELY];
}

struct tl_price tl_price_of(const struct tl_replay *replay, const struct tl_amendment *amendment)
{
    double gain = tl_price_gain(replay, amendment);
    double hopeful = gain_in(replay, amendment, TL_CASE_HOPEFUL),
           wary = gain_in(replay, amendment, TL_CASE_WARY);
    int poor = !tl_run_saw_switches(replay->population->model->run) +
               (tl_price_brief_lock(replay) != NULL) + replay->is_abridged;
    double of_gain = TL_UNSEEN_SHARE_OF_GAIN + poor * POOR_DATA_SHARE_OF_GAIN + amendment->doubt;

    double margin = (TOLERANCE + fabs(replay->error) + replay->lost_share) * MAX(1 - gain, 1) +
                    lag_share(replay) + of_gain * MIN(fabs(gain), 1 - gain);

    /*
     * Holds that had to be guessed widen only the lower bound. The upper bound leaves at least half
     * of the predicted time.
     */
    return (struct tl_price){
        gain,
        MIN(gain, MIN(hopeful, wary)) - margin - (replay->holdings->guessed ? MAX(gain, 0) / 2 : 0),
        MIN(MAX(gain, MAX(hopeful, wary)) + margin, 1 - (1 - MAX(gain, hopeful)) / 2)};
}
