/* OpenMP's critical sections and locks. */
#include "wrapper.h"

#include "tracer/preload/base/optional.h"
#include "tracer/preload/tracking/regions.h"

static const char unnamed_section;

/* A critical section cannot be tried, so the threads that are in it or want it are counted. */
static bool is_occupied(const void *section, int change)
{
    struct tl_watched_object *object = tl_object_peek(section, TL_OBJECT_OMP_CRITICAL);
    if (!object || tl_self.is_busy)
        return false;
    return (int64_t)atomic_fetch_add(&object->contenders, change) > 0;
}

#define ENTER_SECTION(section, call)                                                         \
    do {                                                                                     \
        const struct tl_request *request = TL_LOCK_REQUEST(section, TL_OBJECT_OMP_CRITICAL); \
        bool waits = tl_lock_prepare(request) && is_occupied(section, 1);                    \
        struct tl_open_wait wait = waits ? tl_lock_wait(request) : (struct tl_open_wait){0}; \
        call;                                                                                \
        tl_lock_finish(request, &wait, 0);                                                   \
    } while (0)

#define LEAVE_SECTION(section, call)                                            \
    do {                                                                        \
        struct tl_release release;                                              \
        tl_release_begin(TL_CALLER, section, TL_OBJECT_OMP_CRITICAL, &release); \
        is_occupied(section, -1);                                               \
        call;                                                                   \
        tl_release_end(TL_CALLER, &release);                                    \
    } while (0)

#define GOMP_SECTION_WRAPPER(name, step, parameters, arguments, section) \
    TL_OPTIONAL_WRAPPER(void, name, "GOMP_1.0", parameters)              \
    {                                                                    \
        __typeof__(&(name)) real = TL_OPTIONAL_REAL(name);               \
        step(section, TL_CALL_GOMP(real arguments));                     \
    }

GOMP_SECTION_WRAPPER(GOMP_critical_start, ENTER_SECTION, (void), (), &unnamed_section)
GOMP_SECTION_WRAPPER(GOMP_critical_end, LEAVE_SECTION, (void), (), &unnamed_section)
GOMP_SECTION_WRAPPER(GOMP_critical_name_start, ENTER_SECTION, (void **name), (name), name)
GOMP_SECTION_WRAPPER(GOMP_critical_name_end, LEAVE_SECTION, (void **name), (name), name)

#define KMPC_SECTION_WRAPPER(name, step, parameters, arguments) \
    TL_LLVM_WRAPPER(void, name, parameters)                     \
    {                                                           \
        __typeof__(&(name)) real = TL_KMPC_REAL(name);          \
        if (tl_is_in_gomp_call)                                 \
            real arguments;                                     \
        else                                                    \
            step(section, real arguments);                      \
    }

KMPC_SECTION_WRAPPER(__kmpc_critical, ENTER_SECTION,
                     (void *location, int32_t thread, void *section), (location, thread, section))
KMPC_SECTION_WRAPPER(__kmpc_critical_with_hint, ENTER_SECTION,
                     (void *location, int32_t thread, void *section, uint32_t hint),
                     (location, thread, section, hint))
KMPC_SECTION_WRAPPER(__kmpc_end_critical, LEAVE_SECTION,
                     (void *location, int32_t thread, void *section), (location, thread, section))

/* `kind` is lock or nest_lock. A test that succeeds returns other than 0. */
#define LOCK_WRAPPERS(kind)                                                                 \
    TL_OPTIONAL_WRAPPER(void, omp_init_##kind, "OMP_3.0", (void *lock))                     \
    {                                                                                       \
        TL_OPTIONAL_REAL(omp_init_##kind)(lock);                                            \
        tl_object_made(TL_CALLER, lock, TL_OBJECT_OMP_LOCK);                                \
    }                                                                                       \
    TL_OPTIONAL_WRAPPER(int, omp_test_##kind, "OMP_3.0", (void *lock))                      \
    {                                                                                       \
        int depth = TL_OPTIONAL_REAL(omp_test_##kind)(lock);                                \
        tl_lock_finish(TL_LOCK_REQUEST(lock, TL_OBJECT_OMP_LOCK), NULL, depth ? 0 : EBUSY); \
        return depth;                                                                       \
    }                                                                                       \
    TL_OPTIONAL_WRAPPER(void, omp_set_##kind, "OMP_3.0", (void *lock))                      \
    {                                                                                       \
        void (*set)(void *) = TL_OPTIONAL_REAL(omp_set_##kind);                             \
        int (*test)(void *) = TL_OPTIONAL_REAL(omp_test_##kind);                            \
        const struct tl_request *request = TL_LOCK_REQUEST(lock, TL_OBJECT_OMP_LOCK);       \
        (void)TL_ACQUIRE(request, !test(lock), (set(lock), 0));                             \
    }                                                                                       \
    TL_OPTIONAL_WRAPPER(void, omp_unset_##kind, "OMP_3.0", (void *lock))                    \
    {                                                                                       \
        void (*unset)(void *) = TL_OPTIONAL_REAL(omp_unset_##kind);                         \
        struct tl_release release;                                                          \
        tl_release_begin(TL_CALLER, lock, TL_OBJECT_OMP_LOCK, &release);                    \
        unset(lock);                                                                        \
        tl_release_end(TL_CALLER, &release);                                                \
    }

LOCK_WRAPPERS(lock)
LOCK_WRAPPERS(nest_lock)
