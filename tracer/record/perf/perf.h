/*
 * The kernel's records, through perf_event_open.
 *
 * A feed is one or more events of the same layout, with a ring on each core. The records of all
 * feeds reach their handlers in the order of time, so a thread's birth comes before all that it
 * does on any core.
 */
#pragma once

#include "feed.h"

struct tl_perf *tl_perf_create(struct tl_capture *capture);
void tl_perf_destroy(struct tl_perf *perf);

/* The cores that get a ring for such a request. */
const struct tl_core_set *tl_perf_cores(const struct tl_capture *capture, bool machine_wide);

/* Requests with the same handler make one feed. */
bool tl_perf_open(struct tl_perf *perf, const struct tl_perf_request *request, GError **error);
/* Makes the rings of all feeds, as large as asked or as the limit on locked memory allows. */
bool tl_perf_map(struct tl_perf *perf, GError **error);
void tl_perf_enable(struct tl_perf *perf);
/* Turns the sheddable feeds off, or on again. */
void tl_perf_shed(struct tl_perf *perf, bool off);
/* The most switches that the program made on one core since the last call, if cores are watched. */
int64_t tl_perf_take_most_switches(struct tl_perf *perf);

/* Returns when a ring is filling, `fd` is readable, or the time has come. */
void tl_perf_wait(struct tl_perf *perf, int fd, int64_t until_ns);
/* `until_ns` must have passed, or a record could overtake its cause on another core. */
void tl_perf_drain(struct tl_perf *perf, int64_t until_ns);
/* The last drain. */
void tl_perf_finish(struct tl_perf *perf, int64_t end_ns);
