/*
 * The calling thread's state, and the guard that all tracer code runs under.
 *
 * A wrapper calls tl_enter() before it records anything and tl_leave() before the real call. In
 * between, wrapped calls (the tracer's own, or a signal handler's) pass straight through. The guard
 * is never held across a call that can block, be cancelled or run the program's code.
 */
#pragma once

#include "object.h"
#include "process.h"

#include <errno.h>

/* Where a wrapper's frame lies: enough to unwind from its caller. */
struct tl_caller {
    void *const *frame; /* the caller's frame pointer, then the return address */
    void *stack;        /* the caller's stack pointer */
};

/* Valid only while the function that evaluated it is running. */
#define TL_CALLER ((struct tl_caller){__builtin_frame_address(0), __builtin_dwarf_cfa()})

static inline uintptr_t tl_caller_address(struct tl_caller caller)
{
    return (uintptr_t)caller.frame[1];
}

/* Set in the address of a hold that is being timed, which keeps its release off the quick way. */
#define TL_HOLDING_TIMED ((uintptr_t)1 << 62)

/* The private half of a `struct tl_held_lock`, at the same index. */
struct tl_holding {
    uintptr_t address;
    struct tl_watched_object *object;
    struct tl_shared_tally *tally; /* these two only while it is timed */
    uint64_t timed_ns;
};

struct tl_own_thread {
    bool is_busy;   /* stays set in a thread that is not recorded */
    bool is_tracer; /* is one of LTTng's threads, or waits for it to be loaded */
    bool may_use_lttng, has_joined_lttng;
    bool is_process_paused;
    bool has_span_edge; /* a mark or a timed call began or ended since its last query did */
    uint8_t held_count;
    uint32_t epoch, life;
    int32_t tid, own_tid;
    int saved_errno;
    uint64_t pause_generation; /* that it last saw */
    uint64_t paused_since_ns;  /* when it last looked and found itself paused, or 0 */
    struct tl_thread_slot *slot;
    struct tl_call_site *sites;
    uint32_t site_mask;
    uint32_t forked_at; /* the stack of a fork() that is under way, for the child */
    struct tl_caller caller;
    struct tl_holding held[TL_MAX_HELD_LOCKS];
};

extern __thread struct tl_own_thread tl_self TL_CORE_API(tl_self);

/* Adds a slot to those of this process, or takes it out again. */
void tl_thread_flip_ownership(const struct tl_thread_slot *slot);

/* In a forked child: the slots are those of its parent. */
void tl_thread_forget_slots(void);

/* Goes through the slots of this process's threads, from NULL to NULL. */
struct tl_thread_slot *tl_thread_next_slot(const struct tl_thread_slot *after);

/*
 * The slow parts of tl_enter(): for a new thread, a forked child or a new epoch; and after a pause
 * or a resume. They reset every layer, so life/ defines them. No other call goes to a higher layer.
 */
bool tl_thread_catch_up(void) TL_CORE_API(tl_thread_catch_up);
void tl_pause_catch_up(void) TL_CORE_API(tl_pause_catch_up);

static inline void tl_set_busy(bool is_busy)
{
    atomic_signal_fence(memory_order_seq_cst);
    tl_self.is_busy = is_busy;
    atomic_signal_fence(memory_order_seq_cst);
}

static inline bool tl_is_caught_up(void)
{
    return tl_self.epoch == atomic_load_explicit(&tl_process.gate->epoch, memory_order_relaxed);
}

/* Only for a thread that is caught up. */
static inline bool tl_knows_all_commands(void)
{
    return tl_self.pause_generation ==
           atomic_load_explicit(&tl_process.shared->control.generation, memory_order_relaxed);
}

/* Returns false if this call is not to be recorded. */
static inline bool tl_enter(struct tl_caller caller)
{
    if (TL_UNLIKELY(tl_self.is_busy))
        return false;
    tl_set_busy(true);
    tl_self.saved_errno = errno;
    tl_self.caller.frame = caller.frame;
    tl_self.caller.stack = caller.stack;
    if (TL_UNLIKELY(!tl_is_caught_up()) && !tl_thread_catch_up())
        return false;
    if (TL_UNLIKELY(!tl_knows_all_commands()))
        tl_pause_catch_up();
    return true;
}

/* Puts errno back as tl_enter() found it. */
static inline void tl_leave(void)
{
    errno = tl_self.saved_errno;
    tl_set_busy(false);
}

static inline bool tl_is_in_critical_section(void)
{
    for (unsigned i = tl_self.held_count; i-- > 0;)
        if (!tl_object_kind_has(tl_self.held[i].object->kind, TL_TRAIT_LASTING))
            return true;
    return false;
}
