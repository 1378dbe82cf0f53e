/*
 * To take the GIL, CPython locks `mutex`, waits on `released` for as long as another thread has the
 * GIL, and signals `switched`. To drop it, it signals `released` under `mutex`; and if it was asked
 * to drop it, it then waits on `switched`, and at once asks for it again.
 */
#include "gil.h"

#include "stack.h"

#include "tracer/preload/base/real.h"
#include "tracer/preload/output/emit.h"
#include "tracer/preload/tracking/holds.h"
#include "tracer/preload/tracking/stacks.h"

#include <pthread.h>

/* The end of CPython's `struct _gil_runtime_state`. */
struct gil {
    pthread_cond_t released;
    pthread_mutex_t mutex;
    pthread_cond_t switched;
    pthread_mutex_t switch_mutex;
};

/* All acquisitions count as one call site. A hold gets its stack when it ends. */
#define ANY_PLACE 1
/* Unlocking a mutex can take a system call, and nothing else comes between a drop and a request. */
#define AT_ONCE_NS 20000

TL_REAL_FUNCTION(pthread_mutex_lock);
TL_REAL_FUNCTION(pthread_mutex_unlock);
TL_REAL_FUNCTION(pthread_cond_init);
TL_REAL_FUNCTION(pthread_cond_signal);
TL_REAL_FUNCTION(pthread_cond_wait);
TL_REAL_FUNCTION(pthread_cond_timedwait);

static struct gil *gil;
static pthread_mutex_t *last_mutexes[2];

static __thread struct tl_open_wait wait;
static __thread struct {
    uint64_t begin_ns, end_ns;
} hand_off;
static __thread bool is_dropping;
static __thread struct tl_release release;

static bool is_part_of_gil(const void *address)
{
    return (uintptr_t)address - (uintptr_t)gil < sizeof *gil;
}

static struct tl_request request_from(struct tl_caller caller)
{
    return (struct tl_request){caller, gil, TL_OBJECT_INTERPRETER_LOCK, TL_WAIT_LOCK, ANY_PLACE};
}

static int init_mutex(pthread_mutex_t *mutex, const pthread_mutexattr_t *attributes)
{
    if (!gil) {
        last_mutexes[0] = last_mutexes[1];
        last_mutexes[1] = mutex;
    }
    return pthread_mutex_init(mutex, attributes);
}

/* The GIL is the first thing whose parts lie like this, and are made in this order. */
static int init_condition(pthread_cond_t *condition, const pthread_condattr_t *attributes)
{
    struct gil *candidate = (struct gil *)condition;
    if (!gil && last_mutexes[0] == &candidate->mutex &&
        last_mutexes[1] == &candidate->switch_mutex) {
        gil = candidate;
        if (tl_enter(TL_CALLER)) {
            tl_object_label(gil, "GIL");
            tl_leave();
        }
    }
    return is_part_of_gil(condition) ? TL_REAL(pthread_cond_init)(condition, attributes)
                                     : pthread_cond_init(condition, attributes);
}

static void note_taken(struct tl_caller caller)
{
    tl_python_has_gil = true;
    if (!tl_enter(caller))
        return;
    const struct tl_request request = request_from(caller);
    /* The last hold never ends, and the analyzer could only guess when that began. */
    uint64_t taken_ns = tl_wait_close(&wait, TL_OUTCOME_DONE) ?: tl_now_ns();
    tl_python_stack_follow();
    /* A forked child makes the GIL anew, and takes it again. */
    if (!tl_holds_include(gil))
        tl_holds_take(&request, taken_ns, wait.origin.stack);
    wait = (struct tl_open_wait){0};
    tl_leave();
}

/* No other thread can take the GIL until this one has unlocked the mutex. */
static void begin_drop(struct tl_caller caller)
{
    if (tl_python_has_gil && tl_enter(caller)) {
        tl_python_stack_freeze();
        tl_leave();
    }
    tl_python_has_gil = false;
    if (tl_may_release_quickly(gil)) {
        tl_release_quickly();
    } else if (tl_holds_include(gil)) {
        tl_release_begin(caller, gil, TL_OBJECT_INTERPRETER_LOCK, &release);
        is_dropping = true;
    }
}

/*
 * The GIL is taken wherever a thread last blocked, which says little about what it then ran. Where
 * it is dropped on request is a fair sample of that.
 */
static void finish_drop(struct tl_caller caller)
{
    is_dropping = false;
    if (release.end_ns != 0 && tl_enter(caller)) {
        release.held.origin.stack = release.stack = tl_stack_capture();
        release.held.flags |= TL_HOLD_WHOLE_STACK;
        tl_leave();
    }
    tl_release_end(caller, &release);
}

static void begin_wait(struct tl_caller caller)
{
    if (wait.begin_ns != 0)
        return;
    const struct tl_request request = request_from(caller);
    wait = tl_lock_wait(&request);
}

static void resume_wait(struct tl_caller caller)
{
    if (tl_now_ns() - hand_off.end_ns < AT_ONCE_NS && tl_last_wait_end_ns <= hand_off.begin_ns) {
        begin_wait(caller);
        tl_wait_backdate(&wait, hand_off.begin_ns);
    }
    hand_off.begin_ns = 0;
}

static int lock_mutex(pthread_mutex_t *mutex)
{
    if (!is_part_of_gil(mutex))
        return pthread_mutex_lock(mutex);
    if (hand_off.begin_ns != 0)
        resume_wait(TL_CALLER);
    return TL_REAL(pthread_mutex_lock)(mutex);
}

static int unlock_mutex(pthread_mutex_t *mutex)
{
    if (!is_part_of_gil(mutex))
        return pthread_mutex_unlock(mutex);
    int error = TL_REAL(pthread_mutex_unlock)(mutex);
    if (is_dropping)
        finish_drop(TL_CALLER);
    return error;
}

static int signal_condition(pthread_cond_t *condition)
{
    if (!is_part_of_gil(condition))
        return pthread_cond_signal(condition);
    if (condition == &gil->released)
        begin_drop(TL_CALLER);
    else
        note_taken(TL_CALLER);
    return TL_REAL(pthread_cond_signal)(condition);
}

static int wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex,
                      const struct timespec *deadline)
{
    if (!is_part_of_gil(condition))
        return pthread_cond_timedwait(condition, mutex, deadline);
    begin_wait(TL_CALLER);
    return TL_REAL(pthread_cond_timedwait)(condition, mutex, deadline);
}

/*
 * This begins the wait for the thread's next turn, unless it dropped the GIL for a blocking call
 * while a request happened to be pending. Only what it does next tells which.
 */
static int wait_for_switch(pthread_cond_t *condition, pthread_mutex_t *mutex)
{
    if (!is_part_of_gil(condition))
        return pthread_cond_wait(condition, mutex);
    const struct tl_request request = request_from(TL_CALLER);
    struct tl_open_wait tentative = tl_lock_wait(&request);
    int error = TL_REAL(pthread_cond_wait)(condition, mutex);
    tl_wait_cancel(TL_CALLER, &tentative);
    hand_off.begin_ns = tentative.begin_ns;
    hand_off.end_ns = tl_now_ns();
    return error;
}

const struct tl_import tl_gil_imports[] = {
    {"pthread_mutex_init", init_mutex},        {"pthread_cond_init", init_condition},
    {"pthread_mutex_lock", lock_mutex},        {"pthread_mutex_unlock", unlock_mutex},
    {"pthread_cond_signal", signal_condition}, {"pthread_cond_timedwait", wait_until},
    {"pthread_cond_wait", wait_for_switch},    {0},
};
