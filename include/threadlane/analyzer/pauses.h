/* Questions about a list of pauses: a GArray of struct tl_pause, or NULL where there is none. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Those of a list are in order, and neither empty nor touching. */
struct tl_pause {
    int64_t begin_ns, end_ns;
};

/* The first pause that ends after `time_ns`. If none does, both of its ends are INT64_MAX. */
struct tl_pause tl_pauses_next(const GArray *pauses, int64_t time_ns);
/* The end of the last pause that is over by `time_ns`, or INT64_MIN. */
int64_t tl_pauses_last_end_ns(const GArray *pauses, int64_t time_ns);

static inline bool tl_pauses_contain(const GArray *pauses, int64_t time_ns)
{
    return pauses && tl_pauses_next(pauses, time_ns).begin_ns <= time_ns;
}

/* How much of a range is not paused. */
int64_t tl_pauses_collected_ns(const GArray *pauses, int64_t from_ns, int64_t to_ns);

/* Adds one that begins no earlier than the last, to a list that may be NULL. */
void tl_pauses_append(GArray **pauses, struct tl_pause pause);

/* When none of these threads was collected, while one of them was paused or `others` applied. */
GArray *tl_pauses_shared_by(const GPtrArray *threads, const GArray *others);
