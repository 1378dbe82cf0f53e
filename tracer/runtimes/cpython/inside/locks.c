#include "locks.h"

#include "semaphores.h"
#include "stack.h"
#include "threads.h"
#include "variables.h"

#include "tracer/preload/tracking/holds.h"

#include <string.h>

/* How often the RLock was held that a Condition has let go of for its wait. */
static __thread unsigned saved_depth;

static struct {
    tl_python_method *make, *allocate, *acquire, *release, *release_all, *restore;
} plain, recursive;
static tl_python_method *real_join;

/* A signal handler that is written in Python can run inside a method, and call another. */
static void *call_as(struct tl_lock_call *call, tl_python_method *real, TL_METHOD_PARAMETERS)
{
    struct tl_lock_call outer = tl_lock_call;
    tl_lock_call = *call;
    void *result = real(TL_METHOD_ARGUMENTS);
    *call = tl_lock_call;
    tl_lock_call = outer;
    return result;
}

static void *call_as_join(struct tl_python_caller caller, tl_python_method *real,
                          TL_METHOD_PARAMETERS)
{
    int32_t tid = caller.function == TL_PYTHON_JOIN ? tl_python_find_tid(caller.self) : 0;
    return call_as(&(struct tl_lock_call){.is_followed = tid != 0, .joined_tid = tid}, real,
                   TL_METHOD_ARGUMENTS);
}

static void note_made(struct tl_caller caller, void *lock)
{
    tl_object_made(caller, lock, TL_OBJECT_MUTEX);
    if (!tl_enter(caller))
        return;
    struct tl_watched_object *object = tl_object_peek(lock, TL_OBJECT_MUTEX);
    tl_holds_forget(lock);
    /* The same code has made a lock at this address before, which had the same name. */
    const char *name = object && !tl_object_is_defined(object) ? tl_python_name_result() : NULL;
    if (name)
        tl_object_label(lock, name);
    if (object)
        tl_object_find_opaque(lock, TL_OBJECT_MUTEX, false);
    tl_leave();
}

static void *make(struct tl_caller caller, tl_python_method *real, TL_METHOD_PARAMETERS)
{
    struct tl_python_caller maker = tl_python_find_caller(caller);
    bool is_followed = maker.site != 0 && maker.function != TL_PYTHON_CONDITION_WAIT;
    void *lock =
        call_as(&(struct tl_lock_call){.is_followed = is_followed}, real, TL_METHOD_ARGUMENTS);
    if (lock && is_followed)
        note_made(caller, lock);
    else if (lock)
        tl_object_destroyed(lock, TL_OBJECT_MUTEX);
    return lock;
}

static struct tl_watched_object *find_followed(void *lock)
{
    struct tl_watched_object *object =
        tl_python_has_gil ? tl_object_peek(lock, TL_OBJECT_MUTEX) : NULL;
    return object && !object->is_released_by_others ? object : NULL;
}

enum manner {
    BY_CALL,
    BY_WITH_STATEMENT,
    AS_BEFORE_WAIT, /* as often as a Condition held it, and with no result */
};

static void *acquire(struct tl_caller caller, tl_python_method *real, enum manner manner,
                     TL_METHOD_PARAMETERS)
{
    struct tl_python_caller taker = tl_python_find_caller(caller);
    /* Before 3.13, a thread holds a lock for as long as it lives, which join() then takes. */
    if (!find_followed(self))
        return call_as_join(taker, real, TL_METHOD_ARGUMENTS);
    struct tl_lock_call call = {.is_followed = true,
                                .is_scoped = manner == BY_WITH_STATEMENT,
                                .lock = self,
                                .place = taker.site};
    void *result = call_as(&call, real, TL_METHOD_ARGUMENTS);

    bool is_taken = manner == AS_BEFORE_WAIT ? result != NULL : result == _Py_TrueStruct;
    unsigned count = manner == AS_BEFORE_WAIT ? saved_depth : 1;
    tl_has_tried_in_vain |= !is_taken && taker.function != TL_PYTHON_OWNER_TEST;
    const struct tl_request request = tl_lock_call_request(caller, &call);
    for (unsigned held = call.is_taken; call.is_followed && is_taken && held < count; held++)
        tl_lock_finish(&request, NULL, 0);
    return result;
}

static void *release(struct tl_caller caller, tl_python_method *real, TL_METHOD_PARAMETERS)
{
    struct tl_watched_object *object = find_followed(self);
    struct tl_lock_call call = {.is_followed = object && tl_holds_include(self)};
    /* Any thread may release a Lock, which is then a signal. */
    if (object && !call.is_followed && real == plain.release)
        object->is_released_by_others = true;
    if (!call.is_followed)
        return call_as(&call, real, TL_METHOD_ARGUMENTS);
    tl_has_tried_in_vain = false;
    if (tl_may_release_quickly(self)) {
        tl_release_quickly();
        return call_as(&call, real, TL_METHOD_ARGUMENTS);
    }
    struct tl_release released;
    tl_release_begin(caller, self, TL_OBJECT_MUTEX, &released);
    void *result = call_as(&call, real, TL_METHOD_ARGUMENTS);
    tl_release_end(caller, &released);
    return result;
}

