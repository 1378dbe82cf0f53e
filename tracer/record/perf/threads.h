/*
 * Events on every thread of a process that is already running.
 *
 * An event is opened on each listed thread, and threads that are made later inherit their
 * creator's. Of one that appears in between, nothing tells whether it did. So it gets its own too,
 * and where two events report the same thread, only the first to do so is heard.
 */
#pragma once

#include "ring.h"

struct tl_perf_threads;

struct tl_perf_threads *tl_perf_threads_create(pid_t pid);
void tl_perf_threads_destroy(struct tl_perf_threads *threads);

/* Opens the request into the ring, for each thread. Both set errno on failure. */
bool tl_perf_threads_add(struct tl_perf_threads *threads, struct tl_ring *ring,
                         const struct tl_perf_request *request);
/* Opens all requests on the threads that have appeared since, until no more do. */
bool tl_perf_threads_catch_up(struct tl_perf_threads *threads);

/* To be asked once for each record, in order. */
bool tl_perf_threads_is_echo(struct tl_perf_threads *threads, const struct tl_ring *ring);
