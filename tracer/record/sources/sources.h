/* Drives all the sources of a capture as one. */
#pragma once

#include "tracer/record/capture/source.h"

struct tl_sources;

/* Settles `capture->scheduler`: the one asked for, or the best that this machine allows. */
struct tl_sources *tl_sources_start(struct tl_capture *capture, GError **error);
void tl_sources_destroy(struct tl_sources *sources);

void tl_sources_begin(struct tl_sources *sources);
/* Follows that for a process that is running already, once `capture->start_ns` is set. */
void tl_sources_join(struct tl_sources *sources);
/* Waits until a poll is due, or until `fd` is readable. */
void tl_sources_wait(struct tl_sources *sources, int fd);
void tl_sources_poll(struct tl_sources *sources);
void tl_sources_checkpoint(struct tl_sources *sources);
/* Ends a snapshot, which is a copy of the capture, at the present instant. */
void tl_sources_close(struct tl_sources *sources, struct tl_capture *snapshot);
/* Handles the kernel's records and nothing else. Returns the instant that they now reach. */
int64_t tl_sources_drain_kernel(struct tl_sources *sources);
/* Sets `capture->end_ns`: to now, or to where writing began to fail. */
void tl_sources_stop(struct tl_sources *sources);
