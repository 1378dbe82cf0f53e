/* How one figure differs between two sets of runs, and whether that counts. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A change counts from this share of its earlier value; a time also from that of the run. */
#define TL_CHANGE_OWN_SHARE 0.05
#define TL_CHANGE_RUN_SHARE 0.01

enum tl_side {
    TL_BEFORE,
    TL_AFTER,
    TL_SIDES
};

enum tl_verdict {
    TL_VERDICT_SAME,
    TL_VERDICT_BETTER,
    TL_VERDICT_WORSE,
    TL_VERDICT_CHANGED,      /* where no direction is the good one */
    TL_VERDICT_INCONCLUSIVE, /* large enough but within the noise, or not measured */
    TL_VERDICT_NEW,
    TL_VERDICT_GONE,
};

const char *tl_verdict_name(enum tl_verdict verdict);

struct tl_change {
    double median[TL_SIDES]; /* NAN where it was not measured */
    double low, high;        /* the interval of the change; NAN where there is none */
    bool counts;             /* it passes the floors, and so does all of its interval */
    enum tl_verdict verdict;
};

/* The sign of a change for the better. */
enum tl_direction {
    TL_GOOD_FALL = -1,
    TL_GOOD_NEITHER = 0,
    TL_GOOD_RISE = 1
};

/* `values` are arrays of double, and get sorted. A change below `floor` does not count. */
struct tl_change tl_change_of(GArray *const values[TL_SIDES], enum tl_direction good, double floor);

/* Judges a change anew, by an interval that does not come from repeats. */
void tl_change_bound(struct tl_change *change, double low, double high, enum tl_direction good,
                     double floor);

/* How often an interval from so many runs holds the true change; NAN where there is none. */
double tl_change_confidence(unsigned before_runs, unsigned after_runs);

static inline double tl_change_amount(const struct tl_change *change)
{
    return change->median[TL_AFTER] - change->median[TL_BEFORE];
}

/* Whether it rose by more than `share` of its earlier value, be that noise or not. */
static inline bool tl_change_rose_by(const struct tl_change *change, double share)
{
    return tl_change_amount(change) > share * change->median[TL_BEFORE];
}
