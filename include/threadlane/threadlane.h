/*
 * The marker API: marks, spans, pausing and lock names, for programs in C and C++.
 *
 * There is nothing to link. In a run that threadlane does not record, each call tests one pointer
 * and returns. Define THREADLANE_DISABLE to compile the calls away. All of them keep errno, copy
 * their text, and may be used from any thread.
 */
#ifndef THREADLANE_THREADLANE_H
#define THREADLANE_THREADLANE_H

/* How the calls reach the wrappers. Built programs hold these numbers, so only add to the end. */
enum threadlane_request_ {
    THREADLANE_MARK_,
    THREADLANE_SPAN_BEGIN_,
    THREADLANE_SPAN_END_,
    THREADLANE_PAUSE_,
    THREADLANE_RESUME_,
    THREADLANE_PAUSE_THREAD_,
    THREADLANE_RESUME_THREAD_,
    THREADLANE_NAME_LOCK_
};

#define THREADLANE_FUNCTION_ \
    static __inline__ __attribute__((__unused__, __no_instrument_function__))
#if defined(__cplusplus) && __cplusplus >= 201103L
#define THREADLANE_NULL_ nullptr
#else
#define THREADLANE_NULL_ 0
#endif

#if defined(__linux__) && !defined(THREADLANE_DISABLE)

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

typedef void (*threadlane_entry_)(int request, const volatile void *lock, const char *text);

THREADLANE_FUNCTION_ void threadlane_ignore_(int request, const volatile void *lock,
                                             const char *text)
{
    (void)request, (void)lock, (void)text;
}

/* By name, because a linker settles a weak reference for good in a program that is not PIE. */
THREADLANE_FUNCTION_ threadlane_entry_ threadlane_find_(void)
{
    static threadlane_entry_ found;
    threadlane_entry_ entry = __atomic_load_n(&found, __ATOMIC_RELAXED);

    if (!entry) {
        int saved_errno = errno;
        /* A null handle is RTLD_DEFAULT, a name that needs _GNU_SOURCE. */
        void *address = getenv("THREADLANE_SHARED") ? dlsym(THREADLANE_NULL_, "threadlane_request")
                                                    : THREADLANE_NULL_;

        entry = threadlane_ignore_;
        if (address)
            __builtin_memcpy(&entry, &address, sizeof entry);
        __atomic_store_n(&found, entry, __ATOMIC_RELAXED);
        errno = saved_errno;
    }
    return entry;
}

/* At load time, so that no later call takes the loader's lock or needs the environment. */
__attribute__((__constructor__, __no_instrument_function__)) static void threadlane_prepare_(void)
{
    (void)threadlane_find_();
}

THREADLANE_FUNCTION_ void threadlane_send_(int request, const volatile void *lock, const char *text)
{
    threadlane_entry_ entry = threadlane_find_();

    if (entry != threadlane_ignore_)
        entry(request, lock, text);
}

#else
#define threadlane_send_(request, lock, text) ((void)(lock), (void)(text))
#endif

/* Names this instant on the calling thread's lane. */
THREADLANE_FUNCTION_ void threadlane_mark(const char *text)
{
    threadlane_send_(THREADLANE_MARK_, THREADLANE_NULL_, text);
}

/* Begins a named stretch of the calling thread's time. Spans nest. */
THREADLANE_FUNCTION_ void threadlane_span_begin(const char *text)
{
    threadlane_send_(THREADLANE_SPAN_BEGIN_, THREADLANE_NULL_, text);
}

/* Ends the calling thread's innermost span, if it has one. */
THREADLANE_FUNCTION_ void threadlane_span_end(void)
{
    threadlane_send_(THREADLANE_SPAN_END_, THREADLANE_NULL_, THREADLANE_NULL_);
}

/* Turns collection off for this process. Pauses do not nest. */
THREADLANE_FUNCTION_ void threadlane_pause(void)
{
    threadlane_send_(THREADLANE_PAUSE_, THREADLANE_NULL_, THREADLANE_NULL_);
}

/* Turns it on, also after `record --paused` or `threadlane control DIR pause`. */
THREADLANE_FUNCTION_ void threadlane_resume(void)
{
    threadlane_send_(THREADLANE_RESUME_, THREADLANE_NULL_, THREADLANE_NULL_);
}

/* Leaves the calling thread out, whatever its process does, until it takes that back. */
THREADLANE_FUNCTION_ void threadlane_pause_thread(void)
{
    threadlane_send_(THREADLANE_PAUSE_THREAD_, THREADLANE_NULL_, THREADLANE_NULL_);
}

THREADLANE_FUNCTION_ void threadlane_resume_thread(void)
{
    threadlane_send_(THREADLANE_RESUME_THREAD_, THREADLANE_NULL_, THREADLANE_NULL_);
}

/* Names the lock, condition or semaphore at an address. Those of one name are one family. */
THREADLANE_FUNCTION_ void threadlane_name_lock(const volatile void *lock, const char *name)
{
    threadlane_send_(THREADLANE_NAME_LOCK_, lock, name);
}

#endif
