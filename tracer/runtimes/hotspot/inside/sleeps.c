#include "sleeps.h"

#include "blocking.h"
#include "contention.h"
#include "safepoints.h"
#include "stack.h"

#include "tracer/preload/base/real.h"
#include "tracer/preload/output/emit.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

TL_REAL_FUNCTION(pthread_mutex_init);
TL_REAL_FUNCTION(pthread_mutex_destroy);
TL_REAL_FUNCTION(pthread_mutex_lock);
TL_REAL_FUNCTION(pthread_mutex_trylock);
TL_REAL_FUNCTION(pthread_mutex_unlock);
TL_REAL_FUNCTION(pthread_cond_init);
TL_REAL_FUNCTION(pthread_cond_destroy);
TL_REAL_FUNCTION(pthread_cond_wait);
TL_REAL_FUNCTION(pthread_cond_timedwait);
TL_REAL_FUNCTION(pthread_cond_signal);
TL_REAL_FUNCTION(pthread_cond_broadcast);
TL_REAL_FUNCTION(syscall);

/* One sleep in a call that is redirected here. */
struct sleep {
    enum {
        UNRECORDED,
        WITHIN_JAVA_WAIT, /* a monitor's or a parking's, which may take several sleeps */
        WHOLE_JAVA_WAIT,
        INTERNAL,
    } part;
    struct tl_open_wait wait; /* if it is internal */
    uint64_t stopped_ns;      /* at safepoints, as it began */
    int32_t ended_tid;        /* likewise */
};

static struct sleep begin_internal(const void *address)
{
    if (!tl_object_peek(address, TL_OBJECT_CONDITION))
        tl_object_label(address, TL_JVM_INTERNAL_NAME);
    struct tl_watched_object *object = tl_object_find_opaque(address, TL_OBJECT_CONDITION, false);
    return (struct sleep){
        INTERNAL, tl_wait_open(tl_java_self ? TL_WAIT_RUNTIME : TL_WAIT_CONDITION, object, 0),
        .stopped_ns = tl_safepoints_total_ns()};
}

/* After main() has returned, its thread sleeps until all but the daemon threads have ended. */
static struct sleep begin_last_join(void)
{
    return (struct sleep){INTERNAL, tl_wait_open(TL_WAIT_JOIN, NULL, 0),
                          .ended_tid = tl_java_ended_tid};
}

/* A thread that needs memory sleeps in the JVM until the garbage has been collected. */
static void end_internal(struct sleep *sleep, enum tl_outcome outcome)
{
    uint64_t end_ns = tl_now_ns();
    if (!tl_java_self)
        tl_safepoint_note_waking();
    else if (sleep->wait.kind == TL_WAIT_JOIN && sleep->ended_tid != tl_java_ended_tid)
        sleep->wait.value = tl_java_ended_tid;
    else if (sleep->wait.kind == TL_WAIT_JOIN)
        sleep->wait.kind = TL_WAIT_RUNTIME;
    else if (2 * (tl_safepoints_total_ns() - sleep->stopped_ns) > end_ns - sleep->wait.begin_ns)
        tl_safepoint_claim(&sleep->wait);
    tl_wait_close_at(&sleep->wait, outcome, end_ns);
}

static void see_monitor_owner(struct tl_java_thread *self)
{
    uintptr_t key = self->awaited_lock;
    struct tl_java_thread *owner = key && !(key & 1) ? tl_java_thread_find_owner(key) : NULL;
    if (owner && owner != self)
        tl_contention_see_owner(self, owner);
}

static struct sleep begin_in_java_thread(struct tl_java_thread *self, const void *condition)
{
    struct sleep sleep = {.part = WITHIN_JAVA_WAIT};
    if (self->wait.begin_ns == 0) {
        tl_java_stack_look(self);
        sleep = tl_java_begin_sleep(self) ? (struct sleep){.part = WHOLE_JAVA_WAIT}
                : self->awaits_the_rest && self->stack.depth == 0 ? begin_last_join()
                                                                  : begin_internal(condition);
        tl_java_stack_forget(self);
    }
    see_monitor_owner(self);
    self->has_slept = true;
    if (sleep.part != INTERNAL && self->wait.kind != TL_WAIT_SLEEP &&
        self->wait.kind != TL_WAIT_JOIN)
        tl_java_thread_file((uintptr_t)condition);
    return sleep;
}

