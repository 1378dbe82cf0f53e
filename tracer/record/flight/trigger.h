/*
 * Decides when a stall is to be saved. That is a moment after its end, since the holder's stack is
 * written at the release; or, for one that goes on, after a few seconds.
 */
#pragma once

#include "tracer/shared/shared.h"

struct tl_trigger {
    int64_t least_ns;    /* of a stall */
    int64_t interval_ns; /* from one snapshot to the next, at least */

    struct tl_stall pending; /* the longest since the last snapshot; `end_ns` is 0 for none */
    int64_t first_ns;        /* when the earliest of those began */
    int64_t due_ns;
    bool has_ended;          /* any of those */
    int64_t saved_ns;        /* when the last snapshot was taken, or 0 */
    int64_t saved_going_ns;  /* the beginning of the latest stall that was saved before its end */
    int64_t latest_going_ns; /* likewise, among those that are pending */
    int64_t hanging_ns;      /* when a stall that was saved before its end was last seen to go on */
    int64_t backoff_ns;      /* the interval for those that join it */
    unsigned missed;         /* times that stalls left the window before a snapshot was allowed */
};

/* Takes any lock wait or request, however short. */
void tl_trigger_notice(struct tl_trigger *trigger, struct tl_stall stall, int64_t now_ns);

/*
 * Returns whether a snapshot is to be taken now, and of which stall. What is kept is about to
 * begin at `kept_from_ns`, which makes a stall from before then due at once.
 */
bool tl_trigger_fires(struct tl_trigger *trigger, int64_t kept_from_ns, int64_t now_ns,
                      struct tl_stall *stall);
