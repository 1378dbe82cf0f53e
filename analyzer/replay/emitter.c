#include "emitter.h"

/*
 * A stretch with this many samples is tagged by its own samples, and is not pooled with similar
 * ones.
 */
#define SELF_EVIDENT_SAMPLES 8

struct friction {
    uint32_t family;
    double lock_cost_ns, spin_ns, wait_ns;
    double owed_lock_cost_ns; /* to be taken out of the computation that follows */
};

/* Brief holds that accrue as the thread computes. */
struct spread {
    double from_core_ns, to_core_ns, paid;
    const struct tl_sync_point *point;
    bool is_gated;
};

/* Those that have accrued, and are not yet written. */
struct debt {
    struct tl_action use;
    double count;
    bool is_gated;
};

struct open_hold {
    const struct tl_sync_point *point;
    guint take; /* the index of its action */
};

struct untagged {
    guint action;
    int64_t at_ns;
};

#define EACH(type, item, array)                                                  \
    for (__typeof__(type) *(item) = (void *)(array)->data,                       \
                          *end_ = (array)->len ? (item) + (array)->len : (item); \
         (item) != end_; (item)++)

struct tl_emitter tl_emitter_create(struct tl_workload *workload, struct tl_tags *tags)
{
    return (struct tl_emitter){workload,
                               tags,
                               .frictions = g_array_new(false, false, sizeof(struct friction)),
                               .spreads = g_array_new(false, false, sizeof(struct spread)),
                               .debts = g_array_new(false, false, sizeof(struct debt)),
                               .open_holds = g_array_new(false, false, sizeof(struct open_hold)),
                               .untagged = g_array_new(false, false, sizeof(struct untagged)),
                               .samples = g_array_new(false, false, sizeof(struct tl_sample))};
}

void tl_emitter_clear(struct tl_emitter *emitter)
{
    GArray *arrays[] = {emitter->frictions,  emitter->spreads,  emitter->debts,
                        emitter->open_holds, emitter->untagged, emitter->samples};

    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
}

static struct tl_action *action_at(const struct tl_emitter *emitter, guint index)
{
    return &g_array_index(emitter->actions, struct tl_action, index);
}

static void append(struct tl_emitter *emitter, struct tl_action action)
{
    if (action.kind != TL_ACTION_TAKE && action.kind != TL_ACTION_USE &&
        action.kind != TL_ACTION_AWAIT) {
        EACH(struct open_hold, open_hold, emitter->open_holds)
        action_at(emitter, open_hold->take)->ns += action.ns;
    }
    g_array_append_val(emitter->actions, action);
}

static void append_time(struct tl_emitter *emitter, enum tl_action_kind kind, uint32_t family,
                        uint8_t flags, double ns)
{
    if (ns > 0)
        append(emitter,
               (struct tl_action){(float)ns, .family = family, .kind = kind, .flags = flags});
}

static struct friction *friction_of(struct tl_emitter *emitter, uint32_t family)
{
    EACH(struct friction, friction, emitter->frictions)
    {
        if (friction->family == family)
            return friction;
    }
    g_array_append_val(emitter->frictions, ((struct friction){.family = family}));
    return &g_array_index(emitter->frictions, struct friction, emitter->frictions->len - 1);
}

static void write_frictions(struct tl_emitter *emitter)
{
    for (guint i = emitter->frictions->len; i-- > 0;) {
        struct friction *friction = &g_array_index(emitter->frictions, struct friction, i);
        double paid_ns = MIN(friction->owed_lock_cost_ns, emitter->compute_ns);

        emitter->compute_ns -= paid_ns;
        append_time(emitter, TL_ACTION_LOCK_COST, friction->family, 0,
                    friction->lock_cost_ns + paid_ns);
        append_time(emitter, TL_ACTION_FRICTION, friction->family, TL_ACTION_SPINS,
                    friction->spin_ns);
        append_time(emitter, TL_ACTION_FRICTION, friction->family, 0, friction->wait_ns);
        *friction = (struct friction){friction->family,
                                      .owed_lock_cost_ns = friction->owed_lock_cost_ns - paid_ns};
        if (friction->owed_lock_cost_ns <= 0)
            g_array_remove_index_fast(emitter->frictions, i);
    }
}

