/*
 * What code a piece of computation ran, as far as samples tell. A tag is a role and a place, and
 * the samples that were taken under it vote on its functions.
 */
#pragma once

#include "analyzer/profile/counts.h"

/* How a tag's stack places the computation. */
enum tl_tag_place {
    TL_TAG_SAMPLED,     /* a long stretch, near a sample of that stack */
    TL_TAG_BEFORE_WAIT, /* short stretches that lead up to that call */
    TL_TAG_BEFORE_POST, /* likewise, where the call wakes another thread */
    TL_TAG_IN_HOLD,     /* those under a lock that was taken there */
    TL_TAG_PLACE_COUNT
};

/* A sample, and the tag or the lock's family that it was taken under. */
struct tl_vote {
    uint32_t subject, stack;
};

struct tl_poll {
    double matching, all;
};

/* By subject: its votes, and those for the stacks that are flagged. */
struct tl_poll *tl_votes_count(const GArray *votes, const bool *stacks, uint32_t subjects);

struct tl_tags {
    GHashTable *numbers;
    GArray *roles; /* uint32_t, by tag */
    GArray *votes; /* struct tl_vote */
};

struct tl_tags tl_tags_create(void);
void tl_tags_clear(struct tl_tags *tags);
uint32_t tl_tags_find(struct tl_tags *tags, uint32_t role, enum tl_tag_place place, uint32_t stack);

/* As tl_samples_find, but samples of other events than time do not count. */
uint32_t tl_time_samples_find(const struct tl_model *model, const struct tl_thread *thread,
                              int64_t from_ns);
