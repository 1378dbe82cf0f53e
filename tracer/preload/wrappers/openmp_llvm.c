/* OpenMP regions and barriers, as Clang compiles them for LLVM's runtime. */
#include "wrapper.h"

#include "tracer/preload/base/optional.h"
#include "tracer/preload/tracking/regions.h"

#include <stdarg.h>

/* A region's function gets two thread numbers, and then a word for each variable that it uses. */
typedef void microtask(int32_t *thread, int32_t *member, ...);

/* C cannot pass on a variable number of arguments, but a function ignores those that it lacks. */
#define PASSED_WORDS 64
#define WORDS_4(at) (at)[0], (at)[1], (at)[2], (at)[3]
#define WORDS_16(at) WORDS_4(at), WORDS_4((at) + 4), WORDS_4((at) + 8), WORDS_4((at) + 12)
#define WORDS_64(at) WORDS_16(at), WORDS_16((at) + 16), WORDS_16((at) + 32), WORDS_16((at) + 48)

/* Larger teams reduce along a tree, in a barrier. Smaller ones update the result atomically. */
#define LARGEST_ATOMIC_TEAM 4
#define REDUCES_ATOMICALLY 2

struct region {
    struct tl_region base;
    bool is_recorded;
    void *location;
    int32_t word_count;
    void **words; /* at least PASSED_WORDS */
};

static __thread bool reduces_along_tree;

TL_OPTIONAL_FUNCTION(__kmp_invoke_microtask);
TL_OPTIONAL_FUNCTION(omp_get_num_threads);

TL_LLVM_WRAPPER(void, __kmpc_barrier, (void *location, int32_t thread))
{
    __typeof__(&__kmpc_barrier) real = TL_KMPC_REAL(__kmpc_barrier);
    struct tl_open_wait wait =
        tl_is_in_gomp_call ? (struct tl_open_wait){0} : tl_region_arrive(TL_CALLER);
    real(location, thread);
    tl_wait_end(TL_CALLER, &wait, TL_OUTCOME_DONE);
}

static void call_function(const struct region *region, int32_t *thread, int32_t *member)
{
    microtask *function = (microtask *)region->base.function;
    if (region->word_count <= PASSED_WORDS) {
        function(thread, member, WORDS_64(region->words));
        return;
    }
    int (*invoke)(microtask *, int, int, int, void **, void **) =
        TL_OPTIONAL_FOR(__kmp_invoke_microtask, function);
    void *exit_frame;
    invoke(function, *thread, *member, region->word_count, region->words, &exit_frame);
}

/* Runs in each thread of the team. */
static void run_region(int32_t *thread, int32_t *member, const struct region *shared)
{
    const struct region region = *shared;
    /* Found first, which also tells a tail call at the end of the function whose runtime it is. */
    void (*barrier)(void *, int32_t) =
        TL_OPTIONAL_FOR(__kmpc_barrier, (void *)region.base.function);
    if (!region.is_recorded) {
        call_function(&region, thread, member);
        return;
    }
    const void *outer = tl_region_begin(TL_CALLER, &region.base, barrier);
    call_function(&region, thread, member);

    struct tl_open_wait wait = tl_region_arrive(TL_CALLER);
    wait.origin.stack = region.base.stack;
    barrier(region.location, *thread);
    tl_wait_end(TL_CALLER, &wait, TL_OUTCOME_DONE);
    tl_region_end(TL_CALLER, &region.base, outer);
}

TL_LLVM_WRAPPER(void, __kmpc_fork_call, (void *location, int32_t count, microtask *function, ...))
{
    __typeof__(&__kmpc_fork_call) real = TL_OPTIONAL_FOR(__kmpc_fork_call, function);
    int32_t room = count > PASSED_WORDS ? count : PASSED_WORDS;
    void *words[room];
    va_list rest;
    va_start(rest, function);
    for (int32_t i = 0; i < room; i++)
        words[i] = i < count ? va_arg(rest, void *) : NULL;
    va_end(rest);

    struct region region = {{.function = function}, false, location, count, words};
    /* The runtime starts its own helpers in a region with no location. */
    region.is_recorded = location && tl_region_prepare(TL_CALLER, &region.base);
    real(location, 1, (microtask *)(void *)run_region, &region);
}

#define REDUCE_WRAPPER(name)                                                                 \
    TL_LLVM_WRAPPER(int32_t, name,                                                           \
                    (void *location, int32_t thread, int32_t count, size_t size, void *data, \
                     void *combine, void *lock))                                             \
    {                                                                                        \
        __typeof__(&(name)) real = TL_KMPC_REAL(name);                                       \
        int (*team_size)(void) = TL_OPTIONAL_FOR(omp_get_num_threads, NULL);                 \
        bool may_meet = team_size() > LARGEST_ATOMIC_TEAM;                                   \
        struct tl_open_wait wait =                                                           \
            may_meet ? tl_region_arrive(TL_CALLER) : (struct tl_open_wait){0};               \
        int32_t method = real(location, thread, count, size, data, combine, lock);           \
        reduces_along_tree = may_meet && method != REDUCES_ATOMICALLY;                       \
        if (reduces_along_tree)                                                              \
            tl_wait_end(TL_CALLER, &wait, TL_OUTCOME_DONE);                                  \
        else                                                                                 \
            tl_wait_cancel(TL_CALLER, &wait);                                                \
        return method;                                                                       \
    }

REDUCE_WRAPPER(__kmpc_reduce)
REDUCE_WRAPPER(__kmpc_reduce_nowait)

/* After a reduction along a tree, only the master calls this, to release the others. */
TL_LLVM_WRAPPER(void, __kmpc_end_reduce, (void *location, int32_t thread, void *lock))
{
    __typeof__(&__kmpc_end_reduce) real = TL_KMPC_REAL(__kmpc_end_reduce);
    struct tl_open_wait wait =
        reduces_along_tree ? (struct tl_open_wait){0} : tl_region_arrive(TL_CALLER);
    real(location, thread, lock);
    tl_wait_end(TL_CALLER, &wait, TL_OUTCOME_DONE);
}
