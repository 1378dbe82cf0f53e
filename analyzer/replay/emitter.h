/*
 * Writes one thread's actions. It sums what need not stand alone, so that a script has about one
 * action for each grain of computation, however many brief holds and waits that contained.
 */
#pragma once

#include "excerpt.h"
#include "tags.h"

struct tl_emitter {
    struct tl_workload *workload;
    struct tl_tags *tags;
    uint32_t role;
    GArray *actions; /* where it writes */
    int64_t now_ns;
    double core_ns; /* the thread's time on a core so far, over which brief holds are spread */
    /* The rest is private. */
    double compute_ns, overhead_ns, latency_ns;
    int64_t settled_ns;
    GArray *frictions, *spreads, *debts, *open_holds, *untagged, *samples;
};

struct tl_emitter tl_emitter_create(struct tl_workload *workload, struct tl_tags *tags);
void tl_emitter_clear(struct tl_emitter *emitter);

void tl_emitter_compute(struct tl_emitter *emitter, double compute_ns);
void tl_emitter_note_sample(struct tl_emitter *emitter, const struct tl_sample *sample);

/* A LOCK_COST, a FRICTION, plain OVERHEAD or being ready is summed; anything else follows all that
 * came before. */
void tl_emitter_write(struct tl_emitter *emitter, struct tl_action action);

/* `until_core_ns` is what the emitter's `core_ns` will be at the point's end. */
void tl_emitter_spread(struct tl_emitter *emitter, const struct tl_sync_point *point,
                       double until_core_ns, bool is_gated);
void tl_emitter_owe_lock_cost(struct tl_emitter *emitter, const struct tl_sync_point *point);
void tl_emitter_take(struct tl_emitter *emitter, const struct tl_sync_point *point);
void tl_emitter_release(struct tl_emitter *emitter, const struct tl_sync_point *point);
bool tl_emitter_holds(const struct tl_emitter *emitter, uint32_t lock);

/* Ends a stretch of computation that led up to a call with that stack, and tags its actions. */
void tl_emitter_close_stretch(struct tl_emitter *emitter, enum tl_tag_place place, uint32_t stack);

/* Finishes its script, and goes on in another with the same locks held; or with NULL, stops. */
void tl_emitter_turn_to(struct tl_emitter *emitter, GArray *actions);
