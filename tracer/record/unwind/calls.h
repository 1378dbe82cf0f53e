/* Reads call instructions in a running process, on x86-64 or aarch64. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/*
 * Where the call before that address leads, past any stub of the loader's. `*target` is 0 for a
 * call through a pointer, or for other code. False if the process cannot be read.
 */
bool tl_call_read_target(pid_t pid, uint64_t return_address, uint64_t *target);

/* The return addresses, as uint64_t, of the direct calls in that code. None on x86-64. */
GArray *tl_call_list_returns(pid_t pid, uint64_t start, uint64_t end);
