/*
 * How threads join and leave LTTng without ever waiting for each other.
 *
 * LTTng registers a thread at its first event, and strikes it off at its end, under one lock. On
 * crowded cores that lock forms a convoy which lasts for seconds. So one thread at a time joins,
 * while the others use the queue and try again later; and one that ends leaves its registration to
 * the next, which takes no lock.
 */
#pragma once

#include "tracer/preload/provider/provider.h"

/* For a thread that has not joined. If this returns true, it must write, and then end the join. */
bool tl_lttng_begin_join(const struct tl_provider *provider, enum tl_record_type type);
/* Returns whether joining held the thread up, so that `delay` is to be recorded. */
bool tl_lttng_end_join(struct tl_wait_record *delay);

/* For a thread that has joined and will write no more, before LTTng's destructor runs. */
void tl_lttng_hand_on(const struct tl_provider *provider);
