/*
 * Writes a story by what each thread does next, for tests that need loops or realistic times. Each
 * thread has a clock of its own, in milliseconds, and runs unless it is told otherwise.
 */
#pragma once

#include "story.h"

#define MS INT64_C(1000000)

struct plot;

/* Given a story's first line. Thread 1, the main one, exists from the start. */
struct plot *plot_begin(const char *settings);
/* Ends each thread where its clock stands, and frees the plot. */
struct story *plot_tell(struct plot *plot);

/* The same, after thread 1 has joined the threads from 2 to that one. */
struct story *plot_join_and_tell(struct plot *plot, int last_tid);

/* Thread 1 starts another, now. */
void plot_spawn(struct plot *plot, int tid, const char *routine);
void plot_work(struct plot *plot, int tid, double ms);
/* The same, with a sample of that stack, if any, for each millisecond. */
void plot_work_in(struct plot *plot, int tid, int ms, const char *stack);
/* Preempted, and then back on this core. */
void plot_queue(struct plot *plot, int tid, double ms, int cpu);
/* Off its core in a wait, such as "lock ledger" with "pay<main": see a story's `wait`. */
void plot_wait(struct plot *plot, int tid, double ms, const char *what, const char *rest);
/* Waits until that thread's clock, if it is ahead. */
void plot_join(struct plot *plot, int tid, int joined);
/* It has held the lock for this long, and releases it now. */
void plot_release(struct plot *plot, int tid, double held_ms, const char *lock, const char *rest);
/* Any other line of a story, from its verb on. */
void plot_say(struct plot *plot, int tid, const char *format, ...) G_GNUC_PRINTF(3, 4);