static void add_debt(struct tl_emitter *emitter, const struct spread *spread, double share)
{
    const struct tl_sync_point *point = spread->point;
    struct debt added = {{(float)(share * point->ns), point->subject, point->family,
                          .kind = TL_ACTION_USE, .flags = point->shared ? TL_ACTION_SHARED : 0},
                         share * point->count,
                         spread->is_gated};

    EACH(struct debt, debt, emitter->debts)
    {
        if (debt->use.subject == point->subject && debt->use.flags == added.use.flags) {
            debt->use.ns += added.use.ns;
            debt->count += added.count;
            return;
        }
    }
    g_array_append_val(emitter->debts, added);
}

static void accrue(struct tl_emitter *emitter)
{
    for (guint i = emitter->spreads->len; i-- > 0;) {
        struct spread *spread = &g_array_index(emitter->spreads, struct spread, i);
        double length_ns = spread->to_core_ns - spread->from_core_ns;
        double accrued =
            length_ns > 0 ? CLAMP((emitter->core_ns - spread->from_core_ns) / length_ns, 0, 1) : 1;

        add_debt(emitter, spread, accrued - spread->paid);
        spread->paid = accrued;
        if (accrued == 1)
            g_array_remove_index_fast(emitter->spreads, i);
    }
}

/* Under a long hold nothing is written, since it could make up an order of locks that never was. */
static void write_uses(struct tl_emitter *emitter, bool all)
{
    double grain_ns = emitter->workload->grain_ns;

    if (emitter->open_holds->len ||
        (!all && (double)(emitter->now_ns - emitter->settled_ns) < grain_ns))
        return;
    emitter->settled_ns = emitter->now_ns;
    accrue(emitter);
    for (guint i = emitter->debts->len; i-- > 0;) {
        const struct debt *debt = &g_array_index(emitter->debts, struct debt, i);

        /*
         * Brief holds are written once they fill a grain; at once for a lock with long holds, since
         * any use can meet one.
         */
        if (!all && debt->use.ns < grain_ns && !(debt->is_gated && debt->count >= 1))
            continue;
        if (debt->is_gated || !(debt->use.flags & TL_ACTION_SHARED))
            append(emitter, debt->use);
        g_array_remove_index_fast(emitter->debts, i);
    }
}

static void flush(struct tl_emitter *emitter)
{
    if (emitter->latency_ns > 0)
        append(emitter, (struct tl_action){(float)emitter->latency_ns, TL_STATE_READY, TL_NONE,
                                           .kind = TL_ACTION_DELAY});
    write_frictions(emitter);
    append_time(emitter, TL_ACTION_OVERHEAD, TL_NONE, 0, emitter->overhead_ns);
    if (emitter->compute_ns > 0)
        g_array_append_val(emitter->untagged,
                           ((struct untagged){emitter->actions->len, emitter->now_ns}));
    append_time(emitter, TL_ACTION_COMPUTE, TL_NONE, 0, emitter->compute_ns);
    emitter->compute_ns = emitter->overhead_ns = emitter->latency_ns = 0;
    write_uses(emitter, false);
}

void tl_emitter_compute(struct tl_emitter *emitter, double compute_ns)
{
    emitter->compute_ns += compute_ns;
    if (emitter->compute_ns >= emitter->workload->grain_ns)
        flush(emitter);
}

void tl_emitter_note_sample(struct tl_emitter *emitter, const struct tl_sample *sample)
{
    g_array_append_vals(emitter->samples, sample, 1);
}

void tl_emitter_write(struct tl_emitter *emitter, struct tl_action action)
{
    if (action.kind == TL_ACTION_OVERHEAD && !action.flags) {
        emitter->overhead_ns += action.ns;
    } else if (action.kind == TL_ACTION_DELAY && action.subject == TL_STATE_READY) {
        emitter->latency_ns += action.ns;
    } else if (action.kind == TL_ACTION_LOCK_COST) {
        friction_of(emitter, action.family)->lock_cost_ns += action.ns;
    } else if (action.kind == TL_ACTION_FRICTION) {
        struct friction *friction = friction_of(emitter, action.family);

        *(action.flags & TL_ACTION_SPINS ? &friction->spin_ns : &friction->wait_ns) += action.ns;
    } else {
        flush(emitter);
        append(emitter, action);
    }
}

