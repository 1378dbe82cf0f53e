#include "alterations.h"

#include <math.h>

#include <threadlane/analyzer/error.h>
#include <threadlane/analyzer/units.h>

#include "names.h"

/* Fewer samples than this say nothing about what runs under a lock. */
#define LEAST_VOTES 3
/* With fewer, a function's share of the time is worth a caveat. */
#define FEW_SAMPLES 30
/* Nine in ten estimates lie within this many standard errors. */
#define STANDARD_ERRORS 1.645

/* An alteration, with its name looked up. */
struct clause {
    enum tl_alteration_kind kind;
    double amount;
    bool *families, *roles, *stacks; /* one of them; none for the cores */
};

/* A taker finds a lock held in proportion to how much it is; at best, it also waits less long. */
static void ease(struct tl_family_terms *family, double share, enum tl_case which)
{
    float eased = (float)(which == TL_CASE_HOPEFUL ? share * share : share);

    family->lock_cost *= eased;
    family->friction *= eased;
}

static void alter_locks(const struct tl_proposal *proposal G_GNUC_UNUSED,
                        const struct clause *clause, struct tl_terms *terms, enum tl_case which)
{
    for (uint32_t i = 0; i < terms->family_count; i++) {
        struct tl_family_terms *family = &terms->families[i];

        if (!clause->families[i])
            continue;
        family->removed |= clause->kind == TL_ALTER_WITHOUT_LOCK;
        if (clause->kind == TL_ALTER_WITHOUT_LOCK)
            continue;
        ease(family, 1 / clause->amount, which);
        if (clause->kind == TL_ALTER_SPLIT) {
            family->shards = (uint32_t)MIN(family->shards * clause->amount, UINT32_MAX);
        } else {
            family->held /= (float)clause->amount;
            family->used /= (float)clause->amount;
        }
    }
}

static double pace(const struct clause *clause, double share)
{
    return 1 - share + share / clause->amount;
}

/* Without leave to sample the kernel, a role's samples cover only its time outside of it. */
static double sampled_share(const struct tl_replay *replay, uint32_t role, double samples)
{
    const struct tl_run_sampling *sampling = &replay->population->model->run->sampling;

    if (sampling->kernel || !sampling->is_clock || replay->is_abridged)
        return 1;
    return MIN(samples * (double)sampling->period /
                   MAX(tl_population_role(replay->population, role)->work_ns, 1),
               1);
}

static void speed_up_function(const struct tl_replay *replay, const struct clause *clause,
                              struct tl_terms *terms)
{
    const uint32_t *roles = (const void *)replay->tags.roles->data;
    g_autofree struct tl_poll *by_tag =
        tl_votes_count(replay->tags.votes, clause->stacks, terms->tag_count);
    g_autofree struct tl_poll *by_role = g_new0(struct tl_poll, terms->role_count);

    for (uint32_t tag = 0; tag < terms->tag_count; tag++) {
        by_role[roles[tag]].matching += by_tag[tag].matching;
        by_role[roles[tag]].all += by_tag[tag].all;
    }
    for (uint32_t tag = 0; tag < terms->tag_count; tag++) {
        const struct tl_poll *role = &by_role[roles[tag]],
                             *count = by_tag[tag].all ? &by_tag[tag] : role;

        if (count->all)
            terms->paces[tag] *=
                (float)pace(clause, count->matching / count->all *
                                        sampled_share(replay, roles[tag], role->all));
    }
}

/*
 * Long holds get shorter with the computation inside them. Brief ones are stored as sums, which are
 * scaled here.
 */
static void speed_up_holds(const struct tl_replay *replay, const struct clause *clause,
                           struct tl_terms *terms, enum tl_case which)
{
    g_autofree struct tl_poll *votes =
        clause->stacks
            ? tl_votes_count(replay->holdings->votes, clause->stacks, terms->family_count)
            : NULL;
    g_autofree struct tl_poll *held_ns = g_new0(struct tl_poll, terms->family_count + 1);
    GHashTableIter usages;
    void *key;

