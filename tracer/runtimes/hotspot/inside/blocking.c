#include "blocking.h"

#include "contention.h"
#include "names.h"
#include "stack.h"

#include "tracer/preload/output/emit.h"
#include "tracer/preload/tracking/stacks.h"

#include <string.h>

#define LOCKS "java.util.concurrent.locks."
#define SYNCHRONIZER LOCKS "AbstractQueued"

/* Objects move, so they go by numbers that are no address. */
#define NO_ADDRESS_BIT ((uintptr_t)1 << 61)

tl_java_park_method *tl_java_real_park;

static const void *as_address(uint64_t number)
{
    return (const void *)(number >> 16 | NO_ADDRESS_BIT);
}

static struct tl_java_thread *find_thread(JNIEnv *env, jobject thread)
{
    return thread ? tl_java_thread_find((*env)->GetLongField(env, thread, tl_jvm.thread_address))
                  : NULL;
}

static void open_wait(struct tl_java_thread *self, enum tl_wait_kind kind,
                      struct tl_watched_object *object, uint64_t value)
{
    self->has_slept = false;
    atomic_store_explicit(&self->was_signalled, false, memory_order_relaxed);
    self->wait = tl_wait_open(kind, object, value);
}

/*
 * An object to each thread and place: that needs no call of the JVM's, and leaves no doubt about
 * which wait a wake-up ended. Those of one name are a family.
 */
static void open_signal_wait(struct tl_java_thread *self)
{
    const struct tl_java_stack *stack = &self->stack;
    const struct tl_java_frame *program = tl_java_find_program(stack);
    unsigned user = tl_java_find_user(stack);
    const void *address = as_address(
        tl_hash_mix(tl_hash_mix((uintptr_t)self, user < stack->depth ? stack->frames[user]->id : 0),
                    program ? program->id : 0));
    if (!tl_object_peek(address, TL_OBJECT_CONDITION)) {
        struct tl_java_name name;
        tl_java_name_signal(stack, &name);
        tl_object_label(address, name.text);
    }
    struct tl_watched_object *object = tl_object_find_opaque(address, TL_OBJECT_CONDITION, false);
    open_wait(self, TL_WAIT_CONDITION, object, 0);
    atomic_store_explicit(&self->awaited_signal, object, memory_order_release);
}

/* Without the guard. Returns the address that the lock goes by, which has been given its name. */
static const void *identify_lock(struct tl_caller caller, JNIEnv *env, jobject lock,
                                 enum tl_object_kind kind)
{
    struct tl_java_thread *self = tl_java_self;
    jint hash = 0;
    (void)TL_JVMTI(GetObjectHashCode, lock, &hash);
    const void *address = as_address(((uint64_t)(uint32_t)hash << 8 | kind) << 16);
    if (tl_object_peek(address, kind) || !tl_enter(caller))
        return address;
    tl_java_stack_look(self);
    tl_java_stack_forget(self);
    tl_leave();

    struct tl_java_name name;
    tl_java_name_lock(env, lock, &self->stack, &name);
    if (tl_enter(caller)) {
        /* The first of two threads that come together gives the name. */
        if (!tl_object_peek(address, kind))
            tl_object_label(address, name.text);
        tl_object_find_opaque(address, kind, false);
        tl_leave();
    }
    return address;
}

void tl_java_end_wait(struct tl_java_thread *self, enum tl_outcome outcome)
{
    uint64_t end_ns = tl_now_ns();
    tl_contention_leave(self, outcome == TL_OUTCOME_DONE && self->wait.kind == TL_WAIT_LOCK,
                        end_ns);
    atomic_store_explicit(&self->awaited_signal, NULL, memory_order_relaxed);
    atomic_store_explicit(&self->awaited_monitor, 0, memory_order_relaxed);
    tl_wait_close_at(&self->wait, outcome, end_ns);
    self->wait.begin_ns = 0;
}

void JNICALL tl_java_on_monitor_enter(jvmtiEnv *tools, JNIEnv *env, jthread thread, jobject object)
{
    (void)tools, (void)thread;
    struct tl_java_thread *self = tl_java_self;
    if (!self || self->wait.begin_ns != 0)
        return;
    const void *address = identify_lock(TL_CALLER, env, object, TL_OBJECT_MONITOR);
    if (!tl_enter(TL_CALLER))
        return;
    uintptr_t monitor = tl_java_thread_field(self, tl_jvm.vm.fields.thread.entered_monitor);
    open_wait(self, TL_WAIT_LOCK, tl_object_find_opaque(address, TL_OBJECT_MONITOR, false), 0);
    if (monitor && self->wait.begin_ns != 0)
        tl_contention_join(self, monitor, tl_java_thread_find_owner(monitor));
    tl_leave();
}

