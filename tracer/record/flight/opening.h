/*
 * The opening of a part: all that was said earlier and still holds, so that a recording can begin
 * there. That is each thread with its name, its state and its open spans, the counters' last
 * readings, and the pauses.
 */
#pragma once

#include "tracer/record/capture/roster.h"

struct tl_opening;

struct tl_opening *tl_opening_create(void);
void tl_opening_destroy(struct tl_opening *opening);

/* Takes note of an event that is being written. */
void tl_opening_observe(struct tl_opening *opening, int64_t time_ns, enum tl_record_type type,
                        const uint8_t *payload, size_t size);
/* The process of a thread that lives or has just ended, or 0. */
int32_t tl_opening_find_pid(const struct tl_opening *opening, int32_t tid);
/* Forgets the threads that ended a while ago. */
void tl_opening_sweep(struct tl_opening *opening, int64_t now_ns);

/* Writes it, with one timestamp. Those events must not be observed. */
void tl_opening_write(const struct tl_opening *opening, const struct tl_roster *roster,
                      int64_t time_ns);