void tl_emitter_spread(struct tl_emitter *emitter, const struct tl_sync_point *point,
                       double until_core_ns, bool is_gated)
{
    g_array_append_val(emitter->spreads, ((struct spread){emitter->core_ns, until_core_ns,
                                                          .point = point, .is_gated = is_gated}));
}

void tl_emitter_owe_lock_cost(struct tl_emitter *emitter, const struct tl_sync_point *point)
{
    friction_of(emitter, point->family)->owed_lock_cost_ns += point->ns;
}

void tl_emitter_close_stretch(struct tl_emitter *emitter, enum tl_tag_place place, uint32_t stack)
{
    const struct tl_sample *samples = (const void *)emitter->samples->data;
    bool is_evident = emitter->samples->len >= SELF_EVIDENT_SAMPLES;
    guint nearest = 0;

    flush(emitter);
    for (guint i = 0; i < emitter->samples->len; i++) {
        uint32_t own = samples[i].stack->index;
        struct tl_vote vote = {tl_tags_find(emitter->tags, emitter->role,
                                            is_evident ? TL_TAG_SAMPLED : place,
                                            is_evident ? own : stack),
                               own};

        g_array_append_val(emitter->tags->votes, vote);
    }

    const struct tl_vote *votes =
        is_evident ? &g_array_index(emitter->tags->votes, struct tl_vote,
                                    emitter->tags->votes->len - emitter->samples->len)
                   : NULL;
    uint32_t common = is_evident || !emitter->untagged->len
                          ? TL_NONE
                          : tl_tags_find(emitter->tags, emitter->role, place, stack);

    EACH(struct untagged, untagged, emitter->untagged)
    {
        while (is_evident && nearest + 1 < emitter->samples->len &&
               samples[nearest + 1].time_ns - untagged->at_ns <
                   untagged->at_ns - samples[nearest].time_ns)
            nearest++;
        action_at(emitter, untagged->action)->subject =
            is_evident ? votes[nearest].subject : common;
    }
    g_array_set_size(emitter->untagged, 0);
    g_array_set_size(emitter->samples, 0);
}

static struct tl_action lock_action(enum tl_action_kind kind, const struct tl_sync_point *point)
{
    return (struct tl_action){0, point->subject, point->family, .kind = kind,
                              .flags = point->shared ? TL_ACTION_SHARED : 0};
}

void tl_emitter_take(struct tl_emitter *emitter, const struct tl_sync_point *point)
{
    tl_emitter_close_stretch(emitter, TL_TAG_BEFORE_WAIT, point->stack);
    append(emitter, lock_action(TL_ACTION_TAKE, point));
    g_array_append_val(emitter->open_holds, ((struct open_hold){point, emitter->actions->len - 1}));
}

static struct open_hold *find_open_hold(const struct tl_emitter *emitter, uint32_t lock)
{
    EACH(struct open_hold, open_hold, emitter->open_holds)
    {
        if (open_hold->point->subject == lock)
            return open_hold;
    }
    return NULL;
}

bool tl_emitter_holds(const struct tl_emitter *emitter, uint32_t lock)
{
    return find_open_hold(emitter, lock);
}

void tl_emitter_release(struct tl_emitter *emitter, const struct tl_sync_point *point)
{
    const struct open_hold *open_hold = find_open_hold(emitter, point->subject);

    if (!open_hold)
        return;
    tl_emitter_close_stretch(emitter, TL_TAG_IN_HOLD, point->stack);
    g_array_remove_index(emitter->open_holds,
                         open_hold - (struct open_hold *)(void *)emitter->open_holds->data);
    append(emitter, lock_action(TL_ACTION_RELEASE, point));
}

void tl_emitter_turn_to(struct tl_emitter *emitter, GArray *actions)
{
    g_autoptr(GArray) held = g_array_copy(emitter->open_holds);

    EACH(struct open_hold, open_hold, held)
    tl_emitter_release(emitter, open_hold->point);
    tl_emitter_close_stretch(emitter, TL_TAG_BEFORE_WAIT, 0);
    write_uses(emitter, true);
    emitter->actions = actions;
    if (actions) {
        EACH(struct open_hold, open_hold, held)
        tl_emitter_take(emitter, open_hold->point);
        return;
    }
    g_array_set_size(emitter->spreads, 0);
    g_array_set_size(emitter->frictions, 0);
}
