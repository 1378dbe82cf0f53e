/*
 * A stretch of the recording that is being turned into scripts. First every instant at which a
 * thread synchronizes with another is listed; then the writer fills in the time between those.
 */
#pragma once

#include "population.h"

/* Of points at one instant, an earlier kind comes first. */
enum tl_sync_kind {
    TL_SYNC_RELEASE,
    TL_SYNC_POST,
    TL_SYNC_AWAIT,
    TL_SYNC_LOOP,     /* a follower starts to repeat, until the event `subject` */
    TL_SYNC_LOOP_END, /* likewise */
    TL_SYNC_TAKE,
    TL_SYNC_SPREAD,    /* `count` brief holds, `ns` in all, from here to `until_ns` */
    TL_SYNC_LOCK_COST, /* `ns` of the coming computation is spent on releasing a contended lock */
    TL_SYNC_KIND_COUNT
};

struct tl_sync_point {
    int64_t at_ns, until_ns;
    uint32_t thread;
    uint32_t subject; /* an event or a lock */
    uint32_t family;  /* or TL_NONE */
    uint32_t stack;   /* of a hold, or of the call that posts; or TL_NONE */
    float ns, count;
    uint8_t kind; /* enum tl_sync_kind */
    bool shared;
};

struct tl_excerpt {
    const struct tl_population *population;
    int64_t from_ns, to_ns;
    GPtrArray *threads; /* struct tl_thread: those alive in it */
    struct tl_workload *workload;
    GArray *points;     /* struct tl_sync_point */
    bool is_timed;      /* so threads that await input might get it sooner if they were faster */
    bool is_disturbed;  /* other programs took a notable share of the cores */
    double other_cores; /* that they kept busy */
};

static inline bool tl_excerpt_contains(const struct tl_excerpt *excerpt, int64_t at_ns)
{
    return at_ns >= excerpt->from_ns && at_ns <= excerpt->to_ns;
}

static inline bool tl_excerpt_has(const struct tl_excerpt *excerpt, const struct tl_thread *thread)
{
    return thread->start_ns < excerpt->to_ns && thread->end_ns > excerpt->from_ns;
}

static inline void tl_excerpt_add_point(struct tl_excerpt *excerpt, struct tl_sync_point point)
{
    g_array_append_val(excerpt->points, point);
}
