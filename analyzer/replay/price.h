/* What a change to the terms gains, and how sure that is. */
#pragma once

#include "replay.h"

/* Caches, memory and clock speeds change with the load, and no trace shows them. */
#define TL_UNSEEN_SHARE_OF_GAIN 0.1

/* Changes the terms, as suits that case. */
typedef void tl_amender(struct tl_terms *terms, enum tl_case which, const void *context);

struct tl_amendment {
    tl_amender *amend;
    const void *context;
    double doubt; /* the share by which the gain may be off, for reasons of its own */
};

/* Shares of the baseline. */
struct tl_price {
    double gain, least, most;
};

struct tl_terms *tl_price_terms(const struct tl_replay *replay,
                                const struct tl_amendment *amendment, enum tl_case which);

/* The likely case alone, which takes a third of the time. */
double tl_price_gain(const struct tl_replay *replay, const struct tl_amendment *amendment);

struct tl_price tl_price_of(const struct tl_replay *replay, const struct tl_amendment *amendment);

/* The busiest family whose holds are so brief that caches decide their cost; or NULL. */
const struct tl_family *tl_price_brief_lock(const struct tl_replay *replay);
