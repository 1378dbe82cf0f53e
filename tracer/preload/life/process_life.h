/* This process's part in the recording: its start, its forks and its end. */
#pragma once

#include <stdint.h>

/* Lets programs that are started under this user id find the shared memory. */
void tl_process_share_with(uint32_t uid);

/* Ends recording in this process, whose seccomp filter might kill it for the tracer's system calls.
 */
void tl_process_leave_for_sandbox(void);

/* Records the end of all threads, just before the process exits. */
void tl_process_end(void);
