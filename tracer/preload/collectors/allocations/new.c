/*
 * C++'s operators. libstdc++'s call malloc and free, but those of jemalloc and its like do not.
 * Every form takes at most three words, in registers, so one signature passes on any of them.
 */
#include "heap.h"
#include "tracer/preload/base/optional.h"

#include <dlfcn.h>

/* For objects and arrays: plain, with nothrow, an alignment or both; and sized deletes. */
// clang-format off
#define FORMS(X, base) \
    X(base) X(base##RKSt9nothrow_t) X(base##St11align_val_t) X(base##St11align_val_tRKSt9nothrow_t)
#define EACH_NEW(X) FORMS(X, _Znwm) FORMS(X, _Znam)
#define EACH_DELETE(X) \
    FORMS(X, _ZdlPv) FORMS(X, _ZdaPv) \
    X(_ZdlPvm) X(_ZdaPvm) X(_ZdlPvmSt11align_val_t) X(_ZdaPvmSt11align_val_t)
// clang-format on

/* The real operators are linked into the program, or else in a plugin that may be unloaded. */
#define REAL(name) (linked_##name ? (__typeof__(&(name)))linked_##name : TL_OPTIONAL_REAL(name))

/* The real operator may throw, so the wrapper holds no state while it runs. */
#define NEW_WRAPPER(name)                                                                    \
    static void *_Atomic linked_##name;                                                      \
    TL_OPTIONAL_FUNCTION(name);                                                              \
    TL_EXPORT void *name(size_t bytes, uintptr_t second, uintptr_t third)                    \
    {                                                                                        \
        tl_heap_last_block = NULL;                                                           \
        void *address = REAL(name)(bytes, second, third);                                    \
        return address == tl_heap_last_block ? address                                       \
                                             : tl_heap_allocated(TL_CALLER, address, bytes); \
    }

#define DELETE_WRAPPER(name)                                              \
    static void *_Atomic linked_##name;                                   \
    TL_OPTIONAL_FUNCTION(name);                                           \
    TL_EXPORT void name(void *address, uintptr_t second, uintptr_t third) \
    {                                                                     \
        tl_heap_freeing(TL_CALLER, address);                              \
        REAL(name)(address, second, third);                               \
    }

EACH_NEW(NEW_WRAPPER)
EACH_DELETE(DELETE_WRAPPER)

#define LOOK_UP(name) linked_##name = dlsym(RTLD_NEXT, #name);

__attribute__((constructor)) static void find_linked_operators(void)
{
    bool has_entered = tl_enter(TL_CALLER);
    EACH_NEW(LOOK_UP)
    EACH_DELETE(LOOK_UP)
    dlerror();
    if (has_entered)
        tl_leave();
}
