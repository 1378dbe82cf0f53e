/*
 * The simulated locks. Long holds take a gate, one at a time or as readers. Brief holds pass the
 * gate and are charged to the lock's time, of which there is one second in each second.
 */
#pragma once

#include "simulation.h"

struct tl_gate {
    struct tl_line line;
    uint32_t readers, writers;
    uint32_t waking; /* takers that have been woken, and have not yet tried again */
};

struct tl_simulated_lock {
    struct tl_gate *gates; /* one for each shard; NULL until it is first taken */
    uint32_t gate_count;
    double booked_ns; /* its time is spent up to this instant */
};

/* These perform the runner's action, and return false if it now stands in line. */
bool tl_gates_take(struct tl_simulation *simulation, struct tl_runner *runner,
                   const struct tl_action *take);
bool tl_gates_use(struct tl_simulation *simulation, struct tl_runner *runner,
                  const struct tl_action *use);

/* For a runner that has been woken: as above, at the same gate. Others may have come first. */
bool tl_gates_retry(struct tl_simulation *simulation, struct tl_runner *runner);

/* Ends its hold of that lock, if it has one. */
void tl_gates_release(struct tl_simulation *simulation, struct tl_runner *runner, uint32_t lock);

/* Lets a runner that stands in line at a gate through, whoever holds that. */
void tl_gates_admit(struct tl_simulation *simulation, struct tl_runner *runner);
