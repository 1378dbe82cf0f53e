/* Threads that wait for each other with no timeout, when none is left to end their waits. */
#pragma once

#include "stuck.h"

/* Whether these threads, all of a process or of the run, ended in one. It is then filled in. */
bool tl_standstill_find(struct tl_results *results, struct tl_thread *const *threads, guint count,
                        struct tl_standstill *standstill);
void tl_standstill_clear(struct tl_standstill *standstill);

/* The wait in which a thread stayed until about that instant, if it has one. */
bool tl_final_wait(const struct tl_thread *thread, int64_t end_ns, struct tl_wait *wait);
