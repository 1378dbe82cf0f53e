/*
 * Every hold of a range, as the replay needs it. Long holds stand alone. Brief ones are summed over
 * stretches: from their samples, or where there are none, from the contended holds and the counts.
 */
#pragma once

#include "excerpt.h"

/* The holds of one family from one place. */
struct tl_lock_usage {
    uint32_t family, role, stack;
    double held_ns, count;
    double blocked_ns; /* of `held_ns`, off a core */
};

struct tl_holdings {
    struct tl_rows *holds; /* private */
    GHashTable *usages;    /* a set of struct tl_lock_usage */
    GArray *votes;         /* struct tl_vote: the samples taken under each family */
    uint32_t *lock_of;     /* by object: its number in the scripts; TL_NONE if held too little */
    bool *is_gated;        /* by object: its long holds are worth simulating one by one */
    GPtrArray *locks;      /* struct tl_object, by that number */
    bool guessed;          /* a lock that several threads took had no samples */
};

struct tl_holdings *tl_holdings_gather(const struct tl_population *population);
void tl_holdings_destroy(struct tl_holdings *holdings);

void tl_holdings_add_points(const struct tl_holdings *holdings, struct tl_excerpt *excerpt);
