/* What a simulation notes as it runs. */
#pragma once

#include "workload.h"

/* Time that a script spent on one action. */
struct tl_interval {
    double begin_ns, end_ns;
    const struct tl_action *action;
    uint32_t script;
    uint32_t waker; /* the script that ended an AWAIT; else TL_NONE */
    float core_ns;  /* what it would have lasted with cores to spare; 0 if it needed none */
};

/* What to find out besides the length. Any member may be left out. */
struct tl_notes {
    double *waited_ns; /* by family; added to */
    double *held_ns;   /* by lock, exclusively and for each shard; added to */
    double weight;     /* scales what is added to those */
    GArray *intervals; /* struct tl_interval, appended in order of their ends */
    bool notes_peers;  /* sets each action's `peers` and TL_ACTION_SERIAL */
    /* How often a changed order of locks left no thread able to run, and one was let through. */
    uint32_t forced;
};
