/*
 * LTTng-UST as a guest in the program: loading it, and keeping its threads, descriptors, forks and
 * destructors from doing anything that the program could notice.
 *
 * Its threads have a table of descriptors to themselves. So LTTng takes none of the program's, and
 * neither can close or write to the other's. A tracepoint uses none, since our channels have
 * timers.
 *
 * A process uses LTTng once at most. A forked child never does, and a process leaves it for good
 * when it is in the way. Records then go to the queue, so nothing is lost.
 */
#pragma once

#include "tracer/preload/base/modules.h"
#include "tracer/preload/base/thread.h"

#include <pthread.h>

struct sockaddr_un;

/* Call these under the guard. They do nothing where lttng_choice.h is against it. */
void tl_lttng_load_at_start(void);
void tl_lttng_load_for_thread(void);

bool tl_lttng_is_loaded(void);

/* Returns false if the record has to go another way. */
bool tl_lttng_write(enum tl_record_type type, const void *record);

/* Before LTTng's own destructor. The thread uses the queue from then on. Needs no guard. */
void tl_lttng_end_thread(void);

/* Returns once no thread is in a tracepoint, so that none can die there. */
void tl_lttng_stop_writing(void);

/* Also ends LTTng's threads, and with them its descriptors. Needs no guard, and keeps errno. */
void tl_lttng_leave(void);

void tl_lttng_forget_in_child(void);

/* Whether this address is in the code that was loaded for tracing. */
bool tl_lttng_contains(uintptr_t address);

bool tl_lttng_has_stack_in(struct tl_code_range range);

typedef int tl_thread_creator(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

/* What pthread_create() does when LTTng calls it. */
int tl_lttng_create_listener(tl_thread_creator *create, pthread_t *thread, void *(*routine)(void *),
                             void *argument);

/* Only to this recording's daemon: another's channels could make a tracepoint use a descriptor. */
bool tl_lttng_may_connect(const struct sockaddr_un *peer);

/* Call where a tracer's thread is about to sleep. A listener that has no daemon ends there. */
void tl_lttng_end_idle_listener(void);
