/*
 * The Python frames of threads that perf has sampled, read by the recorder from outside. The thread
 * runs on meanwhile, so they are written as a `position` with a time of their own.
 */
#pragma once

#include "tracer/record/stacks/stacks.h"

struct tl_cpython_positions;

#ifdef THREADLANE_CPYTHON
/*
 * After tl_stacks_capture() for that thread. Does nothing unless it was inside an interpreter.
 * `*state` is NULL at first.
 */
void tl_cpython_positions_note(struct tl_cpython_positions **state, struct tl_stacks *stacks,
                               pid_t pid, pid_t tid);
void tl_cpython_positions_destroy(struct tl_cpython_positions *positions);
#else
#define tl_cpython_positions_note(state, stacks, pid, tid) ((void)(state))
#define tl_cpython_positions_destroy(positions) ((void)(positions))
#endif
