/* The timed calls that the calling thread is in. Call these under the guard. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Returns false for a function that is not timed. `stack` is its stack pointer. */
bool tl_frames_enter(const void *function, uintptr_t stack);
void tl_frames_exit(const void *function);

/*
 * Control goes back to the function with this stack pointer, and those that it called are over.
 * After a longjmp, so are those that were inlined into it.
 */
void tl_frames_return_to(uintptr_t stack, bool ends_inlined);

void tl_frames_end_thread(void);
