#include "pen.h"

/* A stretch with this many samples has its own evidence, and needs none from its likes. */
#define SELF_EVIDENT_SAMPLES 8

struct friction {
    uint32_t family;
    double toll_ns, spin_ns, wait_ns;
    double owed_toll_ns; /* to be taken out of the computation that follows */
};

/* Brief holds that accrue as the thread computes. */
struct spread {
    double from_core_ns, to_core_ns, paid;
    const struct tl_cue *cue;
    bool is_gated;
};

/* Those that have accrued, and are not yet written. */
struct debt {
    struct tl_action use;
    double count;
    bool is_gated;
};

struct grip {
    const struct tl_cue *cue;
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

struct tl_pen tl_pen_create(struct tl_play *play, struct tl_tags *tags)
{
    return (struct tl_pen){play,
                           tags,
                           .frictions = g_array_new(false, false, sizeof(struct friction)),
                           .spreads = g_array_new(false, false, sizeof(struct spread)),
                           .debts = g_array_new(false, false, sizeof(struct debt)),
                           .grips = g_array_new(false, false, sizeof(struct grip)),
                           .untagged = g_array_new(false, false, sizeof(struct untagged)),
                           .samples = g_array_new(false, false, sizeof(struct tl_sample))};
}

void tl_pen_clear(struct tl_pen *pen)
{
    GArray *arrays[] = {pen->frictions, pen->spreads,  pen->debts,
                        pen->grips,     pen->untagged, pen->samples};

    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
}

static struct tl_action *action_at(const struct tl_pen *pen, guint index)
{
    return &g_array_index(pen->actions, struct tl_action, index);
}

static void append(struct tl_pen *pen, struct tl_action action)
{
    if (action.kind != TL_ACTION_TAKE && action.kind != TL_ACTION_USE &&
        action.kind != TL_ACTION_AWAIT) {
        EACH(struct grip, grip, pen->grips)
        action_at(pen, grip->take)->ns += action.ns;
    }
    g_array_append_val(pen->actions, action);
}

static void append_time(struct tl_pen *pen, enum tl_action_kind kind, uint32_t family,
                        uint8_t flags, double ns)
{
    if (ns > 0)
        append(pen, (struct tl_action){(float)ns, .family = family, .kind = kind, .flags = flags});
}

static struct friction *friction_of(struct tl_pen *pen, uint32_t family)
{
    EACH(struct friction, friction, pen->frictions)
    {
        if (friction->family == family)
            return friction;
    }
    g_array_append_val(pen->frictions, ((struct friction){.family = family}));
    return &g_array_index(pen->frictions, struct friction, pen->frictions->len - 1);
}

static void write_frictions(struct tl_pen *pen)
{
    for (guint i = pen->frictions->len; i-- > 0;) {
        struct friction *friction = &g_array_index(pen->frictions, struct friction, i);
        double paid_ns = MIN(friction->owed_toll_ns, pen->compute_ns);

        pen->compute_ns -= paid_ns;
        append_time(pen, TL_ACTION_TOLL, friction->family, 0, friction->toll_ns + paid_ns);
        append_time(pen, TL_ACTION_FRICTION, friction->family, TL_ACTION_SPINS, friction->spin_ns);
        append_time(pen, TL_ACTION_FRICTION, friction->family, 0, friction->wait_ns);
        *friction =
            (struct friction){friction->family, .owed_toll_ns = friction->owed_toll_ns - paid_ns};
        if (friction->owed_toll_ns <= 0)
            g_array_remove_index_fast(pen->frictions, i);
    }
}

static void add_debt(struct tl_pen *pen, const struct spread *spread, double share)
{
    const struct tl_cue *cue = spread->cue;
    struct debt added = {{(float)(share * cue->ns), cue->subject, cue->family,
                          .kind = TL_ACTION_USE, .flags = cue->shared ? TL_ACTION_SHARED : 0},
                         share * cue->count,
                         spread->is_gated};

    EACH(struct debt, debt, pen->debts)
    {
        if (debt->use.subject == cue->subject && debt->use.flags == added.use.flags) {
            debt->use.ns += added.use.ns;
            debt->count += added.count;
            return;
        }
    }
    g_array_append_val(pen->debts, added);
}

static void accrue(struct tl_pen *pen)
{
    for (guint i = pen->spreads->len; i-- > 0;) {
        struct spread *spread = &g_array_index(pen->spreads, struct spread, i);
        double length_ns = spread->to_core_ns - spread->from_core_ns;
        double due =
            length_ns > 0 ? CLAMP((pen->core_ns - spread->from_core_ns) / length_ns, 0, 1) : 1;

        add_debt(pen, spread, due - spread->paid);
        spread->paid = due;
        if (due == 1)
            g_array_remove_index_fast(pen->spreads, i);
    }
}

/* Under a long hold nothing is written, since it could make up an order of locks that never was. */
static void write_uses(struct tl_pen *pen, bool all)
{
    double grain_ns = pen->play->grain_ns;

    if (pen->grips->len || (!all && (double)(pen->now_ns - pen->settled_ns) < grain_ns))
        return;
    pen->settled_ns = pen->now_ns;
    accrue(pen);
    for (guint i = pen->debts->len; i-- > 0;) {
        const struct debt *debt = &g_array_index(pen->debts, struct debt, i);

        /* Where long holds can be met, it matters how often the thread comes, however briefly. */
        if (!all && debt->use.ns < grain_ns && !(debt->is_gated && debt->count >= 1))
            continue;
        if (debt->is_gated || !(debt->use.flags & TL_ACTION_SHARED))
            append(pen, debt->use);
        g_array_remove_index_fast(pen->debts, i);
    }
}

static void flush(struct tl_pen *pen)
{
    if (pen->latency_ns > 0)
        append(pen, (struct tl_action){(float)pen->latency_ns, TL_STATE_READY, TL_NONE,
                                       .kind = TL_ACTION_DELAY});
    write_frictions(pen);
    append_time(pen, TL_ACTION_OVERHEAD, TL_NONE, 0, pen->overhead_ns);
    if (pen->compute_ns > 0)
        g_array_append_val(pen->untagged, ((struct untagged){pen->actions->len, pen->now_ns}));
    append_time(pen, TL_ACTION_COMPUTE, TL_NONE, 0, pen->compute_ns);
    pen->compute_ns = pen->overhead_ns = pen->latency_ns = 0;
    write_uses(pen, false);
}

void tl_pen_compute(struct tl_pen *pen, double compute_ns)
{
    pen->compute_ns += compute_ns;
    if (pen->compute_ns >= pen->play->grain_ns)
        flush(pen);
}

void tl_pen_note_sample(struct tl_pen *pen, const struct tl_sample *sample)
{
    g_array_append_vals(pen->samples, sample, 1);
}

void tl_pen_write(struct tl_pen *pen, struct tl_action action)
{
    if (action.kind == TL_ACTION_OVERHEAD && !action.flags) {
        pen->overhead_ns += action.ns;
    } else if (action.kind == TL_ACTION_DELAY && action.subject == TL_STATE_READY) {
        pen->latency_ns += action.ns;
    } else if (action.kind == TL_ACTION_TOLL) {
        friction_of(pen, action.family)->toll_ns += action.ns;
    } else if (action.kind == TL_ACTION_FRICTION) {
        struct friction *friction = friction_of(pen, action.family);

        *(action.flags & TL_ACTION_SPINS ? &friction->spin_ns : &friction->wait_ns) += action.ns;
    } else {
        flush(pen);
        append(pen, action);
    }
}

void tl_pen_spread(struct tl_pen *pen, const struct tl_cue *cue, double until_core_ns,
                   bool is_gated)
{
    g_array_append_val(pen->spreads, ((struct spread){pen->core_ns, until_core_ns, .cue = cue,
                                                      .is_gated = is_gated}));
}

void tl_pen_owe_toll(struct tl_pen *pen, const struct tl_cue *cue)
{
    friction_of(pen, cue->family)->owed_toll_ns += cue->ns;
}

void tl_pen_close_stretch(struct tl_pen *pen, enum tl_tag_place place, uint32_t stack)
{
    const struct tl_sample *samples = (const void *)pen->samples->data;
    bool is_evident = pen->samples->len >= SELF_EVIDENT_SAMPLES;
    guint nearest = 0;

    flush(pen);
    for (guint i = 0; i < pen->samples->len; i++) {
        uint32_t own = samples[i].stack->index;
        struct tl_vote vote = {tl_tags_find(pen->tags, pen->role,
                                            is_evident ? TL_TAG_SAMPLED : place,
                                            is_evident ? own : stack),
                               own};

        g_array_append_val(pen->tags->votes, vote);
    }

    const struct tl_vote *votes = is_evident
                                      ? &g_array_index(pen->tags->votes, struct tl_vote,
                                                       pen->tags->votes->len - pen->samples->len)
                                      : NULL;
    uint32_t common = is_evident || !pen->untagged->len
                          ? TL_NONE
                          : tl_tags_find(pen->tags, pen->role, place, stack);

    EACH(struct untagged, untagged, pen->untagged)
    {
        while (is_evident && nearest + 1 < pen->samples->len &&
               samples[nearest + 1].time_ns - untagged->at_ns <
                   untagged->at_ns - samples[nearest].time_ns)
            nearest++;
        action_at(pen, untagged->action)->subject = is_evident ? votes[nearest].subject : common;
    }
    g_array_set_size(pen->untagged, 0);
    g_array_set_size(pen->samples, 0);
}

static struct tl_action lock_action(enum tl_action_kind kind, const struct tl_cue *cue)
{
    return (struct tl_action){0, cue->subject, cue->family, .kind = kind,
                              .flags = cue->shared ? TL_ACTION_SHARED : 0};
}

void tl_pen_take(struct tl_pen *pen, const struct tl_cue *cue)
{
    tl_pen_close_stretch(pen, TL_TAG_BEFORE_WAIT, cue->stack);
    append(pen, lock_action(TL_ACTION_TAKE, cue));
    g_array_append_val(pen->grips, ((struct grip){cue, pen->actions->len - 1}));
}

static struct grip *find_grip(const struct tl_pen *pen, uint32_t lock)
{
    EACH(struct grip, grip, pen->grips)
    {
        if (grip->cue->subject == lock)
            return grip;
    }
    return NULL;
}

bool tl_pen_holds(const struct tl_pen *pen, uint32_t lock)
{
    return find_grip(pen, lock);
}

void tl_pen_release(struct tl_pen *pen, const struct tl_cue *cue)
{
    const struct grip *grip = find_grip(pen, cue->subject);

    if (!grip)
        return;
    tl_pen_close_stretch(pen, TL_TAG_IN_HOLD, cue->stack);
    g_array_remove_index(pen->grips, grip - (struct grip *)(void *)pen->grips->data);
    append(pen, lock_action(TL_ACTION_RELEASE, cue));
}

void tl_pen_turn_to(struct tl_pen *pen, GArray *actions)
{
    g_autoptr(GArray) held = g_array_copy(pen->grips);

    EACH(struct grip, grip, held)
    tl_pen_release(pen, grip->cue);
    tl_pen_close_stretch(pen, TL_TAG_BEFORE_WAIT, 0);
    write_uses(pen, true);
    pen->actions = actions;
    if (actions) {
        EACH(struct grip, grip, held)
        tl_pen_take(pen, grip->cue);
        return;
    }
    g_array_set_size(pen->spreads, 0);
    g_array_set_size(pen->frictions, 0);
}
