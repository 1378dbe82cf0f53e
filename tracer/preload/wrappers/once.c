/*
 * pthread_once() and call_once(), as a lock that the initialising thread holds. The routine may
 * throw or be cancelled, so the hold is noted in the wrapper's frame and not on the thread's list.
 */
#include "wrapper.h"

#include "tracer/preload/base/pause.h"
#include "tracer/preload/output/emit.h"

#include <pthread.h>
#include <threads.h>

/* The bit of glibc's control word that says the routine has run. */
#define ONCE_IS_DONE 2

struct attempt {
    void (*routine)(void);
    struct tl_watched_object *once;
    struct tl_open_wait wait;
    bool has_run_routine;
};

static __thread struct attempt *current_attempt;

/* Which thread gets to run the routine is not known until glibc calls this. */
static void run_routine(void)
{
    struct attempt *attempt = current_attempt;
    attempt->has_run_routine = true;
    tl_wait_cancel(TL_CALLER, &attempt->wait);
    attempt->routine();
    if (!tl_enter(TL_CALLER))
        return;
    uint64_t begin_ns = attempt->wait.begin_ns, end_ns = tl_now_ns();
    struct tl_origin origin = attempt->wait.origin;
    if (tl_has_waiters(tl_object_read_waiters(attempt->once)) &&
        !(tl_self.is_process_paused && tl_is_paused_since(begin_ns)))
        TL_DEFER(hold, .tid = tl_self.tid, .begin_ns = begin_ns, .end_ns = end_ns,
                 .held_ns = end_ns - begin_ns, .count = 1, .object = origin.object,
                 .taken_at = origin.stack, .released_at = origin.stack,
                 .flags = TL_HOLD_WHOLE_STACK);
    tl_leave();
}

/* Returns false if the real call is to be made as it is. */
static bool begin(struct tl_caller caller, const int *control, struct attempt *attempt)
{
    if ((__atomic_load_n(control, __ATOMIC_RELAXED) & ONCE_IS_DONE) || !tl_enter(caller))
        return false;
    struct tl_call_site *site = tl_site_of_lock(control, TL_OBJECT_ONCE, TL_WAIT_LOCK);
    if (site) {
        site->tally->count++;
        attempt->once = site->object;
        attempt->wait = tl_wait_open(TL_WAIT_LOCK, site->object, 0);
    }
    tl_leave();
    return attempt->wait.begin_ns != 0;
}

static void end(struct tl_caller caller, const struct attempt *attempt)
{
    if (!attempt->has_run_routine)
        tl_wait_end(caller, &attempt->wait, TL_OUTCOME_DONE);
}

TL_WRAPPER(int, pthread_once, (pthread_once_t * control, void (*routine)(void)))
{
    struct attempt attempt = {.routine = routine};
    if (!begin(TL_CALLER, control, &attempt))
        return TL_REAL(pthread_once)(control, routine);
    current_attempt = &attempt;
    int error = TL_REAL(pthread_once)(control, run_routine);
    end(TL_CALLER, &attempt);
    return error;
}

TL_WRAPPER(void, call_once, (once_flag * flag, void (*routine)(void)))
{
    struct attempt attempt = {.routine = routine};
    if (!begin(TL_CALLER, &flag->__data, &attempt)) {
        TL_REAL(call_once)(flag, routine);
        return;
    }
    current_attempt = &attempt;
    TL_REAL(call_once)(flag, run_routine);
    end(TL_CALLER, &attempt);
}
