/*
 * Reads from .eh_frame how to step from a function to its caller.
 *
 * The stock unwinders cannot run inside a wrapper: libunwind takes locks, keeps a pipe and
 * displaces libgcc's exception handling, and libgcc's aborts or faults on frames that it does not
 * understand. A backtrace needs only three registers, and that much can be had with no lock and no
 * allocation.
 */
#pragma once

#include <stdint.h>

/* Where the canonical frame address (CFA), which is the caller's stack pointer, comes from. */
enum tl_cfa_base {
    TL_CFA_UNKNOWN, /* the stack ends here, or cannot be followed */
    TL_CFA_FROM_SP,
    TL_CFA_FROM_FP,
    TL_CFA_STORED_AT_FP, /* a realigned frame: the CFA is saved at `cfa_offset` from the frame
                            pointer */
};

/*
 * Distances are in words, so that a frame of 8 MiB fits. A depth counts down from the CFA, and can
 * be the size of the frame: aarch64 saves both registers below the variables.
 */
#define TL_CFA_OFFSET_BITS 22
#define TL_DEPTH_BITS 20

struct tl_frame_rule {
    int64_t cfa_offset : TL_CFA_OFFSET_BITS;
    uint64_t base : 2;
    uint64_t return_depth : TL_DEPTH_BITS;
    uint64_t fp_depth : TL_DEPTH_BITS; /* 0 if the frame pointer is unchanged */
};

/* The rule of a thread's first function, where the stack ends for good. */
#define TL_OUTERMOST_RULE ((struct tl_frame_rule){.base = TL_CFA_UNKNOWN, .cfa_offset = 1})

struct tl_frame_rule tl_cfi_find_rule(uintptr_t return_address);