/* The thread is in its critical section, so what it records is left for later. */
void JNICALL tl_java_on_monitor_entered(jvmtiEnv *tools, JNIEnv *env, jthread thread,
                                        jobject object)
{
    (void)tools, (void)env, (void)thread, (void)object;
    struct tl_java_thread *self = tl_java_self;
    if (!self || self->wait.begin_ns == 0 || !tl_enter(TL_CALLER))
        return;
    tl_java_end_wait(self, TL_OUTCOME_DONE);
    tl_leave();
}

void JNICALL tl_java_on_monitor_wait(jvmtiEnv *tools, JNIEnv *env, jthread thread, jobject object,
                                     jlong timeout_ms)
{
    (void)tools, (void)thread, (void)timeout_ms;
    if (!tl_java_self)
        return;
    const struct tl_java_thread *joined =
        (*env)->IsInstanceOf(env, object, tl_jvm.thread_class) ? find_thread(env, object) : NULL;
    tl_java_self->joined_tid = joined ? joined->tid : 0;
}

/* By the frames above the parking. Latches and semaphores acquire too, but in the shared mode. */
static enum tl_wait_kind classify_parking(const struct tl_java_stack *stack)
{
    unsigned user = tl_java_find_user(stack);
    bool acquires = false, is_shared = false;
    for (unsigned depth = 0; depth < user; depth++) {
        const char *function = stack->frames[depth]->function, *method = strrchr(function, '.') + 1;
        if (tl_starts_with(function, LOCKS "ReentrantReadWriteLock$ReadLock.") ||
            strcmp(method, "acquireRead") == 0)
            return TL_WAIT_SHARED_LOCK;
        acquires |= tl_starts_with(method, "acquire");
        is_shared |= strstr(method, "Shared") != NULL;
    }
    return acquires && !is_shared ? TL_WAIT_LOCK : TL_WAIT_CONDITION;
}

/* Any synchronizer that has the field inherits it from one class. A StampedLock has no owner. */
static struct tl_java_thread *find_exclusive_owner(JNIEnv *env, jobject lock)
{
    static jclass _Atomic ownable;
    static jfieldID _Atomic owner_field;
    if (!ownable) {
        jclass class =
            (*env)->FindClass(env, "java/util/concurrent/locks/AbstractOwnableSynchronizer");
        owner_field =
            class ? (*env)->GetFieldID(env, class, "exclusiveOwnerThread", "Ljava/lang/Thread;")
                  : NULL;
        if (!owner_field) {
            (*env)->ExceptionClear(env);
            return NULL;
        }
        ownable = (*env)->NewGlobalRef(env, class);
    }
    return ownable && (*env)->IsInstanceOf(env, lock, ownable)
               ? find_thread(env, (*env)->GetObjectField(env, lock, owner_field))
               : NULL;
}

static jobject begin_parking_for_lock(struct tl_caller caller, JNIEnv *env, enum tl_wait_kind kind)
{
    struct tl_java_thread *self = tl_java_self;
    jthread thread;
    jobject lock = TL_JVMTI(GetCurrentThread, &thread) && thread
                       ? (*env)->GetObjectField(env, thread, tl_jvm.thread_blocker)
                       : NULL;
    if (!lock)
        return NULL;
    const void *address = identify_lock(caller, env, lock, TL_OBJECT_SYNCHRONIZER);
    struct tl_java_thread *owner = find_exclusive_owner(env, lock);
    if (!tl_enter(caller))
        return NULL;
    open_wait(self, kind, tl_object_find_opaque(address, TL_OBJECT_SYNCHRONIZER, false), 0);
    if (self->wait.begin_ns != 0)
        tl_contention_join(self, (uintptr_t)address << 1 | 1, owner);
    tl_leave();
    return lock;
}

/* Returns the lock, if it parks for one. */
static jobject begin_parking(struct tl_caller caller, JNIEnv *env)
{
    struct tl_java_thread *self = tl_java_self;
    if (!tl_enter(caller))
        return NULL;
    tl_java_stack_look(self);
    enum tl_wait_kind kind = classify_parking(&self->stack);
    if (kind == TL_WAIT_CONDITION)
        open_signal_wait(self);
    tl_java_stack_forget(self);
    tl_leave();
    return kind == TL_WAIT_CONDITION ? NULL : begin_parking_for_lock(caller, env, kind);
}