static void *allocate_plain(TL_METHOD_PARAMETERS)
{
    return make(TL_CALLER, plain.allocate, TL_METHOD_ARGUMENTS);
}

static void *make_plain(TL_METHOD_PARAMETERS)
{
    return make(TL_CALLER, plain.make, TL_METHOD_ARGUMENTS);
}

static void *make_recursive(TL_METHOD_PARAMETERS)
{
    return make(TL_CALLER, recursive.make, TL_METHOD_ARGUMENTS);
}

static void *acquire_plain(TL_METHOD_PARAMETERS)
{
    return acquire(TL_CALLER, plain.acquire, BY_CALL, TL_METHOD_ARGUMENTS);
}

static void *enter_plain(TL_METHOD_PARAMETERS)
{
    return acquire(TL_CALLER, plain.acquire, BY_WITH_STATEMENT, TL_METHOD_ARGUMENTS);
}

static void *acquire_recursive(TL_METHOD_PARAMETERS)
{
    return acquire(TL_CALLER, recursive.acquire, BY_CALL, TL_METHOD_ARGUMENTS);
}

static void *restore_recursive(TL_METHOD_PARAMETERS)
{
    return acquire(TL_CALLER, recursive.restore, AS_BEFORE_WAIT, TL_METHOD_ARGUMENTS);
}

static void *release_plain(TL_METHOD_PARAMETERS)
{
    return release(TL_CALLER, plain.release, TL_METHOD_ARGUMENTS);
}

static void *release_recursive(TL_METHOD_PARAMETERS)
{
    return release(TL_CALLER, recursive.release, TL_METHOD_ARGUMENTS);
}

static void *release_recursive_wholly(TL_METHOD_PARAMETERS)
{
    saved_depth = tl_holds_count(self);
    for (unsigned depth = saved_depth; depth > 1; depth--) {
        struct tl_release inner;
        tl_release_begin(TL_CALLER, self, TL_OBJECT_MUTEX, &inner);
    }
    return release(TL_CALLER, recursive.release_all, TL_METHOD_ARGUMENTS);
}

static void *join(TL_METHOD_PARAMETERS)
{
    return call_as_join(tl_python_find_caller(TL_CALLER), real_join, TL_METHOD_ARGUMENTS);
}

void tl_python_locks_replace_functions(struct tl_method_definition *functions)
{
    tl_python_replace_method(functions, "allocate_lock", allocate_plain, &plain.allocate);
}

static struct tl_method_definition *methods_of(const char *type)
{
    return type ? *(struct tl_method_definition *const *)(type + TL_CPYTHON_TYPE_METHODS) : NULL;
}

/* Each interpreter has types of its own, and all share the lists of methods. */
static void replace_constructor(char *type, tl_python_method *replacement, tl_python_method **real)
{
    tl_python_method **slot = (tl_python_method **)(type + TL_CPYTHON_TYPE_NEW);
    if (*slot && *slot != replacement) {
        *real = *slot;
        *slot = replacement;
    }
}

void tl_python_locks_replace_types(void *module)
{
    char *lock = tl_python_get_attribute(module, "LockType");
    char *rlock = tl_python_get_attribute(module, "RLock");
    char *handle = tl_python_get_attribute(module, "_ThreadHandle");
    struct tl_method_definition *methods = methods_of(lock);

    if (tl_python_replace_method(methods, "release", release_plain, &plain.release) &&
        tl_python_replace_method(methods, "acquire", acquire_plain, &plain.acquire))
        replace_constructor(lock, make_plain, &plain.make);
    for (struct tl_method_definition *method = methods; plain.acquire && method->name; method++)
        if (method->function == acquire_plain && strcmp(method->name, "__enter__") == 0)
            method->function = enter_plain;
    methods = methods_of(rlock);
    if (tl_python_replace_method(methods, "release", release_recursive, &recursive.release) &&
        tl_python_replace_method(methods, "_release_save", release_recursive_wholly,
                                 &recursive.release_all) &&
        tl_python_replace_method(methods, "_acquire_restore", restore_recursive,
                                 &recursive.restore) &&
        tl_python_replace_method(methods, "acquire", acquire_recursive, &recursive.acquire))
        replace_constructor(rlock, make_recursive, &recursive.make);
    tl_python_replace_method(methods_of(handle), "join", join, &real_join);
    Py_DecRef(lock);
    Py_DecRef(rlock);
    Py_DecRef(handle);
}
