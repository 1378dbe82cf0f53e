/*
 * /proc gives only two registers of a sleeping thread. Its stack may also depend on the frame
 * pointer and, on aarch64, on the link register, in which syscall() keeps its return address.
 *
 * Both can be told from a frame record: a saved frame pointer, and above it a return address whose
 * call leads to the right function. A call that has long returned can have left one too.
 */
#pragma once

#include "snapshot.h"
#include "spaces.h"

/*
 * Returns struct tl_registers: `known`, completed in each way that the stack allows. `instruction`
 * is where they stand.
 */
GArray *tl_guess_registers(struct tl_space *space, const struct tl_snapshot *snapshot,
                           const struct tl_registers *known, uint64_t instruction);
