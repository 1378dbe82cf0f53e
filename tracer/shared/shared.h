/*
 * The recorder's side of the memory that it shares with the wrappers (layout.h).
 *
 * That memory holds what LTTng cannot: waits that have not ended, locks still held, counts, and the
 * events of processes that have not loaded LTTng. It is a System V segment, removed as soon as it
 * is made, so it needs no descriptor, takes no room in /dev/shm and vanishes with its last user.
 * Nothing read from it is trusted. One thread at a time may call these functions.
 */
#pragma once

#include "options.h"

/* How often to call tl_shared_scan(). A later call costs nothing until the queue is full. */
#define TL_SHARED_SCAN_INTERVAL_MS 10

typedef struct tl_shared tl_shared;

struct tl_shared *tl_shared_create(const struct tl_shared_options *options, tl_shared_sink *sink,
                                   void *context, GError **error);
void tl_shared_destroy(struct tl_shared *shared);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tl_shared, tl_shared_destroy)

/* Adds the variable by which the wrappers find the memory, in the manner of g_environ_setenv(). */
char **tl_shared_add_to_environment(const struct tl_shared *shared, char **environment);

/* Where the recorder gives its commands to the wrappers. */
struct tl_control *tl_shared_control(struct tl_shared *shared);

/* The part of a scan that brings the program's commands. */
void tl_shared_read_notes(struct tl_shared *shared);

/* Passes on queued events, restates long waits, and collects what ended processes left. */
void tl_shared_scan(struct tl_shared *shared);

/* For a window: scans, writes the counts so far, and forgets the processes that have gone. */
void tl_shared_checkpoint(struct tl_shared *shared);
/* Writes what a drain would, but for the counts, and changes nothing. */
void tl_shared_state_unfinished(struct tl_shared *shared, uint64_t end_ns);

/* The last call: passes on all that is left as of `end_ns`, and turns the wrappers off. */
void tl_shared_drain(struct tl_shared *shared, uint64_t end_ns);

/* How many process images found the memory. 0 means that preloading had no effect. */
unsigned tl_shared_count_images(const struct tl_shared *shared);

/* When the program stood still for LTTng's start. False if it did not, or still does. */
bool tl_shared_read_startup(const struct tl_shared *shared, int64_t *begin_ns, int64_t *end_ns);

/* A sentence for each thing that the wrappers missed so far. Free with g_strfreev(). */
char **tl_shared_list_missing(const struct tl_shared *shared);
