/*
 * A thread's creator touches the pages of the shared memory that the thread is likely to need. A
 * fault there takes the kernel's lock on the address space, as starting a thread does, so new
 * threads and their creator would form a convoy on crowded cores.
 */
#pragma once

/* Under the guard, before a thread is started. */
void tl_early_pages_expect_thread(void);

/* Once that thread has its slot, or has failed to start. */
void tl_early_pages_forget_thread(void);
