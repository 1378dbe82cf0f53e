/*
 * Finds the streams of a recording that end too early. When a process dies in the middle of an
 * event, LTTng drops the rest of that buffer and reports no loss. A sound stream ends with a packet
 * that was closed when its process went, as were those of the other streams of that process.
 */
#pragma once

#include "reader.h"

struct tl_tails;
struct tl_tails *tl_tails_create(void);
void tl_tails_destroy(struct tl_tails *tails);

/* A trace holds the events of this process. */
void tl_tails_claim(struct tl_tails *tails, uint32_t trace, int32_t pid);
/* The first program that the process ran after that claim, or the process itself, has ended. */
void tl_tails_end_image(struct tl_tails *tails, int32_t pid, int64_t time_ns);
void tl_tails_end_stream(struct tl_tails *tails, const struct tl_record *notice);

/* Sets the `source` and `pid` of a loss in a trace. */
void tl_tails_attribute(struct tl_tails *tails, const struct tl_reader *reader, uint32_t trace,
                        struct tl_event *loss);

/* Delivers a loss for what is gone from the end of each stream, and says so in the run. */
void tl_tails_report(struct tl_tails *tails, struct tl_reader *reader);
