/*
 * Walks a snapshot's stack by the unwind tables that libdw reads, so code needs no frame pointers.
 * Where there is no table, as in Go or generated code, it follows them.
 */
#pragma once

#include "snapshot.h"
#include "spaces.h"

#define TL_MAX_UNWOUND_DEPTH 128

struct tl_unwound {
    /* As the `stack` event has them: innermost first, and an exact address plus one. */
    uint64_t addresses[TL_MAX_UNWOUND_DEPTH];
    unsigned depth;
    unsigned named_depth; /* how many of the outermost are no addresses, but ids of frames */
    bool whole;           /* it reaches the start of the thread */
    uint64_t frame_end;   /* on the stack, of the outermost frame that a table described; or 0 */
    /* The innermost frame of generated code. No register is known if there is none. */
    struct {
        struct tl_registers registers;
        unsigned depth;
        bool is_interrupted; /* rather than in a call */
    } generated;
};

void tl_unwind_snapshot(struct tl_space *space, const struct tl_snapshot *snapshot,
                        struct tl_unwound *unwound);
