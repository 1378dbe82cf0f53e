/*
 * The flight recorder, which keeps only the newest stretch of a recording.
 *
 * The trace is cut into parts. Each has files of its own, an opening (opening.h) and the
 * definitions that it uses (definitions.h), so a recording can begin with any of them. The manifest
 * says where it does, and a reader passes over what is older. Only then are the older files
 * removed, so the folder is a recording at every instant.
 */
#pragma once

#include "tracer/record/sources/sources.h"

struct tl_flight;

/* Call it before any event is written. */
struct tl_flight *tl_flight_create(struct tl_capture *capture, GError **error);
/* Waits until the snapshots have their symbols. */
void tl_flight_destroy(struct tl_flight *flight);

/* Follows the sources' stop. Leaves the files as they stay, and adds warnings about the snapshots.
 */
void tl_flight_stop(struct tl_flight *flight);

/* Follows each poll of the sources. Fails if recording cannot go on. */
bool tl_flight_poll(struct tl_flight *flight, struct tl_sources *sources, GError **error);
/* Returns its name in the recording's folder. */
char *tl_flight_snapshot(struct tl_flight *flight, struct tl_sources *sources, GError **error);
/* The pids of the recorder's children that are at work on snapshots. */
const GArray *tl_flight_helpers(struct tl_flight *flight);
