/* The threads of a range, by role, and what ties each of them to the others. */
#pragma once

#include <threadlane/analyzer/results.h>

#include "analyzer/common/activity.h"
#include "workload.h"

struct tl_role {
    const char *name;
    GPtrArray *members; /* struct tl_thread, in order of their starts */
    uint32_t width;     /* the most that were alive at once */
    double work_ns, lock_wait_ns;
    uint64_t acquisitions, lock_waits;
    bool meets_at_barriers;
    bool ends_together;
    /* They end together, though they took unequal numbers of turns: they take jobs as they come. */
    bool shares_work;
};

struct tl_participant {
    uint32_t role;
    int64_t work_ns;
    uint64_t acquisitions, signal_waits;
    /* Around the middle of its work, it neither wakes another thread nor is woken by one. */
    int64_t pivot_ns, quiet_from_ns, quiet_to_ns;
    const struct tl_thread *woken_by; /* at `quiet_to_ns`; or NULL */
};

struct tl_population {
    const struct tl_model *model;
    int64_t from_ns, to_ns;
    GPtrArray *threads;                  /* struct tl_thread: all that are alive in the range */
    struct tl_participant *participants; /* by thread */
    GArray *roles;                       /* struct tl_role */
    const struct tl_waker_clues *clues;
    /* By family: a lock that is held while awaiting work. Its waiters are idle, not held up. */
    bool *guards_idlers;
    bool *is_contended; /* by family */
};

struct tl_population *tl_population_create(struct tl_results *results);
void tl_population_destroy(struct tl_population *population);

static inline struct tl_role *tl_population_role(const struct tl_population *population,
                                                 uint32_t role)
{
    return &g_array_index(population->roles, struct tl_role, role);
}

struct tl_lock;

/* Whether a typical holder awaits the end of a thread, a child process or a task: it is not idle.
 */
bool tl_holders_await_results(const struct tl_lock *lock);

/* Whether the replay simulates this wait's lock, rather than keeping the wait's cause. */
bool tl_population_simulates(const struct tl_population *population, const struct tl_wait *wait);

/*
 * A thread's wait, with the cause that the replay keeps: no `waker` for a simulated lock, and an
 * inferred one where the kernel did not tell.
 */
struct tl_wait tl_population_wait(const struct tl_population *population,
                                  const struct tl_thread *thread, uint32_t index);
