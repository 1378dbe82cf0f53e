/* What -finstrument-functions calls, and the ways of leaving a function that bypass it. */
#include "choice.h"
#include "frames.h"
#include "tracer/preload/base/collector.h"
#include "tracer/preload/base/optional.h"
#include "tracer/preload/base/thread.h"

#include <setjmp.h>

#define LEFT_OUT_COUNT 16384

/* Functions known not to be timed, which then cost one comparison. A collision only costs time. */
static const void *_Atomic left_out[LEFT_OUT_COUNT];

static inline const void *_Atomic *place_of(const void *function)
{
    return &left_out[(uintptr_t)function / 16 % LEFT_OUT_COUNT];
}

static inline bool is_left_out(const void *function)
{
    return atomic_load_explicit(place_of(function), memory_order_relaxed) == function;
}

/* Seen as true only in a signal handler. It stays true if that handler leaves by longjmp(). */
static __thread volatile bool is_in_hook;

__attribute__((noinline)) static void enter(const void *function, struct tl_caller caller)
{
    bool was_in_hook = is_in_hook;
    is_in_hook = true;
    if (tl_enter(caller)) {
        if (!tl_frames_enter(function))
            atomic_store_explicit(place_of(function), function, memory_order_relaxed);
        tl_leave();
    } else if (was_in_hook && tl_self.slot) {
        tl_process_count_shortfall(TL_SHORT_OF_CALLS);
    }
    is_in_hook = was_in_hook;
}

__attribute__((noinline)) static void leave(const void *function)
{
    bool was_in_hook = is_in_hook;
    is_in_hook = true;
    if (tl_enter(TL_CALLER)) {
        tl_frames_exit(function);
        tl_leave();
    }
    is_in_hook = was_in_hook;
}

TL_EXPORT void __cyg_profile_func_enter(void *function, void *site)
{
    (void)site;
    if (TL_UNLIKELY(!is_left_out(function)))
        enter(function, TL_CALLER);
}

TL_EXPORT void __cyg_profile_func_exit(void *function, void *site)
{
    (void)site;
    if (TL_UNLIKELY(!is_left_out(function)))
        leave(function);
}

static void return_to(uintptr_t stack, void (*end_calls)(uintptr_t stack))
{
    if (!tl_enter(TL_CALLER))
        return;
    end_calls(stack);
    tl_leave();
}

/* GCC calls the exit hook while an exception unwinds. Clang does not, nor does C code. */
TL_OPTIONAL_FUNCTION(__cxa_begin_catch);
TL_EXPORT void *__cxa_begin_catch(void *exception)
{
    return_to((uintptr_t)__builtin_dwarf_cfa(), tl_frames_catch_at);
    return TL_OPTIONAL_REAL(__cxa_begin_catch)(exception);
}

#if defined(__x86_64__)
#define SAVED_STACK_WORD 6
#define MANGLING_BITS 17

/* glibc hides it: an exclusive or with a secret in the thread's control block, then a rotation. */
static uintptr_t saved_stack(const struct __jmp_buf_tag *target)
{
    uintptr_t word = target->__jmpbuf[SAVED_STACK_WORD], secret;
    __asm__("mov %%fs:0x30, %0" : "=r"(secret));
    return (word >> MANGLING_BITS | word << (64 - MANGLING_BITS)) ^ secret;
}

#define JUMP_WRAPPER(name)                                 \
    TL_WRAPPER(void, name, (jmp_buf target, int value))    \
    {                                                      \
        return_to(saved_stack(target), tl_frames_jump_to); \
        TL_REAL(name)(target, value);                      \
        __builtin_unreachable();                           \
    }

JUMP_WRAPPER(longjmp)
JUMP_WRAPPER(_longjmp)
JUMP_WRAPPER(siglongjmp)
JUMP_WRAPPER(__longjmp_chk)
#endif

static void forget_unloaded(void)
{
    tl_choice_forget_unloaded();
    for (size_t i = 0; i < LEFT_OUT_COUNT; i++)
        if (left_out[i])
            left_out[i] = NULL;
}

TL_COLLECTOR(.end_thread = tl_frames_end_thread, .forget_unloaded = forget_unloaded);
