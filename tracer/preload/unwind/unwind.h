/* Walks the calling thread's stack. It cannot fault, block or allocate, whatever it finds there. */
#pragma once

#include "tracer/preload/base/modules.h"
#include "tracer/preload/base/thread.h"

#include <threadlane/recording.h>

#define TL_MAX_WALK_INPUTS 62

/*
 * The words of the stack that a walk depended on. A walk from the same place that finds them
 * unchanged would go the same way, and checking that is several times quicker than walking.
 */
struct tl_walk_inputs {
    const void *frame, *stack; /* `frame` is NULL if the walk was too long to note */
    uint32_t count;
    uint32_t offsets[TL_MAX_WALK_INPUTS]; /* in words, from `frame` */
    uintptr_t values[TL_MAX_WALK_INPUTS];
};

/* Stores return addresses from the wrapper's caller outwards, and returns how many. `inputs` may be
 * NULL. */
unsigned tl_unwind(struct tl_caller caller, uint64_t addresses[static TL_MAX_STACK_DEPTH],
                   struct tl_walk_inputs *inputs);

bool tl_walk_inputs_are_unchanged(const struct tl_walk_inputs *inputs, struct tl_caller caller);

/* The registers in the innermost frame of generated code, which no table describes. */
struct tl_generated_frame {
    uintptr_t pc, sp, fp;
};

/* A walk whose frames another language's are to be put among. */
struct tl_native_frames {
    unsigned depth;
    bool is_uninterrupted; /* it met no signal's frame, nor anything else that it could not pass */
    struct tl_generated_frame entry; /* all 0 unless it ended in generated code */
    uint64_t addresses[TL_MAX_STACK_DEPTH];
    uintptr_t starts[TL_MAX_STACK_DEPTH]; /* the stack pointer in each */
};

/* Leaves out the frames of the code in `hidden`, and ends at that in `generated`. */
void tl_unwind_around(struct tl_caller caller, struct tl_code_range hidden,
                      struct tl_code_range generated, struct tl_native_frames *frames);

/* Asks the kernel, and so changes errno. */
bool tl_page_is_readable(uintptr_t page);
