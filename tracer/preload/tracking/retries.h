/*
 * Calls that get nothing: yields, and tries that fail without waiting. A single one is nothing,
 * and a loop makes millions, so a run of them with next to nothing in between is one wait.
 */
#pragma once

#include "waits.h"

/* Under the guard. `kind` is TL_WAIT_YIELD or TL_WAIT_RETRY. */
void tl_retry_note(enum tl_wait_kind kind, uint64_t begin_ns, uint64_t end_ns);

/* The thread got what it tried for, which ends the run. Needs no guard. */
void tl_retries_end(void);

/* After a try for a lock, a semaphore or a child. Takes the guard. */
void tl_try_end(struct tl_caller caller, bool was_in_vain);
