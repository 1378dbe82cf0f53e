/*
 * Carries out the commands to pause and resume, the recorder's own and the program's.
 *
 * The kernel's records keep coming during a pause, and the roster follows them without storing
 * them. That is how each thread's state is known when collection resumes. Commands are applied
 * between those records in order of time, so `task->paused` is exact in a handler.
 */
#pragma once

#include "tracer/record/capture/source.h"

struct tl_shared;

struct tl_pauses *tl_pauses_create(struct tl_capture *capture);
void tl_pauses_destroy(struct tl_pauses *pauses);

/* The list that gets the program's commands; and the shared memory that carries all commands. */
GArray *tl_pauses_inbox(struct tl_pauses *pauses);
void tl_pauses_connect(struct tl_pauses *pauses, struct tl_shared *shared);

/* Handles the kernel's records and the commands up to the present. */
void tl_pauses_drain(struct tl_pauses *pauses);

/* The wrappers obey at once. The recorder's sources apply it, with this time, at the next drain. */
void tl_pauses_command_run(struct tl_pauses *pauses, bool paused);

/* Whether no thread is being collected, so that a reading of the whole machine is unwanted too. */
bool tl_pauses_cover_all(const struct tl_pauses *pauses);
bool tl_pauses_saw_resume(const struct tl_pauses *pauses);
