/*
 * Who waits for a condition variable, and who of them has been signalled.
 *
 * A signalled thread takes the mutex again inside glibc, out of sight. It counts as that mutex's
 * waiter from the signal until its call returns, so that whoever keeps it waiting records a hold.
 */
#pragma once

#include "objects.h"

/* `change` is 1 or -1. */
void tl_condition_count_waiter(struct tl_watched_object *condition, int32_t change);

/* Returns whether a signal for `count` waiters will wake any. */
bool tl_condition_signal(struct tl_watched_object *condition, uint32_t count);
