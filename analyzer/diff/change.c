/*
 * The interval is Hodges and Lehmann's: of all differences between a later and an earlier run, the
 * middle ones. It assumes no distribution, and run times have no tidy one. It goes by rank alone,
 * though, so one stray run among five would hide a change of any size: see `bound_past_a_stray`.
 */
#include <threadlane/analyzer/change.h>

#include <math.h>
#include <threadlane/analyzer/model.h>

/*
 * For each end. The overall verdict rests on two intervals, and may err in 1 of 20 trials. That
 * would allow 0.0125, but runs that follow each other drift together, which doubles the errors.
 */
#define TAIL_PROBABILITY 0.005
#define TAIL_DEVIATIONS 2.5758
#define MAX_EXACT_PAIRS 400
/* With fewer runs a side, the others are too few to show that one has strayed. */
#define MIN_RUNS_FOR_A_STRAY 5
#define STRAY_SPREADS 2

const char *tl_verdict_name(enum tl_verdict verdict)
{
    static const char *const names[] = {
        [TL_VERDICT_SAME] = "same",       [TL_VERDICT_BETTER] = "better",
        [TL_VERDICT_WORSE] = "worse",     [TL_VERDICT_INCONCLUSIVE] = "inconclusive",
        [TL_VERDICT_CHANGED] = "changed", [TL_VERDICT_NEW] = "new",
        [TL_VERDICT_GONE] = "gone",
    };

    return names[verdict];
}

struct trim {
    unsigned count; /* of differences left out at each end */
    double confidence;
};

/* Few runs cannot reach the wanted confidence; they get the whole range, at the one that it has. */
static struct trim choose_trim(unsigned m, unsigned n)
{
    double pairs = (double)m * n;

    if (pairs > MAX_EXACT_PAIRS) {
        double count = pairs / 2 - 0.5 - TAIL_DEVIATIONS * sqrt(pairs * (m + n + 1) / 12);

        return (struct trim){(unsigned)fmax(count, 0), 1 - 2 * TAIL_PROBABILITY};
    }

    /* The orders of the runs by their number of inverted pairs: a Gaussian binomial. */
    double orders[MAX_EXACT_PAIRS + 1] = {1}, all_orders = 1;

    for (unsigned i = 1; i <= m; i++) {
        for (unsigned k = m * n; k >= n + i; k--)
            orders[k] -= orders[k - n - i];
        for (unsigned k = i; k <= m * n; k++)
            orders[k] += orders[k - i];
        all_orders = all_orders * (n + i) / i;
    }

    double tail = orders[0];
    unsigned count = 0;

    while (tail + orders[count + 1] <= TAIL_PROBABILITY * all_orders)
        tail += orders[++count];
    return (struct trim){count, 1 - 2 * tail / all_orders};
}

double tl_change_confidence(unsigned before_runs, unsigned after_runs)
{
    return MIN(before_runs, after_runs) > 1 ? choose_trim(before_runs, after_runs).confidence : NAN;
}

static int compare_doubles(const void *a, const void *b)
{
    return TL_COMPARE(*(const double *)a, *(const double *)b);
}

static double nth(const GArray *sorted, guint index)
{
    return g_array_index(sorted, double, index);
}

static double median_of(GArray *values)
{
    if (!values->len)
        return NAN;
    g_array_sort(values, compare_doubles);
    return (nth(values, (values->len - 1) / 2) + nth(values, values->len / 2)) / 2;
}

/*
 * How far `upper` lies above `lower` at the least, if any one run is disregarded. The other runs of
 * its side pay for that with a margin of twice their spread, which noise alone seldom affords.
 */
static double bound_past_a_stray(const GArray *lower, const GArray *upper)
{
    double highest = nth(lower, lower->len - 1), next_highest = nth(lower, lower->len - 2);
    double lowest = nth(upper, 0), next_lowest = nth(upper, 1);
    double lower_margin = STRAY_SPREADS * (next_highest - nth(lower, 0));
    double upper_margin = STRAY_SPREADS * (nth(upper, upper->len - 1) - next_lowest);

    return fmax(lowest - (next_highest + lower_margin), (next_lowest - upper_margin) - highest);
}

static void set_interval(struct tl_change *change, const GArray *before, const GArray *after)
{
    size_t pairs = (size_t)before->len * after->len;
    g_autofree double *differences = g_new(double, pairs);
    unsigned trim = choose_trim(before->len, after->len).count;

    for (size_t i = 0; i < pairs; i++)
        differences[i] = nth(after, i / before->len) - nth(before, i % before->len);
    qsort(differences, pairs, sizeof *differences, compare_doubles);

    double low = differences[trim], high = differences[pairs - 1 - trim];

    if (MIN(before->len, after->len) >= MIN_RUNS_FOR_A_STRAY) {
        low = fmax(low, bound_past_a_stray(before, after));
        high = fmin(high, -bound_past_a_stray(after, before));
    }
    /* The change that is reported is that of the medians, so the interval must hold it. */
    change->low = fmin(low, tl_change_amount(change));
    change->high = fmax(high, tl_change_amount(change));
}

/*
 * A machine's speed drifts by some percent from one batch of runs to the next, which no interval
 * sees. To exclude zero is therefore too little: the whole interval must pass the threshold.
 */
static bool interval_passes(const struct tl_change *change, double threshold)
{
    double least = fmax(change->low, -change->high);

    return least > 0 && least >= threshold;
}

static void judge(struct tl_change *change, enum tl_direction good, double floor)
{
    double amount = tl_change_amount(change);
    double threshold = fmax(floor, TL_CHANGE_OWN_SHARE * fabs(change->median[TL_BEFORE]));
    bool is_slight = amount == 0 || fabs(amount) < threshold;

    change->counts =
        !isnan(amount) && !is_slight && (isnan(change->low) || interval_passes(change, threshold));
    change->verdict = is_slight                 ? TL_VERDICT_SAME
                      : !change->counts         ? TL_VERDICT_INCONCLUSIVE
                      : good == TL_GOOD_NEITHER ? TL_VERDICT_CHANGED
                      : amount * good > 0       ? TL_VERDICT_BETTER
                                                : TL_VERDICT_WORSE;
}

struct tl_change tl_change_of(GArray *const values[TL_SIDES], enum tl_direction good, double floor)
{
    struct tl_change change = {
        .median = {median_of(values[TL_BEFORE]), median_of(values[TL_AFTER])},
        .low = NAN,
        .high = NAN,
    };

    if (values[TL_BEFORE]->len > 1 && values[TL_AFTER]->len > 1)
        set_interval(&change, values[TL_BEFORE], values[TL_AFTER]);
    judge(&change, good, floor);
    return change;
}

void tl_change_bound(struct tl_change *change, double low, double high, enum tl_direction good,
                     double floor)
{
    change->low = low;
    change->high = high;
    judge(change, good, floor);
}
