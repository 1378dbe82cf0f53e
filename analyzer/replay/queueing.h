/*
 * The replay works out for itself how long threads queue behind each other. It cannot foresee the
 * rest: waking a core, switching, a slow load balancer, other programs. That is measured here, as
 * the queueing during which the program did not fill its cores, and is kept.
 */
#pragma once

#include "excerpt.h"

struct tl_queueing {
    GArray *stretches;  /* private */
    double *crowded_ns; /* by thread: its time on a core while others queued for one */
    double taken_share; /* of the unexplained time, that in which the core was not idle */
    float *on_core;     /* by thread: the share of its `active` time that it had a core for */
};

struct tl_queueing tl_queueing_measure(const struct tl_excerpt *excerpt);
void tl_queueing_clear(struct tl_queueing *queueing);

/* Of a thread's time in the queue, what the program's own threads do not explain. */
double tl_queueing_unexplained_ns(const struct tl_queueing *queueing, int64_t from_ns,
                                  int64_t to_ns);
