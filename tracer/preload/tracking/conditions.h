/*
 * Who waits for a condition variable, and who of them has been signalled.
 *
 * A signalled thread takes the mutex again inside glibc, out of sight. It counts as that mutex's
 * waiter from the signal until its call returns, so that whoever keeps it waiting records a hold.
 */
#pragma once

#include "waits.h"

/* `change` is 1 or -1. */
void tl_condition_count_waiter(struct tl_watched_object *condition, int32_t change);

/* Returns whether a signal for `count` waiters will wake any. */
bool tl_condition_signal(struct tl_watched_object *condition, uint32_t count);

/* A condition wait is a release, a wait and an acquisition. These two take the guard themselves. */
struct tl_open_wait tl_condition_wait_begin(struct tl_caller caller, const void *condition,
                                            const void *mutex);

/* Returns `error`, which is the real call's. */
int tl_condition_wait_end(struct tl_caller caller, const struct tl_open_wait *wait,
                          const void *mutex, int error);