/* A thread that is woken for a lock may find it taken again. It then parks anew, in a new wait. */
static void end_parking(struct tl_java_thread *self, bool is_timed, struct tl_java_thread *owner)
{
    if (owner && self->awaited_lock) {
        tl_contention_see_owner(self, owner);
        tl_contention_leave(self, false, tl_now_ns());
    }
    if (!self->has_slept && self->wait.kind == TL_WAIT_CONDITION) {
        tl_wait_drop(&self->wait);
        self->wait.begin_ns = 0;
    }
    bool is_late = is_timed && self->has_slept && !self->was_signalled;
    tl_java_end_wait(self, is_late ? TL_OUTCOME_TIMEOUT : TL_OUTCOME_DONE);
}

void JNICALL tl_java_park(JNIEnv *env, jobject unsafe, jboolean is_absolute, jlong time)
{
    struct tl_java_thread *self = tl_java_self;
    if (!self || self->wait.begin_ns != 0) {
        tl_java_real_park(env, unsafe, is_absolute, time);
        return;
    }
    bool is_timed = is_absolute || time != 0;
    jobject lock = begin_parking(TL_CALLER, env);
    if (is_timed && self->wait.begin_ns != 0)
        tl_wait_note_deadline(&time);
    tl_java_real_park(env, unsafe, is_absolute, time);

    /* A debugger can make a thread throw as it wakes, and JNI must not be called then. */
    struct tl_java_thread *owner =
        lock && !(*env)->ExceptionCheck(env) ? find_exclusive_owner(env, lock) : NULL;
    if (self->wait.begin_ns != 0 && tl_enter(TL_CALLER)) {
        end_parking(self, is_timed, owner);
        tl_leave();
    }
}

bool tl_java_begin_sleep(struct tl_java_thread *self)
{
    const struct tl_java_stack *stack = &self->stack;
    uintptr_t monitor = tl_java_thread_field(self, tl_jvm.vm.fields.thread.awaited_monitor);
    if (tl_java_stack_has(stack, 0, "java.lang.Thread.sleep")) {
        open_wait(self, TL_WAIT_SLEEP, NULL, 0);
    } else if (!monitor || !tl_java_stack_has(stack, 0, "java.lang.Object.wait")) {
        return false;
    } else if (self->joined_tid &&
               tl_java_stack_has(stack, tl_java_find_user(stack), "java.lang.Thread.join")) {
        open_wait(self, TL_WAIT_JOIN, NULL, self->joined_tid);
    } else {
        open_signal_wait(self);
        self->awaited_monitor = monitor;
    }
    return true;
}

/* Returns false if the stack shows no release of a synchronizer, as where it signals a future. */
static bool find_release(const struct tl_java_stack *stack, uint8_t *flags)
{
    for (unsigned depth = 0, user = tl_java_find_user(stack); depth < user; depth++) {
        const char *method = strrchr(stack->frames[depth]->function, '.') + 1;
        if (tl_starts_with(method, "release") || tl_starts_with(method, "unlock")) {
            *flags = strstr(method, "Shared") || strstr(method, "Read") ? TL_HOLD_SHARED : 0;
            return true;
        }
    }
    return false;
}

/*
 * A release wakes the lock's next waiter. That can also be a thread which was signalled in
 * Object.wait() or Condition.await(), and has queued for the lock since without waking.
 */
void tl_java_note_waking(struct tl_java_thread *sleeper)
{
    static const struct tl_java_stack no_frames;
    struct tl_java_thread *self = tl_java_self;
    uint32_t stack = self ? tl_java_stack_look(self) : tl_stack_capture();
    const struct tl_java_stack *frames = self ? &self->stack : &no_frames;
    struct tl_watched_object *signal = sleeper->awaited_signal;
    uintptr_t key = sleeper->awaited_lock ?: sleeper->awaited_monitor;
    uint8_t flags = 0;

    if (self)
        tl_java_stack_forget(self);
    sleeper->was_signalled = true;
    if (signal && !tl_self.is_process_paused)
        TL_DEFER(wake, .tid = tl_self.tid, .at_ns = tl_now_ns(), .object = tl_object_id(signal),
                 .stack = stack, .count = 1);
    if (tl_java_stack_has(frames, 0, "java.lang.Thread.interrupt"))
        return;
    if (!key && self && signal && self->held_lock & 1)
        key = self->held_lock;
    if (!key || (key & 1 && !find_release(frames, &flags)))
        return;
    tl_contention_release(key, stack, flags);
    if (self && self->held_lock == key)
        self->held_lock = 0;
}
