/*
 * The kinds of core in a hybrid processor, each with hardware counters of its own. A hardware event
 * that names no kind counts on just one of them.
 */
#pragma once

#include <linux/perf_event.h>

#define TL_MAX_CORE_KINDS 4

/* How many events it takes to count this one wherever a thread runs. */
unsigned tl_core_kinds_needed(const struct perf_event_attr *attributes);
/* Makes the event one of those. */
void tl_core_kinds_choose(struct perf_event_attr *attributes, unsigned kind);
/* Makes it the one that counts on that core. */
void tl_core_kinds_choose_for(struct perf_event_attr *attributes, int cpu);
