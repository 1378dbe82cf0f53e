/*
 * The recorded counters within a selection, with those of one name added up.
 *
 * A level holds from one reading to the next, and ends with its process. A cumulative counter grows
 * evenly between readings, from 0 at the start of its thread or process.
 */
#pragma once

#include <threadlane/analyzer/results.h>
#include <threadlane/analyzer/series.h>
#include <threadlane/analyzer/units.h>

/* Each is TL_UNMEASURED, or NAN, for the other kind of counter and where nothing was read. */
struct tl_counter_figures {
    int64_t total; /* of a cumulative counter */
    double per_second;
    double mean; /* of a level, over the time for which it is known */
    int64_t peak;
};

struct tl_counter_part {
    const struct tl_thread *thread; /* for a process, its main thread; NULL for the rest */
    struct tl_counter_figures figures;
};

struct tl_counter_sum {
    const char *name;
    unsigned flags; /* enum tl_counter_flag */
    bool asked_for; /* every recording has the others */
    struct tl_counter_figures figures;
    GArray *readings; /* struct tl_reading, within the range; a count begins at 0 */
    GArray *parts;    /* struct tl_counter_part, above 0, largest first; none for the machine */
};

/* An array of struct tl_counter_sum: the processes', then the threads', then the machine's. */
const GArray *tl_counters_of(struct tl_results *results);

/* The level over the selected range, or a count's growth per second. Free it with g_free. */
struct tl_series *tl_counter_series(const struct tl_counter_sum *sum,
                                    const struct tl_selection *selection);

/* An amount in the counter's unit, and an amount per second. */
struct tl_figure tl_counter_amount(const struct tl_counter_sum *sum, double amount);
struct tl_figure tl_counter_rate(const struct tl_counter_sum *sum, double per_second);
