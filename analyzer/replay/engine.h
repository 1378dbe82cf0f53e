/*
 * A discrete-event simulation of a workload. Threads that compute share the cores. Locks are
 * simulated, so their order may differ from the recording's; events keep their recorded causes.
 */
#pragma once

#include "notes.h"

/* Returns the time until the last script that does not repeat has ended. `notes` may be NULL. */
double tl_engine_run(const struct tl_workload *workload, const struct tl_terms *terms,
                     struct tl_notes *notes);
