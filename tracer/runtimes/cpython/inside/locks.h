/*
 * Lock and RLock as mutexes. Their methods tell of each acquisition, and the semaphore that CPython
 * sleeps on beneath them tells of each wait. A Lock that serves as a signal, as inside Condition,
 * is left to the wrappers of semaphores.
 */
#pragma once

#include "python.h"

/* These two run with the GIL held: before the `_thread` module is made, and after. */
void tl_python_locks_replace_functions(struct tl_method_definition *functions);
void tl_python_locks_replace_types(void *module);