static int wait_for(struct tl_caller caller, pthread_cond_t *condition, pthread_mutex_t *mutex,
                    const struct timespec *deadline)
{
    struct tl_java_thread *self = tl_java_self;
    struct sleep sleep = {.part = UNRECORDED};
    if (tl_enter(caller)) {
        sleep = self ? begin_in_java_thread(self, condition) : begin_internal(condition);
        if (sleep.part != WITHIN_JAVA_WAIT)
            tl_wait_note_deadline(deadline);
        tl_leave();
    }
    int error = deadline ? TL_REAL(pthread_cond_timedwait)(condition, mutex, deadline)
                         : TL_REAL(pthread_cond_wait)(condition, mutex);
    if (sleep.part == UNRECORDED || !tl_enter(caller))
        return error;
    if (sleep.part == INTERNAL)
        end_internal(&sleep, tl_outcome_of_error(error));
    else
        tl_java_thread_unfile((uintptr_t)condition);
    if (sleep.part == WITHIN_JAVA_WAIT)
        see_monitor_owner(self);
    if (sleep.part == WHOLE_JAVA_WAIT)
        tl_java_end_wait(self, self->wait.kind == TL_WAIT_SLEEP ? TL_OUTCOME_DONE
                                                                : tl_outcome_of_error(error));
    tl_leave();
    return error;
}

static int wait_endlessly(pthread_cond_t *condition, pthread_mutex_t *mutex)
{
    return wait_for(TL_CALLER, condition, mutex, NULL);
}

static int wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex,
                      const struct timespec *deadline)
{
    return wait_for(TL_CALLER, condition, mutex, deadline);
}

static int wake_internal(struct tl_caller caller, pthread_cond_t *condition, uint32_t count,
                         int (*real)(pthread_cond_t *))
{
    const struct tl_watched_object *object = tl_object_peek(condition, TL_OBJECT_CONDITION);
    if (!object || !tl_has_waiters(tl_object_read_waiters(object)))
        return real(condition);
    struct tl_wake wake = tl_wake_begin(caller, condition, TL_OBJECT_CONDITION, count);
    int error = real(condition);
    tl_wake_end(caller, &wake);
    return error;
}

static int wake_one(pthread_cond_t *condition)
{
    struct tl_java_thread *sleeper = tl_java_thread_find((uintptr_t)condition);
    if (!sleeper)
        return wake_internal(TL_CALLER, condition, 1, TL_REAL(pthread_cond_signal));
    if (tl_enter(TL_CALLER)) {
        tl_java_note_waking(sleeper);
        tl_leave();
    }
    return TL_REAL(pthread_cond_signal)(condition);
}

static int wake_all(pthread_cond_t *condition)
{
    return wake_internal(TL_CALLER, condition, UINT32_MAX, TL_REAL(pthread_cond_broadcast));
}

static bool is_idle_java_thread(void)
{
    return tl_java_self && tl_java_self->wait.begin_ns == 0;
}

static int lock_mutex(pthread_mutex_t *mutex)
{
    if (!is_idle_java_thread())
        return TL_REAL(pthread_mutex_lock)(mutex);
    if (TL_REAL(pthread_mutex_trylock)(mutex) == 0)
        return 0;
    struct sleep sleep = {.part = UNRECORDED};
    if (tl_enter(TL_CALLER)) {
        sleep = begin_internal(&tl_jvm);
        tl_leave();
    }
    int error = TL_REAL(pthread_mutex_lock)(mutex);
    if (sleep.part == INTERNAL && tl_enter(TL_CALLER)) {
        end_internal(&sleep, TL_OUTCOME_DONE);
        tl_leave();
    }
    return error;
}

/* The JVM's one futex is that of its safepoints. */
static long call_kernel(long number, long address, long operation, long value, long fourth,
                        long fifth, long sixth)
{
    bool stops =
        number == SYS_futex && (int)operation == FUTEX_WAIT_PRIVATE && is_idle_java_thread();
    bool resumes = number == SYS_futex && (int)operation == FUTEX_WAKE_PRIVATE && !tl_java_self;
    struct tl_open_wait wait = {0};
    if ((stops || resumes) && tl_enter(TL_CALLER)) {
        if (stops)
            wait = tl_safepoint_open_wait();
        else
            tl_safepoint_end();
        tl_leave();
    }
    long result = TL_REAL(syscall)(number, address, operation, value, fourth, fifth, sixth);
    if (wait.begin_ns != 0 && tl_enter(TL_CALLER)) {
        tl_safepoint_claim(&wait);
        tl_wait_close(&wait, TL_OUTCOME_DONE);
        tl_leave();
    }
    return result;
}

bool tl_java_sleeps_redirect(const void *address)
{
    const struct tl_import imports[] = {
        {"pthread_mutex_init", TL_REAL(pthread_mutex_init)},
        {"pthread_mutex_destroy", TL_REAL(pthread_mutex_destroy)},
        {"pthread_mutex_lock", lock_mutex},
        {"pthread_mutex_trylock", TL_REAL(pthread_mutex_trylock)},
        {"pthread_mutex_unlock", TL_REAL(pthread_mutex_unlock)},
        {"pthread_cond_init", TL_REAL(pthread_cond_init)},
        {"pthread_cond_destroy", TL_REAL(pthread_cond_destroy)},
        {"pthread_cond_wait", wait_endlessly},
        {"pthread_cond_timedwait", wait_until},
        {"pthread_cond_signal", wake_one},
        {"pthread_cond_broadcast", wake_all},
        {"syscall", call_kernel},
        {NULL, NULL},
    };
    return tl_imports_redirect(address, imports);
}
