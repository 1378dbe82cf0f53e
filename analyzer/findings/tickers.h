/*
 * A thread that wakes by a timer could hand the others work at its next tick, so beside one they
 * may be idle. They hang if it never woke anybody, and they stopped in the middle of their work.
 */
#pragma once

#include "stuck.h"

/* `threads` are all that the standstill was looked for among. */
bool tl_tickers_are_bystanders(struct tl_thread *const *threads, guint count,
                               const struct tl_standstill *standstill);
