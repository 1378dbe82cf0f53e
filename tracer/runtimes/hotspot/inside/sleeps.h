/*
 * The JVM's calls of pthread functions and futexes. A thread sleeps on a condition of its own for
 * whatever Java blocks in, so these show who wakes whom. The JVM's mutexes are none of the
 * program's locks, and are not recorded as any.
 */
#pragma once

#include "tracer/preload/base/imports.h"

/* Redirects them in the module at that address. Returns false if that cannot be done. */
bool tl_java_sleeps_redirect(const void *address);
