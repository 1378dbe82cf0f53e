/* A condition wait is a release, a wait and an acquisition. */
#pragma once

#include "waits.h"

/* These two take the guard themselves. */
struct tl_open_wait tl_condition_wait_begin(struct tl_caller caller, const void *condition,
                                            const void *mutex);

/* Returns `error`, which is the real call's. */
int tl_condition_wait_end(struct tl_caller caller, const struct tl_open_wait *wait,
                          const void *mutex, int error);
