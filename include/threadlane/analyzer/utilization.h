/* How many of the cores that the program was allowed it used, and when. */
#pragma once

#include <threadlane/analyzer/results.h>
#include <threadlane/analyzer/series.h>

struct tl_utilization {
    bool measured;   /* without scheduler data, nothing below `capacity` is set */
    uint32_t cpus;   /* in the affinity mask */
    double capacity; /* `cpus`, capped by the quota */

    /* Core time. With `idle_ns` and `others_ns`, it sums to `cpus` times the collected time. */
    int64_t program_ns;
    int64_t others_ns; /* of anything but the selected threads; TL_UNMEASURED where unknown */
    int64_t idle_ns;   /* includes the others' where that is unknown */
    int64_t spare_ns;  /* the idle time that the quota would have let the program use */
    int64_t queued_ns; /* thread time spent runnable without a core */

    GArray *level_ns; /* int64_t: the time during which exactly INDEX threads ran */

    struct tl_series *program; /* cores in use */
    struct tl_series *others;  /* NULL where unknown */
    struct tl_series *queued;  /* threads that were runnable without a core */
};

const struct tl_utilization *tl_utilization_of(struct tl_results *results);
