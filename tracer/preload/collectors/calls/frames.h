/* The timed calls that the calling thread is in. Call these under the guard. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Returns false for a function that is not timed. The guard's caller is that function. */
bool tl_frames_enter(const void *function);
void tl_frames_exit(const void *function);

/* Control goes back to the function with this stack pointer, and those that it called are over. */
void tl_frames_jump_to(uintptr_t stack);
void tl_frames_catch_at(uintptr_t stack);

void tl_frames_end_thread(void);
