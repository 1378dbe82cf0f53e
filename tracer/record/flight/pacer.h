/*
 * Keeps the recorder out of a server's way. At a raised priority, each of its polls takes a core
 * from requests that are in progress, which shows in their 99th percentile. So it runs at the
 * lowest priority, and a thread raises that whenever it falls behind.
 */
#pragma once

#include <stdint.h>

struct tl_pacer;

/* Returns NULL where the recorder could not raise its priority again. The others accept that. */
struct tl_pacer *tl_pacer_create(void);
/* Leaves the priority raised. */
void tl_pacer_destroy(struct tl_pacer *pacer);

/* The recorder has finished a poll. */
void tl_pacer_note_poll(struct tl_pacer *pacer, int64_t now_ns);
/* Raises the priority until the next poll, for work that must not be interrupted. */
void tl_pacer_hurry(struct tl_pacer *pacer);
