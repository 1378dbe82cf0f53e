/*
 * Safepoints, at which the JVM stops all Java threads, as it does to collect garbage. The threads
 * sleep on one futex, and the JVM's "VM Thread" wakes them when it has done.
 */
#pragma once

#include "tracer/preload/tracking/waits.h"

#include <jvmti.h>

/* JVMTI's event. */
void JNICALL tl_java_on_collection(jvmtiEnv *tools);

/* The rest need the guard. */

/* One of the JVM's own threads has been woken, perhaps to begin a pause. */
void tl_safepoint_note_waking(void);

/* A Java thread is about to stop. */
struct tl_open_wait tl_safepoint_open_wait(void);

void tl_safepoint_end(void);

/* The total length of the pauses that have ended. */
uint64_t tl_safepoints_total_ns(void);

/* Makes that a wait for the last pause. */
void tl_safepoint_claim(struct tl_open_wait *wait);
