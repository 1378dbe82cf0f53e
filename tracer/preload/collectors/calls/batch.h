/*
 * Stores ended calls, many to an event, since an event costs more than all the rest of a call. They
 * wait in the shared memory, where the recorder finds the last of them. Call these under the guard.
 */
#pragma once

#include <stdint.h>

void tl_batch_add(uint32_t stack, uint64_t begin_ns, uint64_t end_ns);

/* In a forked child: the waiting calls are its parent's. */
void tl_batch_forget(void);
