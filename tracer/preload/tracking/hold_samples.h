/*
 * Times some holds of each call site, whether or not anybody waits. Each sample stands for all of
 * the site's holds since the last one, so that their total can be estimated.
 */
#pragma once

#include "tracer/preload/base/thread.h"

static inline bool tl_hold_sample_is_due(const struct tl_shared_tally *tally)
{
    return tally->untimed <= 0;
}

/* For a site that is met for the first time, as the thread's `rank`th. */
void tl_hold_sample_plan_first(struct tl_shared_tally *tally, uint32_t rank);

/* Under the guard, and last of all, since the hold's time starts here. */
void tl_hold_sample_begin(struct tl_shared_tally *tally, struct tl_holding *holding);

/* Under the guard. Fills in what is known before the real release, and plans the next sample. */
void tl_hold_sample_end(const struct tl_holding *holding, const struct tl_held_lock *held,
                        struct tl_hold_sample_record *sample);
