/*
 * What the kernel dropped from perf's rings, and how much of it was the program's.
 *
 * A machine-wide ring also overflows with other programs' records. Its loss counts only if the
 * program ran meanwhile, which the kernel's own count of each thread's switches tells.
 */
#pragma once

#include "ring.h"

/* `drain` must hand all records up to the present to their handlers. */
struct tl_losses *tl_losses_create(struct tl_capture *capture, void (*drain)(struct tl_capture *));
void tl_losses_destroy(struct tl_losses *losses);

/* `count` records are missing from the ring, between its last one and `end_ns`. */
void tl_losses_add(struct tl_losses *losses, const struct tl_ring *ring, int64_t end_ns,
                   uint64_t count);
/* Judges and writes those added so far. It drains the rings, so no handler may call it. */
void tl_losses_settle(struct tl_losses *losses);
/* The same after the last drain, and then says what the recording lacks. */
void tl_losses_finish(struct tl_losses *losses);
