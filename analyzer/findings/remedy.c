#include "remedy.h"

#include <math.h>

#include "analyzer/replay/limit.h"

/* A replay that is this much too long has made up a delay, and removing that shows nothing. */
#define MOST_ERROR 0.5

struct trial {
    const struct tl_replay *replay;
    const struct tl_remedy *remedy;
};

static void amend(struct tl_terms *terms, enum tl_case which, const void *context)
{
    const struct tl_replay *replay = ((const struct trial *)context)->replay;
    const struct tl_cast *cast = replay->cast;
    const struct tl_remedy *remedy = ((const struct trial *)context)->remedy;

    for (unsigned i = 0; i < remedy->family_count; i++)
        terms->families[remedy->families[i]->index].removed = true;
    for (uint32_t i = 0; i < terms->family_count && remedy->all_locks; i++)
        terms->families[i].removed =
            ((const struct tl_family *)cast->model->families->pdata[i])->class == TL_FAMILY_LOCK &&
            !cast->guards_idlers[i];
    for (guint i = 0; remedy->team && i < remedy->team->len; i++)
        terms->roles[cast->actors[((const struct tl_thread *)remedy->team->pdata[i])->index].role]
            .balanced = true;
    terms->barrier = remedy->barrier ? remedy->barrier->index : TL_NONE;
    for (uint32_t i = 0; i < terms->role_count && remedy->fewer_threads; i++)
        terms->roles[i].width = (float)MIN(ceil(terms->cores) / tl_cast_role(cast, i)->width, 1);
    terms->cores = remedy->no_quota ? cast->model->run->cpus : terms->cores;
    terms->skipped |= remedy->no_moves ? TL_ACTION_MOVE : 0;
    for (uint32_t i = 0; i < terms->tag_count && remedy->effortless; i++)
        terms->paces[i] = g_array_index(replay->tags.roles, uint32_t, i) !=
                          cast->actors[remedy->effortless->index].role;
    if (remedy->effortless)
        terms->roles[cast->actors[remedy->effortless->index].role].overhead = 0;
    if (remedy->amend)
        remedy->amend(terms, which, remedy->context);
}

/* Where the replay is longer than the run was, its gain is scaled to the run. */
static int64_t to_ns(const struct tl_replay *replay, double gain)
{
    return llround(MAX(gain, 0) * replay->baseline_ns[TL_CASE_LIKELY] / MAX(1 + replay->error, 1));
}

int64_t tl_remedy_gain_ns(const struct tl_diagnosis *diagnosis, const struct tl_remedy *remedy)
{
    struct trial trial = {tl_replay_of(diagnosis->results), remedy};

    if (trial.replay->error > MOST_ERROR)
        return 0;
    return to_ns(trial.replay,
                 tl_price_gain(trial.replay, &(struct tl_amendment){amend, .context = &trial}));
}

void tl_remedy_price(const struct tl_diagnosis *diagnosis, const struct tl_remedy *remedy,
                     struct tl_finding *finding)
{
    struct trial trial = {tl_replay_of(diagnosis->results), remedy};
    struct tl_amendment amendment = {amend, .context = &trial};
    struct tl_price price = tl_price_of(trial.replay, &amendment);
    g_autoptr(tl_terms) terms = tl_price_terms(trial.replay, &amendment, TL_CASE_LIKELY);

    finding->cost_ns = to_ns(trial.replay, price.gain);
    finding->low_ns = to_ns(trial.replay, price.least);
    finding->high_ns = to_ns(trial.replay, price.most);
    finding->next_limit = tl_limit_find(trial.replay, terms).text;
}