    for (g_hash_table_iter_init(&usages, replay->holdings->usages);
         g_hash_table_iter_next(&usages, &key, NULL);) {
        const struct tl_lock_usage *usage = key;
        const struct tl_poll *inside = votes ? &votes[usage->family] : NULL;
        double share = !inside                        ? clause->roles[usage->role]
                       : clause->stacks[usage->stack] ? 1
                       : inside->all >= LEAST_VOTES   ? inside->matching / inside->all
                                                      : which == TL_CASE_HOPEFUL;

        held_ns[usage->family].matching += share * (usage->held_ns - usage->blocked_ns);
        held_ns[usage->family].all += usage->held_ns;
    }
    for (uint32_t i = 0; i < terms->family_count; i++) {
        double ratio = held_ns[i].all > 0 ? pace(clause, held_ns[i].matching / held_ns[i].all) : 1;

        terms->families[i].used *= (float)ratio;
        ease(&terms->families[i], ratio, which);
    }
}

static void speed_up(const struct tl_proposal *proposal, const struct clause *clause,
                     struct tl_terms *terms, enum tl_case which)
{
    const struct tl_replay *replay = proposal->replay;

    if (clause->stacks)
        speed_up_function(replay, clause, terms);
    for (uint32_t tag = 0; tag < terms->tag_count && clause->roles; tag++)
        terms->paces[tag] *=
            (float)pace(clause, clause->roles[g_array_index(replay->tags.roles, uint32_t, tag)]);
    speed_up_holds(replay, clause, terms, which);
}

static void set_cores(const struct tl_proposal *proposal G_GNUC_UNUSED, const struct clause *clause,
                      struct tl_terms *terms, enum tl_case which G_GNUC_UNUSED)
{
    terms->cores = clause->amount;
}

static void set_threads(const struct tl_proposal *proposal, const struct clause *clause,
                        struct tl_terms *terms, enum tl_case which)
{
    const struct tl_population *population = proposal->replay->population;

    for (uint32_t i = 0; i < terms->role_count; i++) {
        if (!clause->roles[i])
            continue;
        terms->roles[i].width = (float)(clause->amount / tl_population_role(population, i)->width);
        terms->roles[i].balanced = which != TL_CASE_WARY && !terms->roles[i].in_team;
    }
}

static const struct kind {
    const char *option, *what;
    double least, most;
    void (*alter)(const struct tl_proposal *, const struct clause *, struct tl_terms *,
                  enum tl_case);
} kinds[TL_ALTER_KIND_COUNT] = {
    [TL_ALTER_WITHOUT_LOCK] = {"without-lock", "lock", .alter = alter_locks},
    [TL_ALTER_SHORTEN] = {"shorten", "lock", 1, 1e9, alter_locks},
    [TL_ALTER_SPLIT] = {"split", "lock", 1, 1e9, alter_locks},
    [TL_ALTER_SPEED_UP] = {"speed-up", "role or sampled function", 0.001, 1e9, speed_up},
    [TL_ALTER_CORES] = {"cores", NULL, 1, TL_MAX_PREDICTED_CORES, set_cores},
    [TL_ALTER_THREADS] = {"threads", "role", 1, TL_MAX_PREDICTED_THREADS, set_threads},
};

const char *tl_alteration_option(enum tl_alteration_kind kind)
{
    return kinds[kind].option;
}

char *tl_alteration_describe(const struct tl_alteration *alteration)
{
    const char *name = alteration->name;
    double amount = alteration->amount;

    switch (alteration->kind) {
    case TL_ALTER_WITHOUT_LOCK:
        return g_strdup_printf("without waiting for %s", name);
    case TL_ALTER_SHORTEN:
        return g_strdup_printf("with the holds of %s %g times shorter", name, amount);
    case TL_ALTER_SPLIT:
        return g_strdup_printf("with %s split into %s", name,
                               tl_figure_plural((int64_t)amount, "lock").text);
    case TL_ALTER_SPEED_UP:
        return g_strdup_printf("with %s %g times as fast", name, amount);
    case TL_ALTER_CORES:
        return g_strdup_printf("on %s", tl_figure_plural((int64_t)amount, "core").text);
    default:
        return g_strdup_printf("with %s for %s", tl_figure_plural((int64_t)amount, "thread").text,
                               name);
    }
}

