/* The names given to `--event`, sorted into the kernel's tracepoints and the program's own. */
#pragma once

#include "tracer/record/capture/options.h"

/* Adds a list such as "shop:*,sched:sched_process_fork". */
bool tl_event_names_add(struct tl_event_names *names, const char *list, GError **error);
void tl_event_names_clear(struct tl_event_names *names);
