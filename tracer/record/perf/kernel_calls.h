/* Tells from a kernel call chain which system call, or which fault, a thread is in. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct tl_kernel_calls;

/* NULL where /proc/kallsyms is absent or hides its addresses. */
struct tl_kernel_calls *tl_kernel_calls_load(void);
void tl_kernel_calls_destroy(struct tl_kernel_calls *calls);

/* `chain` has the innermost address first. The name lasts as long as the process; NULL for none. */
const char *tl_kernel_calls_name(const struct tl_kernel_calls *calls, const uint64_t *chain,
                                 size_t depth);

/* What a block in that call is named if it is for the address space's lock; NULL if it cannot be.
 */
const char *tl_kernel_calls_mmap_lock_reason(const char *call);
