/*
 * Frames of other languages. A runtime in tracer/runtimes/ defines them and keeps each thread's
 * language stack, and every stack that is captured on that thread then has them among its native
 * frames. All of this needs the guard.
 */
#pragma once

#include "tracer/preload/unwind/unwind.h"

/* Returns its id, which stands in a stack like an address; or 0 at the limit of stacks. */
uint64_t tl_frame_define(struct tl_frame_record frame);

struct tl_language_frame {
    uint64_t id;
    /* An address in the native frame that runs it; UINTPTR_MAX puts it outside all native frames.
     */
    uintptr_t anchor;
};

struct tl_language_stack {
    struct tl_code_range hidden;     /* the runtime's own native code, which its frames stand for */
    struct tl_code_range generated;  /* what a JIT compiler made, where the native frames end */
    struct tl_generated_frame entry; /* for `refresh`: where they ended this time */
    /*
     * If set, it fills in the frames before each capture. It is not called where the native stack
     * cannot be followed to its start: a signal handler may have interrupted the runtime anywhere.
     */
    void (*refresh)(struct tl_language_stack *stack);
    unsigned depth;
    struct tl_language_frame frames[TL_MAX_STACK_DEPTH]; /* innermost first */
};

/* The calling thread's, made at its first use. NULL if there is no memory. */
struct tl_language_stack *tl_language_stack(void);
void tl_language_stack_release(void);

/* As tl_unwind(), with both kinds of frame. Returns 0 if the thread has none of a language. */
unsigned tl_unwind_with_language(struct tl_caller caller,
                                 uint64_t addresses[static TL_MAX_STACK_DEPTH]);
