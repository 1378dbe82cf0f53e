/* Who held a lock while the selected threads waited for it, stretch by stretch. */
#pragma once

#include <threadlane/analyzer/filter.h>

struct tl_blame_share {
    struct tl_hold hold;
    int64_t wait_ns;  /* its part of the stretch's waiting */
    double caused_ns; /* how long it has held the lock against selected waiters, this stretch too */
    bool first;       /* this is the first stretch that it has a share in */
};

/*
 * A stretch with the same waiters and holders throughout. The shares, the hand-off and the
 * unattributed rest sum to `waiters` times its length.
 */
struct tl_blame {
    const struct tl_object *lock;
    int64_t from_ns, to_ns;
    uint32_t waiters;
    const struct tl_blame_share *shares;
    uint32_t share_count;
    int64_t handoff_ns, unattributed_ns;
    const struct tl_queue *queue; /* all who wait, selected or not */
};

typedef void tl_blame_handler(const struct tl_blame *blame, void *context);

/* Each lock's stretches come in order of time. */
void tl_blame_walk(const struct tl_selection *selection, tl_blame_handler *handler, void *context);
