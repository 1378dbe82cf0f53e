/* Starting, joining and naming threads, in their POSIX and C11 forms. */
#include "wrapper.h"

#include "tracer/preload/base/arena.h"
#include "tracer/preload/life/early_pages.h"
#include "tracer/preload/life/thread_life.h"
#include "tracer/preload/output/emit.h"
#include "tracer/preload/output/lttng.h"
#include "tracer/preload/tracking/stacks.h"

#include <threads.h>

/* Carries a new thread's routine to it. */
struct start {
    void *routine, *argument;
    struct tl_thread_origin origin;
};

/* Returns NULL if the thread is to be started as it is. */
static struct start *prepare_start(struct tl_caller caller, void *routine, void *argument)
{
    if (!tl_enter(caller))
        return NULL;
    tl_lttng_load_for_thread();
    struct start *start = tl_arena_borrow(sizeof *start);
    if (start) {
        tl_early_pages_expect_thread();
        start->routine = routine;
        start->argument = argument;
        start->origin = (struct tl_thread_origin){
            .creator_tid = tl_self.tid,
            .routine = tl_stack_of_function(routine),
            .created_at = tl_stack_capture(),
            .created_ns = tl_now_ns(),
            .may_use_lttng = tl_lttng_is_loaded() && !tl_modules_is_allocator((uintptr_t)routine),
        };
    }
    tl_leave();
    return start;
}

static void abandon(struct start *start)
{
    tl_arena_give_back(start, sizeof *start);
    tl_early_pages_forget_thread();
}

/* Returns the routine. */
static void *begin(struct start *start, void **argument)
{
    void *routine = start->routine;
    struct tl_thread_origin origin = start->origin;
    *argument = start->argument;
    tl_arena_give_back(start, sizeof *start);
    tl_thread_begin(&origin, TL_CALLER);
    tl_early_pages_forget_thread();
    return routine;
}

static void *run_posix_thread(void *start)
{
    void *argument;
    void *(*routine)(void *) = begin(start, &argument);
    return routine(argument);
}

static int run_c11_thread(void *start)
{
    void *argument;
    thrd_start_t routine = begin(start, &argument);
    return routine(argument);
}

TL_WRAPPER(int, pthread_create,
           (pthread_t * thread, const pthread_attr_t *attributes, void *(*routine)(void *),
            void *argument))
{
    if (tl_self.is_tracer && !tl_modules_is_allocator((uintptr_t)routine))
        return tl_lttng_create_listener(TL_REAL(pthread_create), thread, routine, argument);
    struct start *start = prepare_start(TL_CALLER, routine, argument);
    if (!start)
        return TL_REAL(pthread_create)(thread, attributes, routine, argument);
    int error = TL_REAL(pthread_create)(thread, attributes, run_posix_thread, start);
    if (error != 0)
        abandon(start);
    return error;
}

TL_WRAPPER(int, thrd_create, (thrd_t * thread, thrd_start_t routine, void *argument))
{
    struct start *start = prepare_start(TL_CALLER, routine, argument);
    if (!start)
        return TL_REAL(thrd_create)(thread, routine, argument);
    int result = TL_REAL(thrd_create)(thread, run_c11_thread, start);
    if (result != thrd_success)
        abandon(start);
    return result;
}

/* Returns 0 for a thread that has ended. The id of its CPU clock is the one public way to its tid.
 */
static int32_t find_tid(pthread_t thread)
{
    clockid_t clock;
    if (!thread || tl_process.is_in_nested_namespace || pthread_getcpuclockid(thread, &clock) != 0)
        return 0;
    return ~(clock >> 3);
}

static struct tl_open_wait begin_join(struct tl_caller caller, pthread_t thread)
{
    if (!tl_enter(caller))
        return (struct tl_open_wait){0};
    struct tl_open_wait wait = tl_wait_open(TL_WAIT_JOIN, NULL, find_tid(thread));
    tl_leave();
    return wait;
}

#define JOIN_WRAPPER(name, parameters, arguments, limit)           \
    TL_WRAPPER(int, name, parameters)                              \
    {                                                              \
        struct tl_open_wait wait = begin_join(TL_CALLER, thread);  \
        tl_wait_note_deadline(limit);                              \
        int error = TL_REAL(name) arguments;                       \
        tl_wait_end(TL_CALLER, &wait, tl_outcome_of_error(error)); \
        return error;                                              \
    }

JOIN_WRAPPER(pthread_join, (pthread_t thread, void **value), (thread, value), NULL)
JOIN_WRAPPER(pthread_timedjoin_np,
             (pthread_t thread, void **value, const struct timespec *deadline),
             (thread, value, deadline), deadline)
JOIN_WRAPPER(pthread_clockjoin_np,
             (pthread_t thread, void **value, clockid_t clock, const struct timespec *deadline),
             (thread, value, clock, deadline), deadline)
JOIN_WRAPPER(thrd_join, (thrd_t thread, int *value), (thread, value), NULL)

TL_WRAPPER(int, pthread_setname_np, (pthread_t thread, const char *name))
{
    int error = TL_REAL(pthread_setname_np)(thread, name);
    if (error == 0 && tl_enter(TL_CALLER)) {
        int32_t tid = pthread_equal(thread, pthread_self()) ? tl_self.tid : find_tid(thread);
        if (tid != 0)
            TL_EMIT(task_name, .tid = tid, .name = name);
        tl_leave();
    }
    return error;
}