static void amend(struct tl_terms *terms, enum tl_case which, const void *context)
{
    const struct tl_proposal *proposal = context;

    for (guint i = 0; i < proposal->clauses->len; i++) {
        const struct clause *clause = &g_array_index(proposal->clauses, struct clause, i);

        kinds[clause->kind].alter(proposal, clause, terms, which);
    }
}

static void weigh_samples(struct tl_proposal *proposal, const struct clause *clause,
                          const char *name)
{
    const GArray *votes = proposal->replay->tags.votes;
    double matching = 0;

    for (guint i = 0; i < votes->len; i++)
        matching += clause->stacks[g_array_index(votes, struct tl_vote, i).stack];
    proposal->amendment.doubt += STANDARD_ERRORS * sqrt((1 - matching / votes->len) / matching);
    if (matching < FEW_SAMPLES)
        g_ptr_array_add(
            proposal->caveats,
            g_strdup_printf("The time of %s rests on %s; record with --sample for more.", name,
                            tl_figure_plural((int64_t)matching, "sample").text));
}

static bool look_up(struct tl_proposal *proposal, struct clause *clause, const char *name,
                    GError **error)
{
    const struct tl_replay *replay = proposal->replay;
    const struct kind *kind = &kinds[clause->kind];
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);

    if (kind->alter == alter_locks)
        clause->families =
            tl_match_locks(replay, name, clause->kind == TL_ALTER_WITHOUT_LOCK, known);
    else
        clause->roles = tl_match_roles(replay, name, known);
    if (clause->kind == TL_ALTER_SPEED_UP && !clause->roles)
        clause->stacks = tl_match_functions(replay, name, known);
    if (clause->stacks)
        weigh_samples(proposal, clause, name);
    if (clause->families || clause->roles || clause->stacks)
        return true;

    g_autofree char *nearest = tl_nearest_names(known, name);
    bool lacks_samples = clause->kind == TL_ALTER_SPEED_UP && replay->tags.votes->len == 0;

    g_set_error(error, TL_ERROR, TL_ERROR_USAGE, "--%s: no %s matches \"%s\"; %s%s%s", kind->option,
                kind->what, name, *nearest ? "the nearest: " : "the recording has none", nearest,
                lacks_samples ? ". Functions need a recording with samples" : "");
    return false;
}

static bool add_clause(struct tl_proposal *proposal, const struct tl_alteration *alteration,
                       GError **error)
{
    const struct kind *kind = &kinds[alteration->kind];
    struct clause clause = {alteration->kind, .amount = alteration->amount};

    if (clause.kind != TL_ALTER_WITHOUT_LOCK &&
        !(clause.amount >= kind->least && clause.amount <= kind->most)) {
        g_set_error(error, TL_ERROR, TL_ERROR_USAGE, "--%s takes a number from %g to %s, not %g",
                    kind->option, kind->least, tl_figure_count((int64_t)kind->most).text,
                    clause.amount);
        return false;
    }
    if (kind->what && !look_up(proposal, &clause, alteration->name, error))
        return false;
    g_array_append_val(proposal->clauses, clause);
    return true;
}

static void clear_clause(void *element)
{
    struct clause *clause = element;

    g_free(clause->families);
    g_free(clause->roles);
    g_free(clause->stacks);
}

struct tl_proposal *tl_proposal_create(const struct tl_replay *replay,
                                       const struct tl_alteration *alterations, unsigned count,
                                       GError **error)
{
    g_autoptr(tl_proposal) proposal = g_new(struct tl_proposal, 1);

    *proposal = (struct tl_proposal){{amend, .context = proposal},
                                     replay,
                                     g_array_new(false, false, sizeof(struct clause)),
                                     g_ptr_array_new_with_free_func(g_free)};
    g_array_set_clear_func(proposal->clauses, clear_clause);
    for (unsigned i = 0; i < count; i++) {
        if (!add_clause(proposal, &alterations[i], error))
            return NULL;
    }
    return g_steal_pointer(&proposal);
}

void tl_proposal_destroy(struct tl_proposal *proposal)
{
    if (!proposal)
        return;
    g_array_unref(proposal->clauses);
    g_ptr_array_unref(proposal->caveats);
    g_free(proposal);
}
