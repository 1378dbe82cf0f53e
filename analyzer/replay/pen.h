/*
 * Writes one thread's actions. It sums what need not stand alone, so that a script has about one
 * action for each grain of computation, however many brief holds and waits that contained.
 */
#pragma once

#include "scene.h"
#include "tags.h"

struct tl_pen {
    struct tl_play *play;
    struct tl_tags *tags;
    uint32_t role;
    GArray *actions; /* where it writes */
    int64_t now_ns;
    double core_ns; /* the thread's time on a core so far, over which brief holds are spread */
    /* The rest is private. */
    double compute_ns, overhead_ns, latency_ns;
    int64_t settled_ns;
    GArray *frictions, *spreads, *debts, *grips, *untagged, *samples;
};

struct tl_pen tl_pen_create(struct tl_play *play, struct tl_tags *tags);
void tl_pen_clear(struct tl_pen *pen);

void tl_pen_compute(struct tl_pen *pen, double compute_ns);
void tl_pen_note_sample(struct tl_pen *pen, const struct tl_sample *sample);

/* A TOLL, a FRICTION, plain OVERHEAD or being ready is summed; anything else follows all that came
 * before. */
void tl_pen_write(struct tl_pen *pen, struct tl_action action);

/* `until_core_ns` is what the pen's `core_ns` will be at the cue's end. */
void tl_pen_spread(struct tl_pen *pen, const struct tl_cue *cue, double until_core_ns,
                   bool is_gated);
void tl_pen_owe_toll(struct tl_pen *pen, const struct tl_cue *cue);
void tl_pen_take(struct tl_pen *pen, const struct tl_cue *cue);
void tl_pen_release(struct tl_pen *pen, const struct tl_cue *cue);
bool tl_pen_holds(const struct tl_pen *pen, uint32_t lock);

/* Ends a stretch of computation that led up to a call with that stack, and tags its actions. */
void tl_pen_close_stretch(struct tl_pen *pen, enum tl_tag_place place, uint32_t stack);

/* Finishes its script, and goes on in another with the same locks held; or with NULL, stops. */
void tl_pen_turn_to(struct tl_pen *pen, GArray *actions);
